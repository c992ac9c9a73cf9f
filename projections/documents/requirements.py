"""REQUIREMENTS.md."""

from operator import itemgetter

from gsd_journal.domain.core.items import Requirement
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import State, mention
from gsd_journal.projections.documents import comments
from gsd_journal.projections.markdown.markup import bullets, inline, page, section, table

SECTIONS = {"active": "Active", "validated": "Validated", "deferred": "Deferred", "out-of-scope": "Out of Scope"}
FIELDS = {field.name: field.label for field in Requirement.declared}
TRACEABILITY = ("ID", "Class", "Status", "Primary owner", "Supporting", "Proof")
_TRACED = itemgetter("category", "status", "owner", "supporting", "validation")


def render(state: State) -> str:
    requirements = register(state, Requirement)
    if not requirements:
        return page("# Requirements", "None yet. To record one, run `gsd requirement add`.")
    grouped = (
        section(heading, "\n\n".join(entry(state, each) for each in requirements if each.status == status))
        for status, heading in SECTIONS.items()
    )
    rows = ((each.label, *_TRACED(values(state, each))) for each in requirements)
    return page("# Requirements", *grouped, section("Traceability", table(TRACEABILITY, rows)))


def values(state: State, requirement: Requirement) -> dict[str, str]:
    fields = {name: getattr(requirement, name) for name in FIELDS}
    return fields | {"owner": mention(state, requirement.owner, requirement.unit)}


def entry(state: State, requirement: Requirement) -> str:
    shown = {FIELDS[name]: value for name, value in values(state, requirement).items()} | requirement.details
    lines = (f"{inline(label)}: {inline(value)}" for label, value in shown.items() if value)
    facts = bullets([*lines, *comments.as_lines(requirement)])
    return f"### {requirement.label} — {inline(requirement.title)}\n\n{facts}"
