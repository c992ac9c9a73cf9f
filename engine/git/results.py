"""What the git steps give back, and the refusals that settle one."""

from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from gsd_journal.domain.core.errors import NeedsAttention, WrongState
from gsd_journal.domain.git.steps import CommitVerdict, DeclinedVerdict, Isolation

CloseoutVerdict = Literal[CommitVerdict, "no-repository", "pending", "commit-failed"]
WorktreeStatus = Literal["clean", "merged", "unmerged", "uncommitted"]


class Declined(WrongState):
    """A step will not be done as it was asked for, and has moved no branch. It is not tried again."""

    verdict: ClassVar[DeclinedVerdict] = "refused"


class CheckFailed(Declined, NeedsAttention):
    """The pre-merge check, or a wave's pre-commit hook, did not pass."""

    code = verdict = "check-failed"


class Conflict(Declined, NeedsAttention):
    """Both branches changed these `files`, and both are as they were."""

    code = verdict = "conflict"

    def __init__(self, *parts: object, files: list[str]) -> None:
        super().__init__(*parts)
        self.files = files


class NotPushed(NeedsAttention, Declined):
    verdict = "push-failed"


class MilestoneStart(NamedTuple):
    id: str
    path: Path
    """Where to work on it."""
    branch: str | None
    isolation: Isolation
    """The isolation that it really has."""


class Closeout(NamedTuple):
    id: str
    verdict: CloseoutVerdict
    commit: str | None


class TaskCommit(NamedTuple):
    id: str
    commit: str | None


class WorktreeInfo(NamedTuple):
    """The numbers count code, not planning files, from where the branch left its target."""

    name: str
    branch: str
    path: Path | None
    status: WorktreeStatus
    commits: int
    files: int
    added: int
    removed: int
    target: str
    milestone: str | None
    in_use: bool


class WorktreeMerge(NamedTuple):
    name: str
    target: str
    commit: str | None
    """None if there was nothing that the target lacked."""
    removed: bool


class InReview(WorktreeMerge):
    """Under `git.auto_pr` nothing has landed yet: the branch is pushed, and has a pull request against `target`."""

    __slots__ = ()


class WorktreeRemoval(NamedTuple):
    name: str
    removed: bool
    reason: str = ""
    """Why it was kept."""
    ref: str | None = None
    """The ref that holds its last commit."""


class Sync(NamedTuple):
    branch: str
    """The root's branch afterwards."""
    commit: str
    moved: bool
    worktrees: list[WorktreeRemoval]
    """Those that were found merged."""


class WorktreePush(NamedTuple):
    name: str
    branch: str
    remote: str
    commit: str
    pull_request: str | None


class WorktreeVisit(NamedTuple):
    name: str
    path: Path
    exit_code: int
    removed: bool
    reason: str
    """Why it was kept."""
