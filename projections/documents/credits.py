"""What gsd adds to a summary: a task's author, files and check, and a milestone's decisions and requirements.

It is recorded with the completion, as a section, so it says how things stood then and release 1.0 writes it too.
"""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from gsd_journal.domain.core.items import Decision, Milestone, Requirement, Task, Unit
from gsd_journal.domain.core.state import State, filed_under, successor
from gsd_journal.projections.markdown.markup import bullets, code, inline

_MOST_LINES, _MOST_FILES, _LONGEST = 300, 50, 300


def compose(state: State, actor: str, unit: Unit, report: Mapping[str, Any]) -> str:
    if not isinstance(unit, Task | Milestone):
        return ""
    lines = _of_task(unit, report) if isinstance(unit, Task) else _of_milestone(state, unit)
    shown = [f"Done by {inline(_clipped(actor))}", *islice(lines, _MOST_LINES)]
    return bullets([*shown, *([f"and {rest:,} more"] if (rest := sum(1 for _ in lines)) else [])])


def _of_task(task: Task, report: Mapping[str, Any]) -> Iterator[str]:
    """The files that it reports and the checks that gsd ran have their own sections."""
    if (planned := [*task.files, *task.outputs]) and not report.get("key_files"):
        more = f", and {len(planned) - _MOST_FILES:,} more" if planned[_MOST_FILES:] else ""
        yield f"Planned to change {', '.join(code(_clipped(path)) for path in planned[:_MOST_FILES])}{more}"
    if task.verify and not report.get("checks"):
        yield f"Its check, which gsd did not run, is {code(_clipped(task.verify))}"


def _of_milestone(state: State, milestone: Milestone) -> Iterator[str]:
    for decision in filed_under(state, Decision, milestone):
        newer = successor(state, decision)
        words = " — ".join(_clipped(text) for text in (decision.title, decision.choice) if text)
        yield f"Decision {decision.label}{f', superseded by {newer.label}' if newer else ''}: {inline(words)}"
    for requirement in filed_under(state, Requirement, milestone):
        yield f"Requirement {requirement.label}, {requirement.status}: {inline(_clipped(requirement.title))}"


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
