"""A milestone's ROADMAP and CONTEXT, and the project's list of milestones."""

from collections.abc import Callable

from gsd_journal.domain.core.items import CLOSED, Milestone, Slice, Unit
from gsd_journal.domain.core.state import State, relative_address, units
from gsd_journal.projections.documents import comments
from gsd_journal.projections.markdown import markup
from gsd_journal.projections.markdown.markup import bullets, code, inline, labelled, page, section, spell_block

_SET_ASIDE = {"parked": " (parked)", "skipped": " (discarded)"}


def title_line(unit: Unit, suffix: str = "") -> str:
    return f"# {unit.label}: {inline(unit.title)}{suffix}"


def checkbox(status: str) -> str:
    return "[x]" if status in CLOSED else "[ ]"


def dependencies(state: State, unit: Unit) -> list[str]:
    return [relative_address(state, other, unit) for other in units(state, unit.depends_on)]


def standing(unit: Unit, spell: Callable[[str], str] = inline) -> str:
    """Its status and the reason for it, where a checkbox cannot say that."""
    if unit.status in ("pending", "active") or (unit.status == "complete" and not isinstance(unit, Milestone)):
        return ""
    word = "Discarded" if isinstance(unit, Milestone) and unit.status == "skipped" else unit.status.title()
    return f"{word}: {spell(unit.reason)}" if unit.reason else word


def other_sections(unit: Unit, *placed: str) -> list[str]:
    """In a unit's own document, a section for each declared field but those that have a place already."""
    values = ((each, getattr(unit, each.name)) for each in unit.declared if not (each.tag or each.name in placed))
    return [section(field.heading, spell_block(field.name, value)) for field, value in values if value]


def roadmap(state: State, milestone: Milestone) -> str:
    details = dict(milestone.details)
    boundaries = {name: details.pop(name) for name in ("Boundary Map",) if name in details}
    return page(
        title_line(milestone),
        labelled("Vision", milestone.vision),
        f"**Status:** {status}" if (status := standing(milestone)) else "",
        labelled("Depends on", ", ".join(dependencies(state, milestone))),
        *comments.as_paragraphs(milestone),
        section("Success Criteria", bullets(map(inline, milestone.criteria))),
        section("Slices", "\n\n".join(slice_entry(state, slice_) for slice_ in state.each(Slice, milestone.uid))),
        *other_sections(milestone, "vision", "criteria"),
        *markup.sections(details | boundaries),
    )


def slice_entry(state: State, slice_: Slice) -> str:
    tags = [code(f"risk:{slice_.risk or 'medium'}"), code(f"depends:[{','.join(dependencies(state, slice_))}]")]
    lines = [f"- {checkbox(slice_.status)} **{slice_.label}: {inline(slice_.title)}** {' '.join(tags)}"]
    if slice_.demo:
        lines.append(f"  > After this: {inline(slice_.demo)}")
    if slice_.status == "skipped":
        lines.append(f"  - {standing(slice_)}")
    return "\n".join(lines)


def context(state: State, milestone: Milestone, saved: str | None) -> str:
    """CONTEXT is where GSD looks for a milestone's dependencies, so they head whatever was saved."""
    head = markup.frontmatter({"depends_on": dependencies(state, milestone)})
    if saved is not None:
        return f"{head}\n\n{saved}" if head and not saved.startswith("---") else saved
    hint = f"To add the background that planners need, run `gsd doc save context {milestone.label} --file FILE`."
    return page(head, title_line(milestone), labelled("Vision", milestone.vision), hint)


def project(state: State, saved: str | None) -> str:
    if saved and "## milestone sequence" in saved.lower():
        return saved
    rows = state.lines(Milestone)
    entries = [f"{checkbox(m.status)} {m.label}: {inline(m.title)}{_SET_ASIDE.get(m.status, '')}" for m in rows]
    if saved and not entries:
        return saved
    hint = "" if saved else "To describe the project here, run `gsd doc save project --file FILE`."
    return page((saved or "# Project").rstrip("\n"), hint, section("Milestone Sequence", bullets(entries)))
