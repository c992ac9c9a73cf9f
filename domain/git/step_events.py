"""What happens to git steps and worktrees. None of it holds git's output or an absolute path."""

import re
from typing import Annotated

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Context, Deciding, Event, NewEvent
from gsd_journal.domain.core.values import Check, Label, Text, Uid, matching
from gsd_journal.domain.git.steps import Action, BranchIsolation, Isolation, Step, StepVerdict, Worktree

_NOT_IN_A_BRANCH = re.compile(r"[\x00-\x20\x7f\ud800-\udfff~^:?*\[\\]|\.\.|@\{|//|^[-/]|(^|/)\.|\.lock(/|$)|[./]$")


def _branch(name: str) -> str:
    if len(name) > 1000 or _NOT_IN_A_BRANCH.search(name):
        raise ValueError(f"{name[:70]!r} is not a name that git allows for a branch")
    return name


BranchName = Annotated[str, Check(_branch)]
CommitId = Annotated[str, matching(r"([0-9a-f]{40}|[0-9a-f]{64})?")]
WorktreeName = Annotated[Text, matching(r"([^./\x00][^/\x00]{0,254})?")]


class GitEvent(Event):
    quiet = True
    irreversible = ("A git step cannot be undone. To take back a commit, use git revert.",)


class Requested(GitEvent):
    verb = "requested"
    kinds = ("step",)
    creates = True
    action: Action
    parent: Uid = ""
    name: WorktreeName = ""
    worktree: Uid = ""
    branch: BranchName = ""
    target: BranchName = ""
    base: CommitId = ""
    isolation: Isolation = "none"
    leave: list[Text] = []
    verify: bool = True
    keep: bool = False
    force: bool = False

    def evolve(self, item: Step, record: Envelope) -> None:
        if item.gone:
            vars(item).update(self.given(), label=self.action)


class Committed(GitEvent):
    """The step's commit is on its branch."""

    verb = "committed"
    kinds = ("step",)
    commit: CommitId
    files: list[Text] = []


class Failed(GitEvent):
    verb = "failed"
    kinds = ("step",)

    def evolve(self, item: Step, record: Envelope) -> None:
        if item.status != "complete":
            item.status = "failed"


class Settled(GitEvent):
    verb = "settled"
    kinds = ("step",)
    verdict: Label  # any, since a later release may have more

    def evolve(self, item: Step, record: Envelope) -> None:
        vars(item).update(status="complete", verdict=self.verdict)


class WorktreeCreated(GitEvent):
    verb = "created"
    kinds = ("worktree",)
    creates = True
    parent: Uid = ""
    name: WorktreeName
    branch: BranchName
    target: BranchName
    isolation: BranchIsolation
    base: CommitId = ""

    def evolve(self, item: Worktree, record: Envelope) -> None:
        vars(item).update(self.given(), status="open", base=item.base or self.base)


class WorktreeFound(WorktreeCreated):
    """Git or GSD Pi made it, and the journal first hears of it now."""

    verb = "found"
    kinds = ("worktree",)


class Gathered(GitEvent):
    """What was uncommitted in it was committed, to be merged with the rest."""

    verb = "committed"
    kinds = ("worktree",)
    commit: CommitId

    def evolve(self, item: Worktree, record: Envelope) -> None:
        """Only the log shows it."""


class Merged(GitEvent):
    verb = "merged"
    kinds = ("worktree",)
    landed: CommitId
    commit: CommitId
    partial: bool = False
    """Its milestone goes on, so there is more to come."""

    def evolve(self, item: Worktree, record: Envelope) -> None:
        item.landed, item.commit, item.conflicts = self.landed, self.commit, []
        item.status = "open" if self.partial else "merged"


class Conflicted(GitEvent):
    verb = "conflicted"
    kinds = ("worktree",)
    files: list[Text]

    def evolve(self, item: Worktree, record: Envelope) -> None:
        item.conflicts = self.files


class Pushed(GitEvent):
    verb = "pushed"
    kinds = ("worktree",)
    tip: CommitId

    def evolve(self, item: Worktree, record: Envelope) -> None:
        """Only the log shows it."""


class WorktreeRemoved(GitEvent):
    verb = "removed"
    kinds = ("worktree",)
    kept: BranchName = ""
    """The ref that holds its last commit."""

    def evolve(self, item: Worktree, record: Envelope) -> None:
        item.status = "removed"


def requesting(context: Context, request: Requested) -> Deciding[str]:
    """Record a request, less its blank fields, and give the step's uid."""
    uid = context.new_uid()
    yield Requested(**{name: value for name, value in request.given().items() if value not in ("", [])}).of(uid)
    return uid


def settled(step: Step, verdict: StepVerdict) -> NewEvent:
    return Settled(verdict=verdict).on(step)
