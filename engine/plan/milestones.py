"""`project.milestones`."""

import os
from typing import Unpack

from gsd_journal.domain.core.items import Milestone
from gsd_journal.domain.git.steps import Isolation
from gsd_journal.domain.plan import statuses, verdicts
from gsd_journal.engine.core.item_commands import act_on
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git.results import Closeout, MilestoneStart
from gsd_journal.engine.plan.units import CompletionFields, Names, Seen, UnitFields, Units


class MilestoneFields(UnitFields, total=False):
    vision: str | None
    criteria: Names | None
    done_when: Names | None


def id_suffix(workspace: Workspace) -> str:
    """What makes a team id of a new milestone's."""
    return f"-{os.urandom(3).hex()}" if workspace.preferences.unique_milestone_ids else ""


class Milestones(Units[Milestone]):
    kind = Milestone

    def add(
        self, title: str, *, id: str | None = None, depends_on: Names = (), **fields: Unpack[MilestoneFields]
    ) -> str:
        """Add a milestone after the others, and give its id."""
        return self._add(None, title, fields, id, depends_on, id_suffix(self._workspace))

    def edit(
        self,
        milestone: str,
        *,
        title: str | None = None,
        depends_on: Names = (),
        remove_depends_on: Names = (),
        was: Seen = None,
        **fields: Unpack[MilestoneFields],
    ) -> str:
        """Change what is given. A list replaces the old one, while dependencies are added and removed."""
        return self._edit(milestone, title, fields, depends_on, remove_depends_on, was)

    def start(self, milestone: str, *, isolation: Isolation | None = None) -> MilestoneStart:
        """Begin work, isolated as `git.isolation` says or as given. Starting again sets up whatever is missing."""
        from gsd_journal.engine.git.lifecycle import start

        return start(self._workspace, milestone, isolation)

    def complete(self, milestone: str, summary: str = "", **report: Unpack[CompletionFields]) -> Closeout:
        """Finish a milestone, and commit what is uncommitted. Completing it again only finishes that commit.

        If git or a hook fails, the milestone is complete all the same, and this raises `NeedsAttention`.
        """
        from gsd_journal.engine.git.lifecycle import complete

        return complete(self._workspace, milestone, {"summary": summary, **report})

    def closeout(self, milestone: str) -> Closeout:
        """How its last closeout went. Until that is settled, the verdict is `pending` or `commit-failed`."""
        from gsd_journal.engine.git.lifecycle import closeout

        return closeout(self._workspace, milestone)

    def validate(self, milestone: str, verdict: str, notes: str = "") -> str:
        """Record `pass`, `needs-attention` or `needs-remediation`. The last two hold up its completion."""
        return act_on(self._workspace, Milestone, milestone, verdicts.judge, verdict, notes)

    def park(self, milestone: str, *, reason: str = "") -> str:
        return act_on(self._workspace, Milestone, milestone, statuses.park, reason)

    def unpark(self, milestone: str) -> str:
        return act_on(self._workspace, Milestone, milestone, statuses.unpark)

    def discard(self, milestone: str, *, reason: str = "") -> str:
        """Give it up. It keeps its id and its documents, with the status `skipped`."""
        return act_on(self._workspace, Milestone, milestone, statuses.discard, reason)
