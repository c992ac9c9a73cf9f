"""DECISIONS.md."""

from gsd_journal.domain.core.items import Decision
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import State, lineage, mention
from gsd_journal.projections.documents import comments
from gsd_journal.projections.markdown.markup import page, table

COLUMNS = ("#", "When", "Scope", "Decision", "Choice", "Rationale", "Revisable?", "Made By")
FIELDS = ("label", "when", "scope", "title", "choice", "rationale", "revisable", "made_by")
"""What each column holds."""


def render(state: State) -> str:
    decisions = register(state, Decision)
    rows = [cells(state, decision).values() for decision in decisions]
    notes = (paragraph for decision in decisions for paragraph in comments.as_paragraphs(decision, decision.label))
    body = table(COLUMNS, rows) if rows else "None yet. To record one, run `gsd decision add`."
    return page("# Decisions Register", body, *notes)


def cells(state: State, decision: Decision) -> dict[str, str]:
    unit = state.get(decision.unit) if decision.unit else None
    older = state.get(decision.supersedes) if decision.supersedes else None
    constraint = f"Constraint: {decision.constraint}" if decision.constraint else ""
    return {name: getattr(decision, name) for name in FIELDS} | {
        "when": mention(state, decision.when, decision.unit) or (lineage(state, unit)[0].label if unit else ""),
        "scope": mention(state, decision.scope, decision.unit),
        "title": decision.title + (f" (amends {older.label})" if older else ""),
        "rationale": "\n".join(filter(None, (decision.rationale, constraint))),
    }
