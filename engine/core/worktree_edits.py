"""The copy of `.gsd/` that git checks out in a worktree. It is not state, but what is typed into it is not lost."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gsd_journal.adapters.disk import files, scaffold
from gsd_journal.adapters.disk.fingerprints import checksum, fingerprint
from gsd_journal.adapters.disk.own_files import DATABASE
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.git import SCRATCH
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine.core import catch_up, knowledge_sync, spare_sync

if TYPE_CHECKING:
    from gsd_journal.engine.core.workspace import Workspace

_EVENTS = "journal/events"


def edited(workspace: "Workspace", checkout: Path) -> bool:
    """Whether the copy may hold new Rules or events. It opens no folder of documents, so any read can ask."""
    return _is_copy(workspace, checkout) and _glance(checkout) != _recall(workspace, checkout).get("glance")


def absorb(workspace: "Workspace", checkout: Path) -> bool:
    """Under the write lock: import the copy's Rules and events, and quarantine each other edit once.

    The copy is left as it is. This says whether the journal has grown.
    """
    if not _is_copy(workspace, checkout):
        return False
    signs, notes = {"glance": _glance(checkout), "signature": _signature(checkout)}, _recall(workspace, checkout)
    if signs.items() <= notes.items():
        return False
    head = workspace.journal.log.head()
    if "seen" not in notes and _had_own_database(checkout):
        spare_sync.take_from(workspace.journal, checkout / ".gsd" / DATABASE)
    seen: dict[str, str] = notes.get("seen", {})
    paths = _differing(workspace, checkout)
    for events in (True, False):  # documents that came with events are no edits once those are rendered
        before = workspace.journal.log.head()
        for path in (path for path in paths if path.startswith(_EVENTS) == events):
            file, original = checkout / ".gsd" / path, workspace.dirs.gsd / path
            if files.is_file(file) and not file.is_symlink() and not scaffold.is_runtime(f".gsd/{path}"):
                data = files.read(file) or b""
                if digest(data) != seen.get(path) and not (files.is_file(original) and files.read(original) == data):
                    _take(workspace, file, path, data)
                seen[path] = digest(data)
        if workspace.journal.log.head() != before:
            workspace.publish(ordinary=True)
    _note(workspace, checkout, {**signs, "seen": seen})
    return workspace.journal.log.head() != head


def overwrite(workspace: "Workspace", checkout: Path, paths: list[str]) -> None:
    """Under the write lock: bring these files of the root's `.gsd/` into the copy, as no edit of anyone's."""
    absorb(workspace, checkout)
    gsd = workspace.dirs.gsd
    contents = {path: files.read(gsd / path) or b"" for path in paths if files.is_file(gsd / path)}
    seen = _recall(workspace, checkout).get("seen", {}) | {path: digest(data) for path, data in contents.items()}
    _note(workspace, checkout, {"seen": seen})
    for path, data in contents.items():
        files.replace(checkout / ".gsd" / path, data, workspace.dirs.runtime)


def forget(workspace: "Workspace", checkout: Path) -> None:
    files.delete(_notes(workspace, checkout))


def _take(workspace: "Workspace", file: Path, path: str, data: bytes) -> None:
    dirs, journal = workspace.dirs, workspace.journal
    if os.path.dirname(path) == _EVENTS and not (dirs.gsd / path).exists():  # as after a pull on that branch
        files.replace(dirs.gsd / path, data, dirs.runtime)
        catch_up.take_in_events(workspace)
        return
    if path == knowledge_sync.path_of(journal):
        try:
            text = files.read_text(file, limits.DOCUMENT, "utf-8")
            if workspace.record(lambda context: knowledge_sync.take_in(journal, context, text)):
                return
        except Refusal as refusal:
            workspace.notify(f"{file} was not taken in. {refusal}")
    saved = dirs.shown(dirs.own.quarantine(path, data))
    query = "SELECT 1 FROM files WHERE path = ? AND role IS NOT NULL"
    document = journal.database.value(query, (path.encode(errors="replace").decode(),))
    cure = f"run there: gsd import {saved}" if document else f"copy it over to .gsd/{path} there."
    workspace.notify(
        f"{file} was edited, but a worktree's copy of .gsd/ is never merged. The edit is saved as {saved} in the "
        f"project's root. To take it in, {cure}"
    )


def _differing(workspace: "Workspace", checkout: Path) -> list[str]:
    """The copy's files that are not as its branch had them from the root's: edited, whether committed or not."""
    from gsd_journal.adapters.git import status, trees
    from gsd_journal.engine.git.repository import Repository

    repository = Repository(workspace)
    git, prefix = repository.around(checkout), f"{repository.plans}/"
    paths = set()
    for change in status.changes(git, ignored=True):
        if (change.path.rstrip("/") + "/").startswith(prefix):
            inside = files.walk(git.top / change.path) if change.path.endswith("/") else [""]
            paths |= {change.path + name for name in inside}
    root = repository.git.commit_at("HEAD")
    if root and git.commit_at("HEAD") and (base := trees.merge_base(git, "HEAD", root)):
        paths |= {each.path for each in trees.differences(git, base, "HEAD")}
    return sorted(path.removeprefix(prefix) for path in paths if path.startswith(prefix))


def _is_copy(workspace: "Workspace", checkout: Path) -> bool:
    copy, scratch = checkout / ".gsd", workspace.dirs.root / ".gsd-worktrees" / SCRATCH
    return checkout != workspace.dirs.root and copy.is_dir() and not (copy.is_symlink() or copy.is_relative_to(scratch))


def _had_own_database(checkout: Path) -> bool:
    """Under release 1.0, each worktree of a bare repository kept a journal of its own."""
    return files.is_file(checkout / ".gsd" / DATABASE) and DATABASE not in ProjectDirs.at(checkout).own.displaced()


def _glance(checkout: Path) -> str:
    top = sorted(f"{checkout}/.gsd/{name}" for name in files.names(checkout / ".gsd"))
    return checksum(fingerprint(*top, checkout / ".gsd" / _EVENTS).encode())


def _signature(checkout: Path) -> str:
    copy = checkout / ".gsd"
    watched = [f"{copy}/{path}" for path in files.walk(copy, passing_over=_EVENTS)]
    return checksum(fingerprint(copy / _EVENTS, *sorted(watched)).encode())


def _notes(workspace: "Workspace", checkout: Path) -> Path:
    return workspace.dirs.runtime / "copies" / f"{checksum(os.fsencode(checkout))}.json"


def _recall(workspace: "Workspace", checkout: Path) -> dict[str, Any]:
    try:
        notes: dict[str, Any] = json.loads(files.read(_notes(workspace, checkout)) or "{}")
    except ValueError:
        return {}
    return notes


def _note(workspace: "Workspace", checkout: Path, notes: dict[str, Any]) -> None:
    files.replace(_notes(workspace, checkout), json.dumps(notes).encode(), workspace.dirs.runtime)
