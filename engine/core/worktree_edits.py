"""The copy of `.gsd/` that git checks out in a worktree. It is not state, but what is typed into it is not lost."""

import json
import os
from pathlib import Path
from typing import Any

from gsd_journal.adapters.disk import files, scaffold
from gsd_journal.adapters.disk.fingerprints import checksum, fingerprint
from gsd_journal.adapters.disk.own_files import DATABASE
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.git import SCRATCH
from gsd_journal.adapters.git.layout import top_of
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import NotFound, Refusal, Run
from gsd_journal.engine.core import catch_up, knowledge_sync, spare_sync
from gsd_journal.engine.core.writer import Writer

_EVENTS = "journal/events"


def edited(writer: Writer, checkout: Path) -> bool:
    """Whether the copy may hold new Rules or events. It opens no folder of documents, so any read can ask."""
    return _is_copy(writer, checkout) and _top_fingerprint(checkout) != _recall(writer, checkout).get("glance")


def absorb(writer: Writer, checkout: Path) -> bool:
    """Under the write lock: import the copy's Rules and events, and quarantine each other edit once.

    The copy is left as it is. This says whether the journal has grown.
    """
    if not _is_copy(writer, checkout):
        return False
    current, notes = (
        {"glance": _top_fingerprint(checkout), "signature": _full_fingerprint(checkout)},
        _recall(writer, checkout),
    )
    if current.items() <= notes.items():
        return False
    head = writer.journal.log.head()
    if "seen" not in notes and _had_own_database(checkout):
        spare_sync.take_from(writer.journal, checkout / ".gsd" / DATABASE)
    seen: dict[str, str] = notes.get("seen", {})
    paths = _differing(writer, checkout)
    for events in (True, False):  # documents that came with events are no edits once those are rendered
        before = writer.journal.log.head()
        for path in (path for path in paths if path.startswith(_EVENTS) == events):
            file, original = checkout / ".gsd" / path, writer.dirs.gsd / path
            if files.is_file(file) and not file.is_symlink() and not scaffold.is_runtime(f".gsd/{path}"):
                data = files.read(file) or b""
                if digest(data) != seen.get(path) and not (files.is_file(original) and files.read(original) == data):
                    _take(writer, file, path, data)
                seen[path] = digest(data)
        if writer.journal.log.head() != before:
            writer.publish(ordinary=True)
    _note(writer, checkout, {**current, "seen": seen})
    return writer.journal.log.head() != head


def overwrite(writer: Writer, checkout: Path, paths: list[str]) -> None:
    """Under the write lock: bring these files of the root's `.gsd/` into the copy, as no edit of anyone's."""
    absorb(writer, checkout)
    gsd = writer.dirs.gsd
    contents = {path: files.read(gsd / path) or b"" for path in paths if files.is_file(gsd / path)}
    seen = _recall(writer, checkout).get("seen", {}) | {path: digest(data) for path, data in contents.items()}
    _note(writer, checkout, {"seen": seen})
    for path, data in contents.items():
        files.replace(checkout / ".gsd" / path, data, writer.dirs.runtime)


def forget(writer: Writer, checkout: Path) -> None:
    files.delete(_notes(writer, checkout))


def _take(writer: Writer, file: Path, path: str, data: bytes) -> None:
    dirs, journal = writer.dirs, writer.journal
    if os.path.dirname(path) == _EVENTS and not (dirs.gsd / path).exists():  # as after a pull on that branch
        files.replace(dirs.gsd / path, data, dirs.runtime)
        catch_up.take_in_events(journal)
        return
    if path == knowledge_sync.path_of(journal):
        from gsd_journal.engine.core.knowledge_import import take_in

        try:
            text = files.read_text(file, limits.DOCUMENT, "utf-8")
            if writer.record(lambda context: take_in(journal, context, text)):
                return
        except Refusal as refusal:
            writer.notify(f"{file} was not taken in. {refusal}")
    saved = dirs.shown(dirs.own.quarantine(path, data))
    document = (written := journal.written.get(path)) and written.role is not None
    cure = f"run there: gsd import {saved}" if document else f"copy it over to .gsd/{path} there."
    writer.notify(
        f"{file} was edited, but a worktree's copy of .gsd/ is never merged. The edit is saved as {saved} in the "
        f"project's root. To take it in, {cure}"
    )


def _differing(writer: Writer, checkout: Path) -> list[str]:
    """The copy's files that are not as its branch had them from the root's: edited, whether committed or not."""
    from gsd_journal.adapters.git import status, trees
    from gsd_journal.adapters.git.command import Git

    top, own_top = top_of(writer.dirs.root), top_of(checkout)
    if top is None or own_top is None or own_top == top:
        raise NotFound(f"{checkout} is not a checkout of this repository. See them with: ", Run("gsd worktree list"))
    main, prefix = Git.open(top), f"{writer.dirs.root.relative_to(top) / '.gsd'}/"
    git = main.at(own_top)
    paths = set()
    for change in status.changes(git, ignored=True):
        if (change.path.rstrip("/") + "/").startswith(prefix):
            inside = files.walk(git.top / change.path) if change.path.endswith("/") else [""]
            paths |= {change.path + name for name in inside}
    root = main.commit_at("HEAD")
    if root and git.commit_at("HEAD") and (base := trees.merge_base(git, "HEAD", root)):
        paths |= {each.path for each in trees.differences(git, base, "HEAD")}
    return sorted(path.removeprefix(prefix) for path in paths if path.startswith(prefix))


def _is_copy(writer: Writer, checkout: Path) -> bool:
    copy, scratch = checkout / ".gsd", writer.dirs.root / ".gsd-worktrees" / SCRATCH
    return checkout != writer.dirs.root and copy.is_dir() and not (copy.is_symlink() or copy.is_relative_to(scratch))


def _had_own_database(checkout: Path) -> bool:
    """Under release 1.0, each worktree of a bare repository kept a journal of its own."""
    return files.is_file(checkout / ".gsd" / DATABASE) and DATABASE not in ProjectDirs(checkout).own.displaced()


def _top_fingerprint(checkout: Path) -> str:
    top = sorted(f"{checkout}/.gsd/{name}" for name in files.names(checkout / ".gsd"))
    return checksum(fingerprint(*top, checkout / ".gsd" / _EVENTS).encode())


def _full_fingerprint(checkout: Path) -> str:
    copy = checkout / ".gsd"
    watched = [f"{copy}/{path}" for path in files.walk(copy, passing_over=_EVENTS)]
    return checksum(fingerprint(copy / _EVENTS, *sorted(watched)).encode())


def _notes(writer: Writer, checkout: Path) -> Path:
    return writer.dirs.runtime / "copies" / f"{checksum(os.fsencode(checkout))}.json"


def _recall(writer: Writer, checkout: Path) -> dict[str, Any]:
    try:
        notes: dict[str, Any] = json.loads(files.read(_notes(writer, checkout)) or "{}")
    except ValueError:
        return {}
    return notes


def _note(writer: Writer, checkout: Path, notes: dict[str, Any]) -> None:
    files.replace(_notes(writer, checkout), json.dumps(notes).encode(), writer.dirs.runtime)
