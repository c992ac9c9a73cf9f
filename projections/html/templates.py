"""Templates, and the filters that they share. Autoescaping keeps everybody's text as text."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

from gsd_journal.projections.html import prose, unit_graph

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def environment(package: str, **filters: Callable[..., Any]) -> Environment:
    """For the templates in a package, which may use those in this one."""
    loader = FunctionLoader(partial(source, package))
    made = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    made.filters.update(filters, line=prose.line, blocks=prose.blocks, graph=unit_graph.of)
    made.filters.update(instant=instant, day=day, duration=_duration, dollars=_dollars)
    return made


def source(package: str, name: str) -> str:
    own = files(package).joinpath(name)
    return (own if own.is_file() else files("gsd_journal.projections.html").joinpath(name)).read_text(encoding="utf-8")


def style(package: str, name: str) -> str:
    """The shared look, and then a package's own style sheet."""
    return source(package, "look.css") + source(package, name)


def harmless(text: str) -> str:
    """With each character spelt out that cannot be seen, or that would turn the text around it."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def instant(text: object) -> datetime | None:
    """A recorded time. It may have come from another clone, or from a document."""
    try:
        return datetime.fromisoformat(str(text)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def day(time: datetime) -> str:
    return f"{time.day} {time:%b %Y}"


def _duration(seconds: float) -> str:
    for size, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def _dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"
