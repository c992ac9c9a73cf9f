"""Where a run may start, and what it does when the root is switched to somebody else's branch under it."""

import shlex

from gsd_journal.domain.core.errors import Run, WrongState
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.journal.store.grounds import ACCEPTED


class Paused(WrongState):
    """The root holds a plan that nobody has agreed to run."""


def require_our_checkout(workspace: Workspace) -> None:
    """A run commits in the root and in the milestones' worktrees, and so it starts in no other checkout."""
    dirs = workspace.dirs
    with workspace.reading():
        if dirs.checkout == dirs.root or workspace.milestone_here():
            return
    raise WrongState(
        f"A run would not work on this worktree's branch, but in {dirs.root} and on the milestones' own branches. "
        "To work here, run your agent here, and record its work with gsd task complete --commit. To run there: ",
        Run(f"gsd -C {shlex.quote(str(dirs.root))} auto"),
    )


class Visitors:
    """Others' commands that count only because the root's checkout holds them."""

    def __init__(self) -> None:
        self._began_with: set[str] | None = None
        self._last: tuple[int, set[int]] = (-1, set())

    def pause(self, workspace: Workspace) -> Paused | None:
        """Why the run must wait, if the root has gained any. Their Rules and checks would be obeyed and run."""
        with workspace.reading():
            journal = workspace.journal
            log, seen = journal.log, sighting.last(journal)
            if self._last[0] != log.recounts():
                found = journal.grounds.of("checkout") - journal.grounds.of(*ACCEPTED) if seen.tips else set()
                self._last = log.recounts(), found - log.written_in(journal.streams(), found)
            visiting = self._last[1] | journal.grounds.of("text") if seen.branch != seen.trunk else self._last[1]
            commands = set(log.distinct("command", positions=visiting, quiet=False))
            if self._began_with is None:
                self._began_with = commands
            if not (new := commands - self._began_with):
                return None
            actors = ", ".join(log.distinct("actor", commands=new)[:3])
        return Paused(
            f"The run is paused: the root, on {seen.branch or 'a detached HEAD'}, now holds commands by {actors} that "
            f"{seen.trunk} lacks. Switch it back, and go on with: ",
            Run("gsd auto"),
        )
