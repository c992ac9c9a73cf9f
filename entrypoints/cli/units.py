"""The flags and subcommands that milestones, slices and tasks share."""

from collections.abc import Callable
from typing import Any

import click

from gsd_journal.domain.core.items import CLOSED, OPEN, UnitKind
from gsd_journal.engine.plan.units import Units
from gsd_journal.entrypoints.cli import items
from gsd_journal.entrypoints.cli.app import App, Callback, choice, stack, subcommand, text_option
from gsd_journal.entrypoints.verbs import VERBS, UnitVerb


def _names(*flags: str, help: str) -> Callable[[Callback], Callback]:
    def split(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name.strip() for value in values for name in value.split(","))

    return click.option(*flags, multiple=True, metavar="UNIT", callback=split, help=help)


depends_on = _names("--depends-on", help="A unit that must be closed first. Repeatable.")
adding = stack(click.option("--id", help="Its id, instead of the next free one."), depends_on)
editing = stack(
    text_option("--title", help="A new title."),
    depends_on,
    _names("--remove-depends-on", help="A dependency to drop. Repeatable."),
)
reason = text_option("--reason", default="", help="Why.")
summary = text_option("--summary", default="", help="What was done. Its first line is the headline.")


def add_shared(parent: click.Group, kind: UnitKind, example: str, *filters: Callable[[Callback], Callback]) -> None:
    """`filters` are further options of `list`."""

    def units(app: App) -> Units[Any]:
        found: Units[Any] = getattr(app.project, f"{kind}s")
        return found

    @subcommand("list", f"gsd {kind} list --status pending", of=parent)
    @click.argument("within", required=False)
    @click.option("--status", type=choice("open", *OPEN, *CLOSED), help="Only those in this status.")
    @stack(*filters)
    def list_(app: App, within: str | None, **wanted: Any) -> None:
        """List them in order: all, or those WITHIN one unit."""
        found = units(app).list(within, **wanted)
        app.emit(found, items.rows(found) or [f"No {kind}s."])

    @subcommand("remove", f'gsd {kind} remove {example} --reason "Added by mistake"', of=parent)
    @click.argument("unit")
    @reason
    def remove(app: App, unit: str, reason: str) -> None:
        """Take one out of the plan, with all that is in it. Its history stays, and gsd undo brings it back."""
        app.done(units(app).remove(unit, reason=reason), "is removed.")

    items.add_show(parent, kind, example)

    @subcommand("reopen", f'gsd {kind} reopen {example} --reason "A bug came back"', of=parent)
    @click.argument("unit")
    @reason
    @click.option("--cascade", is_flag=True, hidden=kind == "task", help="Reopen all that is in it, too.")
    def reopen(app: App, unit: str, reason: str, cascade: bool) -> None:
        """Open a complete or skipped unit again."""
        app.done(units(app).reopen(unit, reason=reason, cascade=cascade), "is open again.")

    for verb in VERBS:
        if verb.kind == kind:
            _add_verb(parent, verb, example)


def _add_verb(parent: click.Group, verb: UnitVerb, unit: str) -> None:
    def run(app: App, unit: str, reason: str = "") -> None:
        app.done(verb.run(app.project, unit, reason), verb.told)

    run.__doc__ = verb.help
    example = f"gsd {verb.kind} {verb.name} {unit}" + (verb.example_reason and f' --reason "{verb.example_reason}"')
    subcommand(verb.name, example, of=parent)(click.argument("unit")(reason(run) if verb.example_reason else run))
