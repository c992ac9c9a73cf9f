"""Changing single settings in PREFERENCES.md. Every other line stays as it is."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from yaml import MappingNode

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.preferences.forms import PAIR, Block, Headings, entries, form_of
from gsd_journal.adapters.preferences.keys import SettingKey
from gsd_journal.adapters.preferences.reader import read
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Invalid, Refusal

_JOURNAL = re.compile(r"^journal[ \t]*:.*\n(?:[ \t]+.*\n)*", re.MULTILINE | re.IGNORECASE)


def set_journal_url(path: Path, url: str | None, scratch: Path) -> None:
    text, line_end = _text_of(path)
    form = form_of(path, text)
    entry = f"journal:\n  url: {json.dumps(url)}\n" if url else ""
    if isinstance(form, Block):
        text = _with_block(text, form, _JOURNAL.sub("", form.text) + entry)
    else:
        text = _JOURNAL.sub("", text.removesuffix("\n") + "\n") + entry
    files.replace(path, text.replace("\n", line_end).encode(errors="replace"), scratch)


def with_settings(path: Path, settings: Mapping[SettingKey, Any]) -> bytes:
    """The file as it would be with these values. It is read back, since YAML has more shapes than can be foreseen."""
    text, line_end = _text_of(path)
    wanted = read(path, text).values | dict(settings)
    with suppress(Refusal):
        for key, value in settings.items():
            form, typed = form_of(path, text), json.dumps(value, ensure_ascii=False)
            if isinstance(form, Block):
                text = _with_block(text, form, _set_in_block(form, key, typed))
            else:
                text = _set_under_heading(form, key, typed)
        if read(path, text).values == wanted:
            return text.replace("\n", line_end).encode(errors="replace")
    lines = "".join(f"\n  {'.'.join(key)}: {json.dumps(value)}" for key, value in settings.items())
    raise Invalid(f"{path} is written in a way that gsd cannot add to. Set these in it, and run this again:{lines}")


def _text_of(path: Path) -> tuple[str, str]:
    """The text with `\\n` for its line ends, and the line end that it is to be saved with."""
    text = files.read_text(path, limits.DOCUMENT) if path.exists() else "---\n---\n"
    return text.replace("\r\n", "\n"), "\r\n" if "\r\n" in text else "\n"


def _with_block(text: str, block: Block, content: str) -> str:
    start = sum(len(line) + 1 for line in text.split("\n")[: block.first_line - 1])
    return text[:start] + content + text[start + len(block.text) :]


def _set_in_block(block: Block, key: SettingKey, typed: str) -> str:
    text, node = block.text, block.root
    if node is None:
        return f"{text}{_as_lines(key, typed, 0)}\n"
    while key and key[0] in entries(node):
        node, key = entries(node)[key[0]][1], key[1:]
    start, end, column = node.start_mark.index, node.end_mark.index, node.start_mark.column
    if not (key and isinstance(node, MappingNode)):
        return text[:start] + " " * (start == end) + _inline(key, typed) + text[end:]
    if text[start] == "{":
        return text[:start] + _inline(key, typed)[:-1] + ", " * bool(node.value) + text[start + 1 :]
    if node is block.root:
        return f"{text}{' ' * column}{_as_lines(key, typed, column)}\n"
    return f"{text[:start]}{_as_lines(key, typed, column)}\n{' ' * column}{text[start:]}"


def _inline(key: SettingKey, typed: str) -> str:
    """With quoted keys, in case the block is JSON."""
    return f'{{"{key[0]}": {_inline(key[1:], typed)}}}' if key else typed


def _as_lines(key: SettingKey, typed: str, column: int) -> str:
    return f"\n{' ' * (column + 2)}".join(f"{name}:" for name in key) + f" {typed}"


def _set_under_heading(form: Headings, key: SettingKey, typed: str) -> str:
    lines = form.text.split("\n")
    siblings = (line for other, line in form.lines.items() if len(key) == len(other) == 2 and other[0] == key[0])
    number = form.lines.get(key) or next(siblings, 0)
    if pair := number and PAIR.fullmatch(lines[number - 1]):
        replaced = key in form.lines
        lines[number - 1 : number - 1 + replaced] = [f"{pair['indent']}{pair['bullet'] or ''}{key[-1]}: {typed}"]
        return "\n".join(lines)
    return form.text.removesuffix("\n") + f"\n\n## {key[0].replace('_', ' ').title()}\n\n- {key[-1]}: {typed}\n"
