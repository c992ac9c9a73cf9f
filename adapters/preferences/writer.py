"""Changing single settings in PREFERENCES.md. Every other line stays as it is."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import Any

from yaml import MappingNode

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.preferences.forms import PAIR, Block, Headings, entries, form_of
from gsd_journal.adapters.preferences.keys import SettingKey
from gsd_journal.adapters.preferences.reader import read
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Invalid, Refusal

EMPTY = "---\n---\n"
_LINE = re.compile(r".*\n|.+")
_JOURNAL = re.compile(r"^journal[ \t]*:.*\n(?:[ \t]+.*\n)*", re.MULTILINE | re.IGNORECASE)


def set_journal_url(path: Path, url: str | None, scratch: Path) -> None:
    def with_url(text: str) -> str:
        entry = f"journal:\n  url: {json.dumps(url)}\n" if url else ""
        if isinstance(form := form_of(path, text), Block):
            return _with_block(text, form, _JOURNAL.sub("", form.text) + entry)
        return _JOURNAL.sub("", text.removesuffix("\n") + "\n") + entry

    files.replace(path, _changed(path, with_url), scratch)


def with_settings(path: Path, settings: Mapping[SettingKey, Any], draft: str = "") -> bytes:
    """The file, or a draft of it, as it would be with these values."""
    return _changed(path, partial(_set_all, path, settings), draft)


def with_marked(path: Path, text: str, key: SettingKey, value: object, mark: str) -> str:
    """The text with a new setting, and a comment on its line by which `without_marked` knows it."""

    def add(old: str) -> str:
        new = _set_all(path, {key: value}, old)
        lines = new.split("\n")
        lines[form_of(path, new).lines[key] - 1] += f"  # {mark}"
        return _first_holding(path, read(path, new).values, ["\n".join(lines)]) or new

    return keeping_line_ends(text or EMPTY, add)


def without_marked(path: Path, text: str, key: SettingKey, mark: str) -> str:
    """The text without a setting, if its line has this comment, and without a group that was made for it."""

    def take_out(old: str) -> str:
        values, lines, number = read(path, old).values, old.split("\n"), form_of(path, old).lines[key] - 1
        line, marks = re.subn(rf"\s+# {re.escape(mark)}(?=\s+#|\s*$)", "", lines[number])
        if not marks:
            return old
        above, below = "".join(f"{each}\n" for each in lines[:number]), "\n".join(lines[number + 1 :])
        pair = _inline(key[-1:], json.dumps(values.pop(key)))[1:-1]
        inline = re.sub(rf'("{key[0]}": \{{{pair}\}}|{pair})(, )?', "", line, count=1)
        group = rf"(?m)(^ *{key[0]}:\n|\n## {_title(key)}\n\n)\Z"
        forms = [f"{above}{inline}\n{below}"] if inline != line else [re.sub(group, "", above) + below, above + below]
        return _first_holding(path, values, forms) or old

    return keeping_line_ends(text, take_out)


def _first_holding(path: Path, values: Mapping[SettingKey, Any], texts: list[str]) -> str | None:
    for text in texts:
        with suppress(Refusal):
            if read(path, text).values == values:
                return text
    return None


def _changed(path: Path, change: Callable[[str], str], draft: str = "") -> bytes:
    old = draft or (files.read_text(path, limits.DOCUMENT) if path.exists() else EMPTY)
    return keeping_line_ends(old, change).encode(errors="replace")


def keeping_line_ends(old: str, change: Callable[[str], str]) -> str:
    """The text after a change, which sees `\\n` for whatever line ends the text has and keeps."""
    plain, typed = old.replace("\r\n", "\n"), _LINE.findall(old)
    changed = _LINE.findall(change(plain))
    lines = [line.replace("\n", "\r\n") for line in changed] if "\r\n" in old else list(changed)
    for before, after, count in SequenceMatcher(None, _LINE.findall(plain), changed).get_matching_blocks():
        lines[after : after + count] = typed[before : before + count]
    return "".join(lines)


def _set_all(path: Path, settings: Mapping[SettingKey, Any], text: str) -> str:
    """The result is read back, since YAML has more shapes than can be foreseen."""
    wanted = read(path, text).values | dict(settings)
    with suppress(Refusal):
        for key, value in settings.items():
            form, typed = form_of(path, text), json.dumps(value, ensure_ascii=False)
            if isinstance(form, Block):
                text = _with_block(text, form, _set_in_block(form, key, typed))
            else:
                text = _set_under_heading(form, key, typed)
        if read(path, text).values == wanted:
            return text
    lines = "".join(f"\n  {'.'.join(key)}: {json.dumps(value)}" for key, value in settings.items())
    raise Invalid(f"{path} is written in a way that gsd cannot add to. Set these in it, and run this again:{lines}")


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
    return form.text.removesuffix("\n") + f"\n\n## {_title(key)}\n\n- {key[-1]}: {typed}\n"


def _title(key: SettingKey) -> str:
    return key[0].replace("_", " ").title()
