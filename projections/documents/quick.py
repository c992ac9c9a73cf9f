"""QUICK.md, the one document of all quick tasks."""

from collections.abc import Iterator

from gsd_journal.domain.core.items import Task
from gsd_journal.domain.core.state import State, address
from gsd_journal.projections.documents.comments import moment
from gsd_journal.projections.documents.plan import task_entry
from gsd_journal.projections.markdown.markup import code, inline, page, section

ROLE, INBOX = "QUICK", "Inbox"
SECTIONS = {"Open": ("pending", "blocked"), INBOX: ("parked",), "Closed": ("complete", "skipped")}


def render(state: State) -> str | None:
    entries = state.quick_entries(lambda task: _entry(state, task))
    lists = {
        heading: "\n".join(text for status, text in entries if status in statuses)
        for heading, statuses in SECTIONS.items()
    }
    return page("# Quick Tasks", *(section(heading, body) for heading, body in lists.items())) if entries else None


def _entry(state: State, task: Task) -> str:
    origin = state.remembered(task.origin) if task.origin else None
    lines = [f"Captured during {address(state, origin)}"] if origin else []
    lines += _outcome(task) if task.status == "complete" else ()
    return "\n".join([task_entry(state, task), *(f"  - {line}" for line in lines)])


def _outcome(task: Task) -> Iterator[str]:
    """All that another task has in a summary of its own."""
    when = f" on {moment(task.completed)}" if task.completed else ""
    yield f"Finished{when}" + (f": {inline(task.summary.strip())}" if task.summary.strip() else "")
    yield from (line.removeprefix("- ").replace("<", "&lt;") for line in task.credits.split("\n") if line.strip())
    if task.key_files:
        yield f"Changed {', '.join(map(code, task.key_files))}"
    for run in task.evidence:
        who = "gsd ran" if run.get("checked") else "Its author says that they ran"
        yield f"{who} {code(run['command'])}, which exited with {run['exit_code']}"
    said = {**task.outcome, "Decided": "; ".join(task.key_decisions), "Not checked by gsd": task.unchecked}
    yield from (f"{inline(heading)} — {inline(text)}" for heading, text in said.items() if text)
