"""`project.milestones`."""

import os
from collections.abc import Mapping
from typing import Unpack

from gsd_journal.domain.core.items import Milestone
from gsd_journal.domain.git.steps import Isolation
from gsd_journal.engine.git.results import Closeout, MilestoneStart
from gsd_journal.engine.plan.units import CompletionFields, Names, Units, listing


class Milestones(Units[Milestone]):
    kind = Milestone

    def add(
        self,
        title: str,
        *,
        id: str | None = None,
        vision: str = "",
        criteria: Names = (),
        done_when: Names = (),
        depends_on: Names = (),
        details: Mapping[str, str] | None = None,
    ) -> str:
        """Add a milestone after the others, and give its id."""
        fields = {"title": title, "vision": vision, "criteria": list(criteria), "done_when": list(done_when)}
        suffix = f"-{os.urandom(3).hex()}" if self._workspace.preferences.unique_milestone_ids else ""
        return self._add(None, fields | {"details": details}, id, depends_on, suffix)

    def edit(
        self,
        milestone: str,
        *,
        title: str | None = None,
        vision: str | None = None,
        criteria: Names | None = None,
        done_when: Names | None = None,
        depends_on: Names = (),
        remove_depends_on: Names = (),
        details: Mapping[str, str] | None = None,
    ) -> str:
        """Change what is given. A list replaces the old one, while dependencies are added and removed."""
        fields = {"title": title, "vision": vision, "criteria": listing(criteria), "done_when": listing(done_when)}
        return self._edit(milestone, fields | {"details": details}, depends_on, remove_depends_on)

    def start(self, milestone: str, *, isolation: Isolation | None = None) -> MilestoneStart:
        """Begin work, isolated as `git.isolation` says or as given. Starting again sets up whatever is missing."""
        from gsd_journal.engine.git.lifecycle import start

        return start(self._workspace, milestone, isolation)

    def complete(self, milestone: str, summary: str = "", **report: Unpack[CompletionFields]) -> Closeout:
        """Finish a milestone, and commit what is uncommitted. Completing it again only finishes that commit.

        If git or a hook fails, the milestone is complete all the same, and this raises `NeedsAttention`.
        """
        from gsd_journal.engine.git.lifecycle import complete

        key_files = self._relative(report.get("key_files"))
        return complete(self._workspace, milestone, {"summary": summary, **report, "key_files": key_files})

    def closeout(self, milestone: str) -> Closeout:
        """How its last closeout went. Until that is settled, the verdict is `pending` or `commit-failed`."""
        from gsd_journal.engine.git.lifecycle import closeout

        return closeout(self._workspace, milestone)

    def validate(self, milestone: str, verdict: str, notes: str = "") -> str:
        """Record `pass`, `needs-attention` or `needs-remediation`. The last two hold up its completion."""
        from gsd_journal.domain.plan.completion import judge

        return self._act(milestone, judge, verdict, notes)

    def park(self, milestone: str, *, reason: str = "") -> str:
        from gsd_journal.domain.plan.completion import park

        return self._act(milestone, park, reason)

    def unpark(self, milestone: str) -> str:
        from gsd_journal.domain.plan.completion import unpark

        return self._act(milestone, unpark)

    def discard(self, milestone: str, *, reason: str = "") -> str:
        """Give it up. It keeps its id and its documents, with the status `skipped`."""
        from gsd_journal.domain.plan.completion import discard

        return self._act(milestone, discard, reason)
