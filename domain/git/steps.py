"""Git work as the journal knows it: each step that was asked for, and each branch that holds isolated work."""

from collections.abc import Container
from typing import Literal

from gsd_journal.domain.core.items import Item, Milestone
from gsd_journal.domain.core.state import State

Isolation = Literal["none", "branch", "worktree"]
Action = Literal["create", "closeout", "task", "planning", "merge", "integrate", "hooks", "push", "remove"]
UNSETTLED = ("pending", "failed")


class Step(Item):
    """One git effect: requested, done, then recorded. `parent` is its unit's uid, if it has one.

    `status` is `pending`, `failed` (it waits for a person) or `complete` (it is settled, whatever the `verdict`).
    """

    kind = "step"
    action: str = ""
    name: str = ""
    """The worktree that it concerns. For a commit, git's own name for the checkout, which the root does not have."""
    worktree: str = ""
    """The uid of that worktree's item."""
    branch: str = ""
    target: str = ""
    base: str = ""
    """The commit that it starts from. Recovery looks for its work only after this."""
    isolation: str = "none"
    leave: list[str] = []
    verify: bool = True
    keep: bool = False
    force: bool = False
    verdict: str = ""
    commit: str = ""
    files: list[str] = []
    """What that commit changed outside `.gsd/`, relative to the project's root."""


class Worktree(Item):
    """A branch for isolated work, with its folder unless `isolation` is `branch`. `parent` is its unit's uid.

    `status` is `open`, `merged` or `removed`.
    """

    kind = "worktree"
    name: str = ""
    branch: str = ""
    target: str = ""
    """The integration branch."""
    isolation: str = "worktree"
    base: str = ""
    """The commit that it started from."""
    landed: str = ""
    """The branch's tip when it was last merged. `commit` is what that became on the target."""
    commit: str = ""
    conflicts: list[str] = []


def unsettled(state: State, streams: Container[str]) -> list[Step]:
    """The steps that this clone asked for and has not settled, oldest first."""
    if not state.tally(Step).keys() & UNSETTLED:
        return []
    return [step for step in state.each(Step, None, status=UNSETTLED, gone=True) if step.stream in streams]


def unmerged(state: State, milestone: Milestone, streams: Container[str] | None = None) -> bool:
    """Whether the milestone has a branch whose work has not landed: in any clone, or in the one with these streams.

    News of a merge travels after the merge itself, so another clone's branch may have landed already.
    """
    branches = state.each(Worktree, milestone.uid, status=("open",))
    return any(streams is None or each.stream in streams for each in branches)
