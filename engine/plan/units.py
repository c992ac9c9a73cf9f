"""The use cases that milestones, slices and tasks share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, TypedDict, TypeVar

from gsd_journal.domain.core.errors import one_of
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import CLOSED, OPEN, Evidence, Milestone, Unit
from gsd_journal.domain.core.state import LEVELS, State, children, find, shown_status
from gsd_journal.domain.plan import completion, editing
from gsd_journal.engine.core import as_json
from gsd_journal.engine.core.item_commands import act_on, create, titled
from gsd_journal.engine.core.workspace import Subject, now

U = TypeVar("U", bound=Unit)
Names = Sequence[str]


class UnitFields(TypedDict, total=False):
    """The keywords of `add` and `edit`, for type checkers. Each is declared on its item."""

    details: Mapping[str, str] | None


class CompletionFields(TypedDict, total=False):
    """What can be said of finished work, beyond its summary."""

    outcome: dict[str, str]
    """Sections of the summary document, by heading."""
    key_files: list[str]
    key_decisions: list[str]
    evidence: list[Evidence]


class Units(Subject, Generic[U]):
    kind: type[U]

    def list(self, within: str | None = None, *, status: str | None = None) -> Sequence[as_json.Json]:
        """Every unit of this kind in order, or those under one unit, or those in one status."""
        wanted = None if status is None else one_of(status, (*OPEN, *CLOSED), "status")
        with self._workspace.reading() as state:
            time = now()
            tops = [find(state, Unit, within)] if within else state.each(Milestone)
            found = (unit for top in tops for unit in self._under(state, top))
            matching = (unit for unit in found if wanted in (None, shown_status(state, unit, time)))
            return [as_json.listed(state, unit, time) for unit in matching]

    def reopen(self, unit: str, *, reason: str = "", cascade: bool = False) -> str:
        """Open a closed unit again, and give its address. With `cascade`, all that is in it is opened too."""
        return act_on(self._workspace, self.kind, unit, completion.reopen, reason, cascade)

    def _under(self, state: State, unit: Unit) -> Iterator[Unit]:
        if isinstance(unit, self.kind):
            yield unit
        else:
            for child in children(state, unit):
                yield from self._under(state, child)

    def _add(
        self, parent: str | None, title: str, fields: UnitFields, label: str | None, depends_on: Names, suffix: str = ""
    ) -> str:
        values = titled(self.kind, title, fields)

        def decide(context: Context) -> Deciding[str]:
            above = None if parent is None else find(context.state, LEVELS[LEVELS.index(self.kind) - 1], parent)
            return editing.add(context, self.kind, above, values, label, depends_on, suffix)

        return create(self._workspace, decide)

    def _edit(self, unit: str, title: str | None, fields: UnitFields, added: Names, removed: Names) -> str:
        return act_on(self._workspace, self.kind, unit, editing.edit, titled(self.kind, title, fields), added, removed)
