"""The use cases that milestones, slices and tasks share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Generic, TypedDict, TypeVar

from gsd_journal.domain.core.errors import ChangedMeanwhile, Invalid, one_of
from gsd_journal.domain.core.event import Context, Deciding, difference
from gsd_journal.domain.core.items import CLOSED, OPEN, Evidence, Milestone, Unit
from gsd_journal.domain.core.state import LEVELS, State, address, children, find, shown_status
from gsd_journal.domain.plan import editing, statuses
from gsd_journal.engine.core import as_json
from gsd_journal.engine.core.item_commands import act_on, create, titled
from gsd_journal.engine.core.workspace import Subject, now
from gsd_journal.engine.runs import liveness

U = TypeVar("U", bound=Unit)
Names = Sequence[str]
Seen = Mapping[str, object] | None
"""What an edit's author saw in the fields, as `show` gives them."""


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
        """Every unit of this kind in order, or those under one unit, or those in one status or `open`."""
        return self._list(within, status, lambda state, top, time: self._all(state, top))

    def remove(self, unit: str, *, reason: str = "") -> str:
        """Take it out of the plan with all that is in it, unless that holds finished work or something needs it."""
        from gsd_journal.domain.plan.reshaping import remove

        def decide(context: Context, found: U) -> Deciding[None]:
            yield from liveness.end_abandoned(self._workspace, context)
            yield from remove(context, found, reason)

        return act_on(self._workspace, self.kind, unit, decide)

    def reopen(self, unit: str, *, reason: str = "", cascade: bool = False) -> str:
        """Open a closed unit again, and give its address. With `cascade`, all that is in it is opened too."""
        return act_on(self._workspace, self.kind, unit, statuses.reopen, reason, cascade)

    def _list(
        self, within: str | None, status: str | None, choose: Callable[[State, Unit | None, str], Iterable[U]]
    ) -> Sequence[as_json.Json]:
        named = None if status is None else one_of(status, (*OPEN, *CLOSED, "open"), "status")
        wanted = OPEN if named == "open" else (named,)
        with self._workspace.reading() as state:
            found = choose(state, find(state, Unit, within) if within else None, time := now())
            matching = (unit for unit in found if named is None or shown_status(state, unit, time) in wanted)
            return [as_json.listed(state, unit, time) for unit in matching]

    def _all(self, state: State, within: Unit | None) -> Iterator[U]:
        return (unit for top in ([within] if within else state.each(Milestone)) for unit in self._under(state, top))

    def _under(self, state: State, unit: Unit) -> Iterator[U]:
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

    def _edit(self, unit: str, title: str | None, fields: UnitFields, added: Names, removed: Names, was: Seen) -> str:
        return act_on(self._workspace, self.kind, unit, edit, titled(self.kind, title, fields), added, removed, was)


def edit(
    context: Context, unit: Unit, values: Mapping[str, object], added: Names, removed: Names, was: Seen
) -> Deciding[None]:
    """Refuse to replace a field that no longer holds what the caller saw."""
    if was:
        shown = as_json.describe(context.state, unit)
        replaced = difference(unit, editing.tidied(context, type(unit), values)).get("to", ())
        if unseen := [name for name in replaced if name not in was]:
            raise Invalid(f"`was` lacks {unseen[0]}, which this edit replaces. Give it as `show` gave it.")
        if theirs := {name: shown[name] for name in replaced if shown[name] != was[name]}:
            what = f"The {' and '.join(theirs).replace('_', ' ')} of {address(context.state, unit)}"
            raise ChangedMeanwhile(f"{what} changed meanwhile, so nothing was saved.", theirs)
    yield from editing.edit(context, unit, values, added, removed)
