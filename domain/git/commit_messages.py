"""The messages of the commits that gsd makes, in GSD's conventions. A title can never add a line or a trailer."""

import re
from collections.abc import Iterable

from gsd_journal.domain.core.items import Milestone, Slice, Task, Unit
from gsd_journal.domain.core.state import State, address, lineage

PLANNING = "chore: update planning files\n\nGSD-Planning: .gsd"
HOOK_FIXES = "style: apply the changes of the pre-commit hook"
_TYPES = {
    "fix": "fix fixes fixed bug patch hotfix repair correct",
    "refactor": "refactor restructure reorganize",
    "docs": "doc docs documentation readme changelog",
    "test": "test tests spec coverage",
    "perf": "perf performance optimize speed cache",
    "chore": "chore cleanup deps bump config ci archive remove delete",
}
_SUBJECT, _KEY_FILES = 72, 8


def closeout(milestone: Milestone) -> str:
    return f"chore: complete-milestone {milestone.label}\n\nGSD-Unit: {milestone.label}"


def task(state: State, done: Task) -> str:
    headline = done.summary.strip().partition("\n")[0] or done.title
    context = (f"{unit.kind.title()}: {unit.label} - {unit.title}" for unit in lineage(state, done))
    return _paragraphs(
        _line(f"{_type_of(f'{done.title} {headline}')}: {headline}", _SUBJECT),
        _bullets("", done.key_files[:_KEY_FILES]),
        _bullets("GSD context:\n", context),
        f"GSD-Task: {address(state, done)}",
    )


def merge(state: State, merged: Unit | None, name: str, branch: str) -> str:
    if not isinstance(merged, Milestone):
        return f"{_type_of(name)}: merge worktree {_line(name)}\n\nGSD-Worktree: {_line(name)}"
    slices = list(state.each(Slice, merged.uid))
    tasks = ((above, each) for above in slices for each in state.each(Task, above.uid, status=("complete",)))
    named = _line(f"{merged.label} - {merged.title}")
    return _paragraphs(
        _line(f"feat: {merged.title}", _SUBJECT),
        _bullets("Completed slices:\n", (f"{one.label}: {one.title}" for one in slices if one.status == "complete")),
        _bullets("Completed tasks:\n", (f"{above.label}/{each.label}: {each.title}" for above, each in tasks)),
        f"Milestone: {named}\nGSD-Milestone: {merged.label}\nBranch: {branch}",
    )


def leftovers(name: str) -> str:
    return f"chore: commit what was left in {_line(name)}"


def _type_of(text: str) -> str:
    words = set(re.findall(r"[a-z]+", text.lower()))
    return next((name for name, hints in _TYPES.items() if words.intersection(hints.split())), "feat")


def _line(text: str, most: int = 200) -> str:
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text[: 10 * most]).split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def _bullets(heading: str, entries: Iterable[str]) -> str:
    lines = "\n".join(f"- {_line(entry)}" for entry in entries)
    return heading + lines if lines else ""


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
