"""Asking a person, and their answer. A question holds back what would be handed out, and refuses no command."""

from collections.abc import Sequence

from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import AlreadyDone, ChangedMeanwhile, Invalid, Run, TooLarge, WrongState
from gsd_journal.domain.core.event import Context, Deciding, Event
from gsd_journal.domain.core.items import UNITS, Answer, Claimable
from gsd_journal.domain.core.state import address_or_project, lineage
from gsd_journal.domain.core.values import Text
from gsd_journal.domain.plan.readiness import require_open


class Asked(Event):
    verb = "asked"
    kinds = (*UNITS, "project")
    since = 2
    question: Text

    def evolve(self, item: Claimable, record: Envelope) -> None:
        item.question = "\n\n".join(filter(None, (item.question, self.question)))


class Answered(Event):
    """It repeats the question, since another clone may have added to that meanwhile."""

    verb = "answered"
    kinds = (*UNITS, "project")
    since = 2
    question: Text
    answer: Text

    def evolve(self, item: Claimable, record: Envelope) -> None:
        item.question = item.question.replace(self.question, "", 1).strip()
        item.answers = [*item.answers, Answer(question=self.question, answer=self.answer, by=record.actor)]


def ask(context: Context, unit: Claimable, question: str) -> Deciding[None]:
    """A finished task or slice may still be asked about, which holds what follows from it."""
    question = _said(question, "question")
    require_open(context.state, _milestone_of(context, unit))
    if len(f"{unit.question}\n\n{question}".encode(errors="replace")) > limits.TEXT:
        raise TooLarge(f"A unit's open questions may hold at most {limits.spell(limits.TEXT)}. Ask less.")
    if f"\n\n{question}\n\n" not in f"\n\n{unit.question}\n\n":
        yield Asked(question=question).on(unit)


def answer(context: Context, unit: Claimable, text: str, seen: str | None = None) -> Deciding[None]:
    if not unit.question:
        nothing = f"Nothing is asked about {address_or_project(context.state, unit)}. To see what is, run: "
        raise (AlreadyDone if unit.answers else WrongState)(nothing, Run("gsd status"))
    if seen not in (None, unit.question):
        changed = f"The question about {address_or_project(context.state, unit)} changed meanwhile"
        raise ChangedMeanwhile(f"{changed}, so nothing was saved.", {"question": unit.question})
    yield Answered(question=unit.question, answer=_said(text, "answer")).on(unit)


def _milestone_of(context: Context, unit: Claimable) -> Sequence[object]:
    return [top for top in lineage(context.state, unit)[:1] if top.kind == "milestone"]


def _said(text: str, what: str) -> str:
    if not text.strip():
        raise Invalid(f"The {what} is empty. Put it in words.")
    return text.strip()
