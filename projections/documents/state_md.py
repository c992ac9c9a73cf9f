"""STATE.md. GSD's own tools parse it, so its labels are theirs, and Progress counts all that is closed."""

from gsd_journal.domain.core.items import QUICK, REQUIREMENT_STATUSES, Decision, Milestone, Requirement, Task, Unit
from gsd_journal.domain.core.state import State
from gsd_journal.domain.plan.schedule import Policy
from gsd_journal.domain.plan.standing import focus, next_action, progress
from gsd_journal.projections.markdown.markup import bullets, inline, page, section

_GLYPHS = {"complete": "✅", "parked": "⏸️", "pending": "⬜", "active": "⬜"}
_QUICK = {"pending": "open", "blocked": "blocked", "parked": "in the inbox", "complete": "done", "skipped": "skipped"}


def render(state: State, policy: Policy) -> str:
    now = focus(state)
    requirements = state.tally(Requirement)
    counts = (f"{requirements.get(status, 0)} {status.replace('-', ' ')}" for status in REQUIREMENT_STATUSES)
    levels = progress(state).items()
    done = (f"{count['done']}/{count['total']} {level}" for level, count in levels)
    skipped = (f"{count['skipped']}/{count['total']} {level}" for level, count in levels if count["skipped"])
    milestones = [line for line in state.lines(Milestone) if line.status != "skipped"]
    facts = {"Active Milestone": _name(now.milestone)}
    if now.phase == "complete":
        facts = {"Last Completed Milestone": f"{milestones[-1].label}: {inline(milestones[-1].title)}"}
    facts |= {"Active Slice": _name(now.slice), "Active Task": _name(now.task), "Phase": now.phase}
    facts |= {"Progress": " · ".join(done), "Of Which Skipped": " · ".join(skipped)}
    facts["Requirements Status"] = " · ".join(counts) if requirements else ""
    quick = state.tally(Task, QUICK)
    facts["Quick Tasks"] = " · ".join(f"{quick[status]} {word}" for status, word in _QUICK.items() if status in quick)
    active = now.milestone and now.milestone.uid
    registry = (
        f"{'🔄' if line.uid == active else _GLYPHS[line.status]} **{line.label}:** {inline(line.title)}"
        for line in milestones
    )
    decisions = (f"{line.label}: {inline(line.title)}" for line in state.lines(Decision, last=5))
    return page(
        "# GSD State",
        "\n".join(f"**{label}:** {value}" for label, value in facts.items() if value),
        section("Milestone Registry", bullets(registry)),
        section("Recent Decisions", bullets(decisions)),
        section("Blockers", bullets(inline(str(each)) for each in now.blockers)),
        section("Next Action", inline(next_action(state, policy, now))),
    )


def _name(unit: Unit | None) -> str:
    return f"{unit.label}: {inline(unit.title)}" if unit else "None"
