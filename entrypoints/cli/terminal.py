"""Printing. Everything is made harmless on its way out, so that no title can steer a terminal."""

import codecs
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
# Styles travel as marks that users' text cannot hold, and become escape codes only after that text is cleaned.
_MARK = f"\ue000{os.urandom(4).hex()}"
_MARKS = re.compile(rf"{_MARK}(\d+);")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
STATUS = {
    "complete": ("✓", "green"),
    "active": ("▸", "cyan"),
    "pending": ("·", "dim"),
    "blocked": ("!", "red"),
    "parked": ("‖", "yellow"),
    "skipped": ("–", "dim"),
}
PLAINER = "gsd-plainer"
"""The name of the error handler for a terminal whose encoding lacks a character."""
_STAND_INS = dict(zip("✓▸·‖–—█░→…", [*"x>.=--#.", "->", "..."], strict=True))
_BAR = 10
warned: set[str] = set()


def _plainer(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(char) or ascii(char)[1:-1] for char in lacking), error.end


codecs.register_error(PLAINER, _plainer)


def paint(text: str, style: str) -> str:
    return f"{_MARK}{_STYLES[style]};{text}{_MARK}0;"


def one_line(text: str, most: int = 200) -> str:
    """Users' text for a list or a table, where a line break could pass for another row."""
    line = text[: most + 1].replace("\n", "\\n").replace("\t", " ")
    return line if len(text) <= most else line[: most - 1] + "…"


def glyph(status: str) -> str:
    return paint(*STATUS.get(status, STATUS["pending"]))


def bar(done: int, total: int, *, skipped: int = 0) -> str:
    full, closed = (_BAR * count // total if total else 0 for count in (done, done + skipped))
    return paint("█" * full, "green") + paint("–" * (closed - full) + "░" * (_BAR - closed), "dim")


def share(done: int, total: int, what: str = "", *, skipped: int = 0) -> str:
    return f"{done:,}/{total:,}{what}" + (f" ({skipped:,} skipped)" if skipped else "")


def table(rows: Iterable[Sequence[str]]) -> list[str]:
    """Rows with their columns lined up. Put the column of users' text last: its width is not measured."""
    rows = list(rows)
    widths = [max(len(_MARKS.sub("", cell)) for cell in column) for column in zip(*rows, strict=True)]
    pad = [
        [cell + " " * (width - len(_MARKS.sub("", cell))) for cell, width in zip(row, widths, strict=True)]
        for row in rows
    ]
    return ["  ".join(row).rstrip() for row in pad]


def harmless(text: str) -> str:
    """The text with each character that could steer a terminal spelt out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def finished(text: str, *, colour: bool) -> str:
    """Painted text as a terminal is given it."""
    return _MARKS.sub("\x1b[\\1m" if colour else "", harmless(text))


def show(*lines: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    stream.write(finished("".join(f"{line}\n" for line in lines), colour=colour))
    stream.flush()


def warn(message: str) -> None:
    warned.add(message)
    show(f"{paint('note:', 'yellow')} {message}", stream=sys.stderr)


def complain(message: str) -> None:
    show(f"{paint('error:', 'red')} {message}", stream=sys.stderr)


def progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        full = 30 * done // max(total, 1)
        sys.stderr.write(f"\r{'█' * full}{'░' * (30 - full)} {done:,}/{total:,}" if done < total else "\r\x1b[K")
        sys.stderr.flush()
