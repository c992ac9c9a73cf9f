"""Which cards a person is looking for."""

from collections.abc import Callable

from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.state import lookup
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.history.search import indexed, require_searchable
from gsd_journal.engine.plan.task_lists import TaskFilter
from gsd_journal.engine.plan.tasks import person
from gsd_journal.journal.views.search import TextIndex

Wanted = Callable[[Unit], bool] | None
"""Nothing, if all are."""


def matcher(workspace: Workspace, text: str, assignee: str, label: str, priority: str) -> Wanted:
    """The index is of the present, so at another moment the title is looked at too."""
    tests: list[Callable[[Unit], bool]] = []
    if text:
        require_searchable(text)
        with indexed(workspace, TextIndex) as index:
            found = index.matching(while_typing(text))
            found.update(item.uid for item in [lookup(index.views, text)] if item)
        words = text.casefold()
        tests.append(lambda unit: unit.uid in found or words in unit.title.casefold())
    if assignee or label or priority:
        tasks = TaskFilter(person(workspace, assignee) or None, [label] if label else [], priority or None, False)
        tests.append(lambda unit: isinstance(unit, Task) and any(tasks.apply([unit])))
    return (lambda unit: all(test(unit) for test in tests)) if tests else None


def while_typing(text: str) -> str:
    """A query whose last word may not be whole yet."""
    return f"{text}*" if text[-1:].isalnum() else text
