"""A migrated document as it reads now: as it came, with changes spliced in, or under a newer outcome."""

from gsd_journal.domain.core.items import Document, Unit
from gsd_journal.domain.core.state import State
from gsd_journal.projections.documents import summary
from gsd_journal.projections.documents.roadmap import title_line
from gsd_journal.projections.markdown.markup import normalise
from gsd_journal.projections.migrated.snapshot import OUTCOMES, facts, marks, unpacked


def current_text(state: State, held: Document) -> str:
    owner = state.get(held.parent) if held.parent else None
    was, lines = unpacked(held)
    shown = facts(state, owner, held.label, lines)
    if not shown or not was or [(uid, marks(each)) for uid, each in shown.items()] == list(was.items()):
        return held.text
    if isinstance(owner, Unit) and held.label in OUTCOMES:
        return _superseded(state, owner, held)
    from gsd_journal.projections.migrated.splicing import splice  # loads the markdown parser

    return splice(state, held, shown)


def _superseded(state: State, unit: Unit, held: Document) -> str:
    """An outcome is not edited: the new one is written above it."""
    reopened = f"---\nstatus: reopened\n---\n\n{title_line(unit)}\n\nThis {unit.kind} was reopened.\n"
    new = summary.render(state, unit, held.label) or reopened
    earlier = normalise(held.text)
    text = f"{new}\n## Earlier {held.label.title()}\n\n{earlier}" if earlier.strip() else new
    return text.replace("\n", "\r\n") if "\r\n" in held.text else text
