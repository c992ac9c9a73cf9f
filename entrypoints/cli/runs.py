"""How `auto` and `run` tell what they are doing, and how it ended."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from gsd_journal.domain.core.errors import NeedsAttention, WrongState
from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import App

if TYPE_CHECKING:
    from gsd_journal.engine.runs.api import RunResult
    from gsd_journal.engine.runs.runner import RunStep

_AS_STATUS = {"running": "active", "passed": "complete", "interrupted": "parked"}


def mark(outcome: str) -> str:
    return terminal.glyph(_AS_STATUS.get(outcome, "blocked"))


def dollars(cost: float) -> str:
    return f"${cost:.2f}"


def narrator(app: App) -> Callable[["RunStep"], None]:
    def tell(step: "RunStep") -> None:
        spent = dollars(step["cost"]) if step["cost"] else f"{step['tokens']:,} tokens"
        cost = terminal.paint(f"  {spent}", "dim") if step["cost"] or step["tokens"] else ""
        reason = f": {terminal.one_line(step['reason'], 300)}" if step["reason"] else ""
        line = f"{mark(step['outcome'])} {step['id']}  {step['kind']}{reason}{cost}"
        terminal.show(line, stream=sys.stderr if app.as_json else None)

    return tell


@contextmanager
def interruptible(*words: str | None) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        again = " ".join(filter(None, ("gsd", *words)))
        terminal.show("", f"The run was interrupted. To carry on, run: {again}", stream=sys.stderr)
        raise click.Abort from None


def conclude(app: App, run: "RunResult") -> None:
    passed = sum(step["outcome"] == "passed" for step in run.steps)
    cost = f", for {dollars(run.cost)}" if run.cost else ""
    text = [f"{passed} step{'s' * (passed != 1)} done{cost}."] if run.steps else []
    app.emit(run._asdict(), text or ([] if run.blockers else ["There is nothing to do. See: gsd status"]))
    if run.blockers:
        raise (NeedsAttention if run.needs_attention else WrongState)("\n".join(run.blockers))
