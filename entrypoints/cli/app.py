"""What every command is built from: the project, `--json`, consent, and flags that take text."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import click

from gsd_journal.adapters.disk import files
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import NeedsConsent
from gsd_journal.domain.core.fields import Field
from gsd_journal.domain.core.items import Item
from gsd_journal.engine.project import Project, for_one_command
from gsd_journal.entrypoints.cli import terminal

Callback = Callable[..., None]


class App:
    as_json = answered = False

    @cached_property
    def project(self) -> Project:
        project = for_one_command(Project(on_notice=terminal.warn, on_progress=terminal.progress))
        click.get_current_context().call_on_close(project.close)
        return project

    def emit(self, value: object, text: str | Iterable[str] = ()) -> None:
        """Print the value for a program, or the lines for a person. Either may be an iterator, read only if needed."""
        self.answered = True
        if self.as_json:
            whole = sys.stdout.isatty()
            sys.stdout.writelines([json.dumps(value, indent=2, default=list)] if whole else _pieces(value))
            print(flush=True)
        else:
            lines = iter([text] if isinstance(text, str) else text)
            while some := list(islice(lines, 1000)):
                terminal.show(*some)

    def done(self, id: str, what: str) -> None:
        self.emit({"id": id}, f"{terminal.paint(id, 'bold')} {what}")

    @property
    def can_ask(self) -> bool:
        return sys.stdin.isatty() and sys.stderr.isatty()

    def confirm(self, question: str, yes: bool) -> None:
        if yes:
            return
        if not self.can_ask:
            raise NeedsConsent(
                "Nothing was changed: this needs your consent, and there is no terminal to ask on. Add --yes."
            )
        if not click.confirm(question, err=True):
            raise NeedsConsent("Nothing was changed.")


def _pieces(value: object, depth: int = 2) -> Iterator[str]:
    """JSON an entry at a time, so that a large project is never held as one text. It is ASCII, and so harmless."""
    if depth and isinstance(value, dict):
        yield "{"
        for index, (key, entry) in enumerate(value.items()):
            yield f"{', ' if index else ''}{json.dumps(key)}: "
            yield from _pieces(entry, depth - 1)
        yield "}"
    elif depth and isinstance(value, list | Iterator):
        yield "["
        yield from (f"{', ' if index else ''}{json.dumps(entry)}" for index, entry in enumerate(value))
        yield "]"
    else:
        yield json.dumps(value)


class Group(click.Group):
    other_words: dict[str, str] = {}
    """For a command, what other trackers call it."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not args[0].startswith("-") and self.get_command(ctx, args[0]) is None:
            from difflib import get_close_matches

            typed = args[0].lower()
            close = [f"gsd {ours}" for ours, words in self.other_words.items() if typed in words.split()]
            close = close or get_close_matches(typed, self.list_commands(ctx), n=3)
            ctx.fail(f"No such command {args[0]!r}." + (f" Did you mean {' or '.join(close)}?" if close else ""))
        return super().resolve_command(ctx, args)


def _examples(example: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in example.split("\n"))


def group(name: str, help: str, example: str) -> Group:
    return Group(name, help=help, epilog=_examples(example))


_json_option = click.option(
    "--json",
    is_flag=True,
    is_eager=True,  # reading another argument may already be refused
    expose_value=False,
    callback=lambda context, _, given: setattr(context.ensure_object(App), "as_json", given),
    help="Print one JSON value.",
)


def subcommand(name: str, example: str, of: click.Group | None = None) -> Callable[[Callback], click.Command]:
    """Make a command of a function that takes an `App` first. Its docstring is its help."""

    def build(function: Callback) -> click.Command:
        command = of.command if of else click.command
        return _json_option(command(name, epilog=_examples(example))(click.pass_obj(function)))

    return build


def read_input(name: str, limit: int) -> str:
    """The text of a file, or of stdin for `-`."""
    if name != "-":
        return files.read_text(Path(name), limit)
    meta = click.get_current_context().meta
    if meta.get("read stdin"):
        raise click.UsageError("Only one value can come from stdin.")
    meta["read stdin"] = True
    return files.read_stream(sys.stdin.buffer, "The text on stdin", limit)


class _Text(click.ParamType):  # type: ignore[type-arg]
    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return read_input("-", limits.TEXT).replace("\r\n", "\n").rstrip("\n") if value == "-" else value


class _Duration(click.ParamType):  # type: ignore[type-arg]
    name = "duration"

    def convert(self, value: str | timedelta, param: click.Parameter | None, ctx: click.Context | None) -> timedelta:
        if isinstance(value, timedelta):
            return value
        part = r"(\d{1,7}(?:\.\d+)?)\s*(s|m|h|d|\Z)[a-z]*\s*"
        if not re.fullmatch(f"(?:{part})+", value.strip().lower()):
            self.fail(f"{value!r} is not a duration such as 90s, 30m or 2h.", param, ctx)
        seconds = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
        return timedelta(seconds=sum(float(n) * seconds[unit] for n, unit in re.findall(part, value.strip().lower())))


TEXT, DURATION = _Text(), _Duration()
at_option = click.option(
    "--at", metavar="WHEN", help="As it stood at a log position, a date or time, or a git revision."
)


def choice(*values: str) -> "click.Choice[str]":
    return click.Choice(values, case_sensitive=False)


def text_option(*names: str, help: str, **options: Any) -> Callable[[Callback], Callback]:
    return click.option(*names, type=TEXT, help=help, **options)


def field_options(kind: type[Item]) -> Callable[[Callback], Callback]:
    """A flag for each field that this kind of item declares."""

    def option(field: Field) -> Callable[[Callback], Callback]:
        return click.option(
            f"--{field.flag}",
            field.name,
            type=choice(*field.choices) if field.choices else None if field.shape == "paths" else TEXT,
            multiple=field.many,
            metavar={"paths": "PATH", "command": "CMD", "names": "NAME"}.get(field.shape),
            help=f"{field.help} Repeatable." if field.many else field.help,
        )

    return stack(*map(option, kind.declared))


def stack(*decorators: Callable[[Callback], Callback]) -> Callable[[Callback], Callback]:
    """Several options as one decorator, for commands that share them."""

    def apply(function: Callback) -> Callback:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def given(arguments: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed. A repeatable flag given once and empty clears its list."""
    typed = {name: value for name, value in arguments.items() if value not in (None, ())}
    return {
        name: [each for each in value if each] if isinstance(value, tuple) else value for name, value in typed.items()
    }
