"""Noticing what an agent changed beyond its own documents, when it was only to plan or to review."""

from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.fingerprints import fingerprint
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.domain.core.state import units
from gsd_journal.domain.runs.attempts import Attempt
from gsd_journal.engine.core.workspace import Workspace, now
from gsd_journal.engine.git.api import Worktrees
from gsd_journal.engine.git.repository import named

_FOLDERS = ("research", "milestones", "phases")
_SHARED = ("KNOWLEDGE.md", "STATE.md")
_TASK = "execute-task"


class StrayChanges:
    """Make one before the agent starts. A person may be at work in the same checkout, so nothing is put back."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self.workspace, self.folder, self.began = workspace, folder, now()
        self.code, self.documents = self._code(), self._documents()

    def warnings(self, attempt: Attempt, own: set[str]) -> list[str]:
        """`own` holds the paths under `.gsd/` that the agent may write."""
        workspace, after = self.workspace, self._code()
        code = [path for path in after if after[path] != self.code.get(path)]
        with workspace.reading() as state:
            # The changes of attempts that ran at the same time cannot be told from this one's.
            beside = (each for each in state.each(Attempt, None) if each.status == "running" or each.ended > self.began)
            others = [each for each in beside if each.uid != attempt.uid]
            rendered = workspace.journal.rendered_files()
            planned = units(state, (each.parent for each in others if each.work != _TASK))
            theirs = tuple(f"{unit.label}-" for unit in planned)
            documents = [
                f".gsd/{path}"
                for path, seen in self._documents().items()
                if seen != self.documents.get(path)
                and not (path in own or path in _SHARED or Path(path).name.startswith(theirs))
                and digest(rendered.read(path) or b"") != rendered.last_digest(path)
            ]
        found = []
        if code and not any((each.work, each.checkout) == (_TASK, attempt.checkout) for each in others):
            found.append(f"{named(code)} changed in {self.folder}. Look at that, or the closeout will commit it.")
        if documents:
            found.append(f"{named(documents)} changed, which was not taken in. To see how to, run: gsd import --help")
        return found

    def _code(self) -> dict[str, str]:
        changed = Worktrees(self.workspace).changed(self.folder) if self.workspace.dirs.git_dir else ()
        return {path: fingerprint(self.folder / path) for path in changed}

    def _documents(self) -> dict[str, str]:
        gsd = self.workspace.dirs.gsd
        paths = (*files.names(gsd), *(f"{top}/{name}" for top in _FOLDERS for name in files.walk(gsd / top)))
        return {path: fingerprint(gsd / path) for path in paths if path.endswith(".md") and files.is_file(gsd / path)}
