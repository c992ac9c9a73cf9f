"""`project.ask` and `project.answer`."""

from collections.abc import Callable
from functools import partial

from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Claimable
from gsd_journal.domain.core.state import address_or_project, find_claimable
from gsd_journal.domain.plan import questions
from gsd_journal.engine.core.workspace import Workspace


def ask(workspace: Workspace, unit: str, question: str) -> str:
    return _say(workspace, questions.ask, unit, question)


def answer(workspace: Workspace, unit: str, text: str, seen: str | None) -> str:
    return _say(workspace, partial(questions.answer, seen=seen), unit, text)


def _say(workspace: Workspace, say: Callable[[Context, Claimable, str], Deciding[None]], name: str, text: str) -> str:
    def decide(context: Context) -> Deciding[str]:
        unit = find_claimable(context.state, name)
        yield from say(context, unit, text)
        return address_or_project(context.state, unit)

    return workspace.execute(decide)
