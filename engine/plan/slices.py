"""`project.slices`."""

from typing import Unpack

from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Slice
from gsd_journal.domain.plan import completion, statuses, verdicts
from gsd_journal.domain.records import documents
from gsd_journal.engine.core.item_commands import act_on
from gsd_journal.engine.plan.units import CompletionFields, Names, Seen, UnitFields, Units
from gsd_journal.projections.markdown.markup import normalise


class SliceFields(UnitFields, total=False):
    goal: str | None
    demo: str | None
    risk: str | None


class Slices(Units[Slice]):
    kind = Slice

    def add(
        self,
        milestone: str,
        title: str,
        *,
        id: str | None = None,
        depends_on: Names = (),
        **fields: Unpack[SliceFields],
    ) -> str:
        """Add a slice at the end of a milestone, and give its address."""
        return self._add(milestone, title, fields, id, depends_on)

    def edit(
        self,
        slice: str,
        *,
        title: str | None = None,
        depends_on: Names = (),
        remove_depends_on: Names = (),
        was: Seen = None,
        **fields: Unpack[SliceFields],
    ) -> str:
        """Change what is given."""
        return self._edit(slice, title, fields, depends_on, remove_depends_on, was)

    def complete(self, slice: str, summary: str = "", *, uat: str = "", **report: Unpack[CompletionFields]) -> str:
        """Finish a slice, and save `uat` as the script of its acceptance test."""

        def decide(context: Context, unit: Slice) -> Deciding[None]:
            yield from completion.complete(context, unit, {"summary": summary, **report})
            if uat.strip():
                yield from documents.save(context, "UAT", unit, normalise(uat))

        return act_on(self._workspace, Slice, slice, decide)

    def skip(self, slice: str, *, reason: str = "") -> str:
        """Close it and its open tasks without doing them."""
        return act_on(self._workspace, Slice, slice, statuses.skip, reason)

    def uat(self, slice: str, verdict: str, notes: str = "") -> str:
        """Record `pass`, `partial` or `fail`. A failure holds up dependent slices and the milestone."""
        return act_on(self._workspace, Slice, slice, verdicts.judge, verdict, notes)

    def reassess(self, slice: str, summary: str = "") -> str:
        """Record that the roadmap was reviewed after this slice."""
        return act_on(self._workspace, Slice, slice, verdicts.reassess, summary)
