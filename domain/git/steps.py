"""Git work as the journal knows it: each step that was asked for, and each branch that holds isolated work."""

from collections.abc import Container
from typing import Literal, cast

from gsd_journal.domain.core.items import Item
from gsd_journal.domain.core.state import State, address

BranchIsolation = Literal["branch", "worktree"]
Isolation = Literal["none", BranchIsolation]
Action = Literal["create", "closeout", "task", "planning", "merge", "integrate", "hooks", "push", "remove"]
StepStatus = Literal["pending", "failed", "complete"]
CommitVerdict = Literal["committed", "nothing-to-commit", "milestone-branch", "isolation-bypassed"]
DeclinedVerdict = Literal["refused", "check-failed", "conflict", "push-failed"]
_Done = Literal["created", "merged", "nothing-to-merge", "in-review", "passed", "nothing-to-check", "pushed", "removed"]
StepVerdict = Literal[CommitVerdict, DeclinedVerdict, _Done, "dropped"]

OUR_BRANCHES = ("milestone/", "worktree/", "task/")
_UNSETTLED: tuple[StepStatus, ...] = ("pending", "failed")
_DESCRIPTIONS: dict[Action, str] = {
    "create": "Setting up the branch of {}",
    "closeout": "The closeout commit of {}",
    "task": "The commit of {}",
    "planning": "The commit of the planning files",
    "merge": "The merge of {}",
    "integrate": "The merge of {}",
    "hooks": "The pre-commit hook for {}",
    "push": "The push of {}",
    "remove": "The removal of {}",
}


class Step(Item):
    """One git effect: requested, done, then recorded. `parent` is its unit's uid, if it has one."""

    kind = "step"
    status: StepStatus
    """A `failed` one waits for a person. A `complete` one is settled, whatever its `verdict`."""
    action: Action = cast(Action, "")  # blank only until its request is folded
    name: str = ""
    """The worktree that it concerns. For a commit, git's own name for the checkout, which the root does not have."""
    worktree: str = ""
    """The uid of that worktree's item."""
    branch: str = ""
    target: str = ""
    base: str = ""
    """The commit that it starts from. Recovery looks for its work only after this."""
    isolation: Isolation = "none"
    leave: list[str] = []
    verify: bool = True
    keep: bool = False
    force: bool = False
    verdict: StepVerdict | Literal[""] = ""
    commit: str = ""
    files: list[str] = []
    """What that commit changed outside `.gsd/`, relative to the project's root."""


class Worktree(Item):
    """A branch for isolated work, with its folder unless `isolation` is `branch`. `parent` is its unit's uid."""

    kind = "worktree"
    status: Literal["open", "merged", "removed"]
    name: str = ""
    branch: str = ""
    target: str = ""
    """The integration branch."""
    isolation: BranchIsolation = "worktree"
    base: str = ""
    """The commit that it started from."""
    landed: str = ""
    """The branch's tip when it was last merged. `commit` is what that became on the target."""
    commit: str = ""
    conflicts: list[str] = []

    @property
    def pushed(self) -> bool:
        return "pushed" in self.verbs_seen


def unsettled(state: State, streams: Container[str]) -> list[Step]:
    """The steps that this clone asked for and has not settled, oldest first."""
    if not state.tally(Step).keys() & _UNSETTLED:
        return []
    return [step for step in state.each(Step, None, status=_UNSETTLED, gone=True) if step.stream in streams]


def last_step(state: State, unit: str, *actions: Action) -> Step | None:
    return next((step for step in reversed(list(state.each(Step, unit))) if step.action in actions), None)


def open_worktrees(state: State, unit: str | None = None, streams: Container[str] | None = None) -> list[Worktree]:
    """Those whose work has not landed, of one unit or of any: in any clone, or in the one with these streams.

    News of a merge travels after the merge itself, so another clone's branch may have landed already.
    """
    return [each for each in state.each(Worktree, unit, status=("open",)) if streams is None or each.stream in streams]


def describe(state: State, step: Step) -> str:
    unit = state.remembered(step.parent)
    return _DESCRIPTIONS[step.action].format(address(state, unit) if unit else step.name)


def bypassed(label: str, closeout: Step) -> str:
    return (
        f"{label}: isolation bypassed. git.isolation is {closeout.isolation}, but it was finished on "
        f"{closeout.branch or 'a detached HEAD'} and not on its own branch. Next time, begin with: gsd milestone start"
    )
