"""Checks outside a run: `gsd check`, and those that go with a completion."""

from copy import copy
from pathlib import Path

from gsd_journal.adapters.agents import contract, shell
from gsd_journal.domain.core.errors import Run, WrongState
from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.state import address, find, lineage
from gsd_journal.domain.git.steps import open_worktrees
from gsd_journal.domain.plan.completion import Checks
from gsd_journal.domain.plan.verification import commands_for
from gsd_journal.domain.plan.waves import written_by
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git import inventory
from gsd_journal.engine.git.repository import Repository
from gsd_journal.engine.git.steps import integrating
from gsd_journal.engine.runs.checks import commands, defects, notes
from gsd_journal.engine.runs.checks.code_tree import tree_of
from gsd_journal.engine.runs.checks.commands import CheckResult
from gsd_journal.engine.runs.local_facts import branched_here

_SHOWN = 4000
"""Characters of a failing check's output in a refusal."""


class UnitChecks:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace = workspace
        with workspace.reading() as state:
            self._unit = copy(find(state, Unit, name))
            self._name = address(state, self._unit)
            self._commands = commands_for(state, self._unit, workspace.preferences.verification_commands)

    def run(self) -> list[CheckResult]:
        return self._run()[0]

    def passed(self, in_a_run: bool) -> Checks:
        """Run them, and refuse unless all pass."""
        results, checks = self._run()
        if failed := next((each for each in results if each["verdict"] != "pass"), None):
            printed = f"\n{output[-_SHOWN:]}" if (output := failed["output"].strip()) else ""
            raise WrongState(
                f"{self._name} is not complete: {commands.complaint(failed)}.{printed}\nPut that right, then run: ",
                Run(f"gsd task complete {self._name} --check"),
                *self._otherwise(in_a_run),
            )
        return checks

    def _otherwise(self, in_a_run: bool) -> tuple[str, ...]:
        if not in_a_run:
            return "\nTo complete it as it is, run: ", Run(f'gsd task complete {self._name} --unchecked "REASON"')
        return (
            "\nIn a run, no task is complete until its checks pass. If they cannot, run: ",
            Run(f'gsd task block {self._name} --reason "REASON"'),
            "\nIf a person must decide, run: ",
            Run(f'gsd ask {self._name} "QUESTION"'),
        )

    def noted(self) -> Checks:
        """What `run` last saw, if it would still see the same."""
        note = notes.of(self._workspace.dirs, self._unit.uid)
        same = note.tree and [each.command for each in note.checks] == self._commands
        if same and note.tree == tree_of(self._workspace, self._folder()):
            return note.checks
        notes.forget(self._workspace.dirs, self._unit.uid)
        return []

    def _run(self) -> tuple[list[CheckResult], Checks]:
        if not self._commands:
            return [], []
        workspace, folder = self._workspace, self._folder()
        if not isinstance(self._unit, Task):
            return [self._check(command, folder, set()) for command in self._commands], []
        tree = tree_of(workspace, folder)
        results = [self._check(command, folder, written_by(self._unit)) for command in self._commands]
        checks = commands.as_recorded(results, tree)
        note = notes.CheckNote(checks=list(checks), tree=tree_of(workspace, folder))
        notes.keep(workspace.dirs, self._unit.uid, note)
        return results, checks

    def _check(self, command: str, folder: Path, named: set[str]) -> CheckResult:
        workspace = self._workspace
        if defect := defects.misdirected(workspace, command, folder, named):
            why = f"It was not run, as {defect}\n"
            return CheckResult(
                command=command, verdict="fail", exit_code=shell.CANNOT_RUN[0], duration_ms=0, output=why
            )
        environment = contract.environment(workspace.dirs, self._name, "execute-task")
        return commands.check(command, folder, workspace.preferences.verification_timeout_seconds, environment)

    def _folder(self) -> Path:
        """The caller's worktree or, from the root, the one that the unit or its milestone was given."""
        workspace, dirs = self._workspace, self._workspace.dirs
        if dirs.checkout != dirs.root:
            return dirs.checkout
        with workspace.reading() as state:
            branched = branched_here(workspace, state)
            owner = next((each for each in reversed(lineage(state, self._unit)) if each.uid in branched), None)
            name = open_worktrees(state, owner.uid)[0].name if isinstance(owner, Task) else ""
        if owner is None or not dirs.git_dir:
            return dirs.root
        repository = Repository(workspace)
        top = inventory.find(repository, name).top if name else integrating.checkout_of(repository, owner.uid).top
        return top / repository.inner if top else dirs.root
