"""Finding the user's and the project's preferences files, and loading them.

They are validated by pydantic only when one has changed: a read must not pay for importing pydantic and YAML, so the
validated values are kept in `runtime/`.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.fingerprints import checksum, fingerprint
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.preferences import model
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Refusal

NAMES = ("PREFERENCES.md", "preferences.md")


def places(dirs: ProjectDirs) -> tuple[list[Path], list[Path]]:
    """Where the user's file may be, and where the project's. Of each, the first that exists is read."""
    paths = list(map(Path, candidates(dirs)))
    return paths[: -len(NAMES)], paths[-len(NAMES) :]


def candidates(dirs: ProjectDirs) -> list[str]:
    """Every path that the preferences depend on."""
    own = [f"{files.global_folder()}/{name}" for name in NAMES]
    return [*own, os.path.expanduser("~/.pi/agent/gsd-preferences.md"), *(f"{dirs.gsd}/{name}" for name in NAMES)]


def first_of(place: Sequence[Path]) -> Path:
    return next(filter(os.path.isfile, place), place[0])


def file_in(folder: Path) -> Path:
    return first_of([folder / name for name in NAMES])


def stated(gsd: Path, key: tuple[str, ...]) -> object:
    """What the file in this folder alone says of one setting. It need not be ours, so what is wrong says nothing."""
    from gsd_journal.adapters.preferences.reader import read

    path = file_in(gsd)
    try:
        return read(path, text_of(path), lenient=True).values.get(key)
    except Refusal:
        return None


def text_of(path: Path) -> str:
    return files.read_text(path, limits.DOCUMENT) if os.path.isfile(path) else ""


def sources(dirs: ProjectDirs, warnings: list[str] | None = None, *, draft: str = "") -> list[tuple[Path, str]]:
    """The user's file and then the project's, each with its text. If the user's cannot be read, it counts as empty.

    A `draft` stands in for the text of the project's.
    """
    own, project = map(first_of, places(dirs))
    try:
        text = text_of(own.resolve())  # a link there is the user's, although their own repository may track it
    except Refusal as refusal:
        text = ""
        if warnings is not None:
            warnings.append(f"{refusal} Until then, the whole file is ignored.")
    return [(own, text), (project, draft or text_of(project))]


def load(dirs: ProjectDirs, draft: str = "") -> model.Preferences:
    unread: list[str] = []
    texts = sources(dirs, unread, draft=draft)
    key = checksum(ascii([str(texts[0][0]), [text for _, text in texts], fingerprint(model.__file__)]).encode())
    cache = dirs.runtime / "settings.json"
    try:
        preferences = model.rebuilt(json.loads(files.read_text(cache, limits.DOCUMENT))[key])
    except (Refusal, ValueError, KeyError, TypeError, AttributeError):
        from gsd_journal.adapters.preferences.reader import validated

        preferences = validated(texts)
        public = not preferences.journal.url or preferences.journal.url in texts[1][1]  # the user's can have a password
        if public and os.path.isdir(dirs.runtime):  # nothing is made in a folder that is not a project yet
            with suppress(OSError, Refusal):
                files.replace(cache, json.dumps({key: preferences}, default=vars).encode(), dirs.runtime)
    preferences.warnings += unread
    if dirs.linked:
        preferences.git.commit_docs = False  # git would hold only the link
    return preferences
