"""`project.impact`: the work that rests on a decision, a requirement or a Rule that has changed."""

from collections.abc import Sequence
from typing import TypedDict

from gsd_journal.domain.core.errors import AlreadyDone, Invalid, Run
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Item, ItemKind, Unit
from gsd_journal.domain.core.state import State, address, find, lineage, lookup
from gsd_journal.domain.core.values import several
from gsd_journal.domain.records.guidance import Guidance
from gsd_journal.domain.records.impact import Affected, Change, changed, look_at, with_predecessors
from gsd_journal.engine.core.impact_notice import search
from gsd_journal.engine.core.workspace import Subject, now
from gsd_journal.projections.log_lines import brief, contrast

ALL = "all"


class AffectedWork(TypedDict):
    id: str
    because: str
    """`tie` and `change` in one text."""
    kind: ItemKind
    title: str
    running: bool
    guidance: str
    """The id of the decision, requirement or Rule."""
    tie: str
    """Why the work is thought to rest on it."""
    change: str
    certain: bool
    """If not, nothing shows whether the work was done with the change at hand."""


class Impact(Subject):
    def list(self, id: str | None = None) -> Sequence[AffectedWork]:
        """Finished and running work, once for each piece of guidance that has changed under it.

        `id` keeps to one decision, requirement or Rule, or to the work in one unit.
        """
        with self._workspace.reading() as state:
            return [_entry(state, each) for each in self._found(state, id, now())]

    def mark(self, units: str | Sequence[str], id: str | None = None, *, reason: str = "") -> Sequence[AffectedWork]:
        """Record that what `list(id)` names in these units, or in `all`, has been looked at, and give that."""
        names = [name.strip() for name in several(units)]
        if not (names and all(names)):
            raise Invalid("Say which work you have looked at, as in: ", Run("gsd impact --looked-at M001/S01/T01"))

        def decide(context: Context) -> Deciding[Sequence[AffectedWork]]:
            state, found = context.state, self._found(context.state, id, context.now)
            chosen = {find(state, Unit, name).uid for name in names if name.lower() != ALL}
            if ALL not in map(str.lower, names):
                found = [each for each in found if _is_in(state, each, chosen)]
            if not found:
                listing = Run(f"gsd impact {id or ''}".strip())
                raise AlreadyDone("None of that work is waiting to be looked at. To see what is, run: ", listing)
            entries = [_entry(state, each) for each in found]
            yield from look_at(found, reason)
            return entries

        return self._workspace.execute(decide)

    def _found(self, state: State, id: str | None, time: str) -> Sequence[Affected]:
        item = None if id is None else _named(state, id)
        guidance = with_predecessors(state, item)[::-1] if isinstance(item, Guidance) else changed(state)
        under = search(self._workspace.journal, time).under
        found = [each for entry in guidance for each in under(entry)]
        return [each for each in found if _is_in(state, each, {item.uid})] if isinstance(item, Unit) else found


def _named(state: State, id: str) -> Item:
    removed = None if lookup(state, id) else lookup(state, id, gone=True)
    item = removed if isinstance(removed, Guidance) else find(state, Item, id)
    if not isinstance(item, Guidance | Unit):
        problem = (
            f"{item.label} is a {item.kind}, which binds no work. Name a decision, a requirement or a rule, or run: "
        )
        raise Invalid(problem, Run("gsd impact"))
    return item


def _is_in(state: State, found: Affected, uids: set[str]) -> bool:
    return any(above.uid in uids for above in lineage(state, found.unit))


def _entry(state: State, found: Affected) -> AffectedWork:
    unit, change = found.unit, _told(found.change)
    doubt = "" if found.certain else " Nothing shows whether its author had that change."
    return AffectedWork(
        id=address(state, unit),
        because=f"{found.ground.text}. {change}.{doubt}",
        kind=unit.kind,
        title=unit.title,
        running=not unit.closed,
        guidance=found.change.now.label,
        tie=found.ground.text,
        change=change,
        certain=found.certain,
    )


def _told(change: Change) -> str:
    label = change.now.label
    if change.successors:
        newer = " and ".join(f"{each.label} {_gist(each)}" for each in change.successors)
        return f"{label} {_gist(change.then)} was superseded by {newer}"
    if change.now.gone:
        return f"{label} {_gist(change.then)} was removed"
    edits = (("" if name == "title" else f"{name} ", *contrast(old, new)) for name, old, new in change.reworded)
    return f"{label} was changed: " + "; ".join(f"{name}“{brief(old)}” → “{brief(new)}”" for name, old, new in edits)


def _gist(item: Item) -> str:
    return f"“{brief(': '.join(filter(None, (item.title, getattr(item, 'choice', '')))))}”"
