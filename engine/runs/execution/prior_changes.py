"""Telling a task's changes from those that were in its checkout before it: the user's, or a blocked task's."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gsd_journal.adapters.disk import files, scaffold
from gsd_journal.adapters.disk.fingerprints import fingerprint
from gsd_journal.adapters.git import secrets, status
from gsd_journal.domain.core.items import Task
from gsd_journal.domain.core.state import address, lineage
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git.api import Worktrees
from gsd_journal.engine.git.repository import Repository, named


class PriorChanges:
    """Made before a task is attempted. What it notes survives a kill, so a run that is `resuming` draws one line."""

    def __init__(self, workspace: Workspace, task: str, folder: Path, planned: set[str], resuming: bool) -> None:
        self.workspace, self.folder, self.task = workspace, folder, task
        noted, changed = _note_of(workspace, task), Worktrees(workspace).changed(folder)
        self.others: dict[str, str] = noted.get("others", {})
        self.found = set(noted.get("found", self.others))
        """What was uncommitted when the task began, and was not its own."""
        self.doubtful = set(noted.get("doubtful", ())).intersection(changed)
        """What has changed around a kill, which leaves no line between the agent's changes and a person's."""
        if resuming and "others" in noted and noted["folder"] == str(folder):
            known = planned.union(self.untouched())
            self.doubtful |= {path for path in _committable(workspace, folder) if path not in known}
        else:
            alien = set(changed).difference(noted.get("own", ()))
            self.found = alien | self.found.intersection(changed)
            self.others = {path: fingerprint(folder / path) for path in alien - planned}
            self._keep(others=self.others)
        self._left = [each for each in unchecked(workspace) if each.folder == folder and each.task.uid != task]

    def untouched(self) -> list[str]:
        """The paths that are not this task's to commit."""
        return [path for path, was in self.others.items() if fingerprint(self.folder / path) == was]

    def remarks(self, committed: Iterable[str], checked: bool) -> Iterator[str]:
        """What in the work of a task that has passed is not its own. The agent itself has `committed` some paths."""
        staying = set(self.untouched()).difference(committed)
        taken = set(_committable(self.workspace, self.folder)).union(committed) - staying
        for task, _, paths in self._left:
            with self.workspace.reading() as state:
                whose = f"where {address(state, task)} had left changes that never passed"
            if shared := sorted(taken.intersection(paths)):
                yield f"the commit takes {named(shared)}, {whose}"
            if checked and (beside := sorted(staying.intersection(paths))):
                yield f"the checks may have needed {named(beside)}, {whose}, and which the commit leaves out"
        if earlier := sorted((self.found & taken).difference(*(each.paths for each in self._left))):
            yield f"the commit takes {named(earlier)}, which had uncommitted changes before the task began"
        if doubtful := sorted(self.doubtful & taken):
            yield f"the commit takes {named(doubtful)}, which somebody else may have changed after its run was killed"

    def set_aside(self) -> None:
        """The task is blocked or interrupted. What it changed stays its own, for when it goes on."""
        self._keep(own=sorted(set(Worktrees(self.workspace).changed(self.folder)) - set(self.untouched())))

    def forget(self) -> None:
        """The task has passed. What its commit took of an unfinished task's changes is no longer that task's."""
        self.workspace.dirs.own.delete(_place(self.workspace, self.task))
        for task, _, paths in self._left:
            taken = set(paths).difference(Worktrees(self.workspace).changed(self.folder))
            if taken and (note := _note_of(self.workspace, task.uid)).get("own"):
                _save(self.workspace, task.uid, note | {"own": sorted(set(note["own"]) - taken)})

    def _keep(self, **values: object) -> None:
        always = {"folder": str(self.folder), "found": sorted(self.found), "doubtful": sorted(self.doubtful)}
        _save(self.workspace, self.task, always | values)


class UncheckedChanges(NamedTuple):
    task: Task
    folder: Path
    paths: list[str]


def unchecked(workspace: Workspace, milestone: str | None = None) -> Iterator[UncheckedChanges]:
    """The uncommitted changes of tasks that never passed, in the project or in the milestone with this uid."""
    for task, folder, note in _unfinished(workspace, milestone):
        if note.get("own") and (paths := sorted(set(Worktrees(workspace).changed(folder)).intersection(note["own"]))):
            yield UncheckedChanges(task, folder, paths)


def foreign(workspace: Workspace) -> list[str]:
    """What a closeout in the root would take although no run wrote it, as far as that can be told."""
    if not workspace.dirs.git_dir:
        return []
    root = workspace.dirs.root
    paths = set(_committable(workspace, root))
    for task, folder, note in _unfinished(workspace):
        if folder == root and "own" in note:
            paths.difference_update(note["own"])
        elif folder == root and not (task.closed or task.gone):  # it runs or was killed, and all that is new is its own
            paths.intersection_update(note["others"])
    return sorted(paths - {os.path.relpath(path, root) for path in scaffold.shared_files(workspace.dirs)})


def _unfinished(workspace: Workspace, milestone: str | None = None) -> Iterator[tuple[Task, Path, dict[str, Any]]]:
    """The tasks that were begun and never passed, each with its checkout and its note."""
    for uid in (Path(name).stem for name in sorted(files.names(_notes(workspace)))):
        if not (note := _note_of(workspace, uid)):  # its task has just passed, in another process
            continue
        with workspace.reading() as state:
            task, folder = state.remembered(uid), Path(note["folder"])
            if not isinstance(task, Task) or milestone not in (None, lineage(state, task)[0].uid):
                continue
        if task.status != "complete" and folder.is_dir():
            yield task, folder, note


def _committable(workspace: Workspace, folder: Path) -> list[str]:
    repository = Repository(workspace)
    git = repository.around(folder)
    changes = (each for each in status.changes(git) if not (each.repository or secrets.is_secret(git.top, each)))
    return repository.from_root(each.path for each in changes)


def _note_of(workspace: Workspace, task: str) -> dict[str, Any]:
    return dict(json.loads(files.read(_place(workspace, task)) or "{}"))


def _save(workspace: Workspace, task: str, note: dict[str, Any]) -> None:
    files.replace(place := _place(workspace, task), json.dumps(note).encode(), workspace.dirs.runtime)
    workspace.dirs.own.keep(place)


def _place(workspace: Workspace, task: str) -> Path:
    return _notes(workspace) / f"{task}.json"


def _notes(workspace: Workspace) -> Path:
    return workspace.dirs.runtime / "leftovers"
