"""DECISIONS.md."""

from collections.abc import Iterator

from gsd_journal.domain.core.items import Decision
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import State, lineage, mention
from gsd_journal.projections.markdown.markup import page, table

COLUMNS = ("#", "When", "Scope", "Decision", "Choice", "Rationale", "Revisable?", "Made By")


def render(state: State) -> str:
    rows = [list(cells(state, decision)) for decision in register(state, Decision)]
    return page(
        "# Decisions Register", table(COLUMNS, rows) if rows else "None yet. To record one, run `gsd decision add`."
    )


def cells(state: State, decision: Decision) -> Iterator[str]:
    unit = state.get(decision.unit) if decision.unit else None
    older = state.get(decision.supersedes) if decision.supersedes else None
    constraint = f"Constraint: {decision.constraint}" if decision.constraint else ""
    yield decision.label
    yield mention(state, decision.when, decision.unit) or (lineage(state, unit)[0].label if unit else "")
    yield mention(state, decision.scope, decision.unit)
    yield decision.title + (f" (amends {older.label})" if older else "")
    yield decision.choice
    yield "\n".join(filter(None, (decision.rationale, constraint)))
    yield decision.revisable
    yield decision.made_by
