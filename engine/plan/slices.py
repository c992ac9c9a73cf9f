"""`project.slices`."""

from collections.abc import Mapping
from typing import Unpack

from gsd_journal.domain.core.items import Slice
from gsd_journal.engine.plan.units import CompletionFields, Names, Units


class Slices(Units[Slice]):
    kind = Slice

    def add(
        self,
        milestone: str,
        title: str,
        *,
        id: str | None = None,
        goal: str = "",
        demo: str = "",
        risk: str = "",
        depends_on: Names = (),
        details: Mapping[str, str] | None = None,
    ) -> str:
        """Add a slice at the end of a milestone, and give its address."""
        fields = {"title": title, "goal": goal, "demo": demo, "risk": risk, "details": details}
        return self._add(milestone, fields, id, depends_on)

    def edit(
        self,
        slice: str,
        *,
        title: str | None = None,
        goal: str | None = None,
        demo: str | None = None,
        risk: str | None = None,
        depends_on: Names = (),
        remove_depends_on: Names = (),
        details: Mapping[str, str] | None = None,
    ) -> str:
        """Change what is given."""
        fields = {"title": title, "goal": goal, "demo": demo, "risk": risk, "details": details}
        return self._edit(slice, fields, depends_on, remove_depends_on)

    def complete(self, slice: str, summary: str = "", **report: Unpack[CompletionFields]) -> str:
        from gsd_journal.domain.plan.completion import complete

        return self._act(slice, complete, {"summary": summary, **report})

    def skip(self, slice: str, *, reason: str = "") -> str:
        """Close it and its open tasks without doing them."""
        from gsd_journal.domain.plan.completion import skip

        return self._act(slice, skip, reason)

    def uat(self, slice: str, verdict: str, notes: str = "") -> str:
        """Record `pass`, `partial` or `fail`. A failure holds up dependent slices and the milestone."""
        from gsd_journal.domain.plan.completion import judge

        return self._act(slice, judge, verdict, notes)

    def reassess(self, slice: str, summary: str = "") -> str:
        """Record that the roadmap was reviewed after this slice."""
        from gsd_journal.domain.plan.completion import reassess

        return self._act(slice, reassess, summary)
