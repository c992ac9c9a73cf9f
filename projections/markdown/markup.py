"""The pieces that documents are built from, each field's spelling, and the plain text of a title or a table's cell."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from json.encoder import encode_basestring
from typing import Any

from gsd_journal.domain.core.items import KINDS
from gsd_journal.projections.markdown.escaping import CONTROLS, EMPTY, escape, link
from gsd_journal.projections.markdown.escaping import inline as inline

FIELDS = {field.name: field for kind in KINDS.values() for field in kind.declared}
"""Fields that share a name share their shape."""
PATHS, NAMES, LISTS, COMMANDS = (
    tuple(name for name, field in FIELDS.items() if field.shape == shape)
    for shape in ("paths", "names", "list", "command")
)
_YAML_WORDS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")
# Most commands that load this module need none of these patterns, so each is compiled when it is first used.
_ESCAPED = r"\\([!-/:-@\[-`{-~])|<br\s*/?>|&#(\d{1,7});|&(lt|gt|amp);"
_LINK = r"\\.|\[((?:\\.|[^\\\[\]\s])++)\]\((?:\\.|[^\\()\s])*+\)"
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&"}
_CELL = r"(?:\\.|\\\Z|[^\\|])*+"


def normalise(text: str) -> str:
    """The text without the BOM and line ends that editors and checkouts add."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def plain(markup: str) -> str:
    """The text of a cell or title, whether `inline` or a person wrote it."""
    markup = markup.strip()
    if "](" in markup:
        markup = re.sub(_LINK, _unlink, markup)
    return "" if markup == EMPTY else re.sub(_ESCAPED, _unescape, markup)


def _unlink(match: re.Match[str]) -> str:
    address = re.sub(_ESCAPED, _unescape, match[1] or "")
    ours = re.match(r"www|\w+://", address) and link(address) == match[0]
    return address.replace("&", "\\&") if ours else match[0]


def _unescape(match: re.Match[str]) -> str:
    if match[2]:
        point = int(match[2])
        return chr(point) if point < 0xD800 or 0xE000 <= point <= 0x10FFFF else match[0]
    return match[1] or _ENTITIES.get(match[3], "\n")


def code(text: str) -> str:
    """A path or command as a code span."""
    text = _without_controls(text, lambda match: repr(match[0])[1:-1]).replace("\n", "\\n")
    if "`" not in text:
        return f"`{text}`"
    ticks = "`" * (1 + max(map(len, re.findall("`+", text))))
    return f"{ticks} {text} {ticks}"


def _without_controls(text: str, spell: Callable[[re.Match[str]], str], also: str = "") -> str:
    """The text with each control character, and each character of `also`, spelt out."""
    if text.replace("\n", "").isprintable() and not any(map(text.__contains__, also)):
        return text
    return re.sub(f"[{also}{CONTROLS}]", spell, text)


def prose(text: str, margin: str = "") -> str:
    """Text that is meant as markdown. Its HTML is shown as text, and a code fence it leaves open is closed.

    `margin` indents it, to stand inside a list item.
    """
    if not text:
        return margin.rstrip()
    text = trimmed(_without_controls(normalise(text), escape))
    if "<" in text or "```" in text or "~~~" in text or "\t" in text:
        from gsd_journal.projections.markdown.prose import made_safe  # which a read can do without

        text = made_safe(text, shifted=bool(margin))
    return indented(text, margin) if margin else text


def trimmed(text: str) -> str:
    """The text less the space around it, but for an indentation that makes its first line code."""
    words = text.strip()
    indentation = text[: len(text) - len(text.lstrip())].rpartition("\n")[2]
    return indentation + words if words and indentation.expandtabs(4).startswith("    ") else words


def indented(text: str, by: str = "  ") -> str:
    return "\n".join(by + line if line else by.rstrip() for line in text.split("\n"))


def row(values: Iterable[str]) -> str:
    return "| " + " | ".join(inline(value) or EMPTY for value in values) + " |"


def table(header: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(["| " + " | ".join(header) + " |", "|" + "---|" * len(header), *map(row, rows)])


def raw_cells(line: str) -> list[str]:
    """A table row cut at its unescaped pipes, each cell as it was typed."""
    line = line.strip()
    cell, found, position = re.compile(_CELL), [], int(line.startswith("|"))
    while position < len(line) and (match := cell.match(line, position)):
        found.append(match[0])
        position = match.end() + 1
    return found


def cells(line: str) -> list[str]:
    return [plain(cell) for cell in raw_cells(line)]


def bullets(values: Iterable[str]) -> str:
    return "\n".join(f"- {value}" for value in values)


def spell(name: str, value: Any) -> str:
    """The value within a line."""
    if name in PATHS:
        return ", ".join(map(code, value))
    if name in COMMANDS:
        return code(value) if value else ""
    if isinstance(value, str):
        return inline(value)
    # An entity shows as what it stands for, but does not part the entries.
    if name in LISTS:
        return "; ".join(re.sub("(?<=;) +", lambda gap: "&#32;" * len(gap[0]), inline(each)) for each in value)
    return ", ".join(inline(each).replace(",", "&#44;") for each in value)


def spell_block(name: str, value: Any) -> str:
    """The value as the body of a section."""
    if isinstance(value, list):
        return bullets(map(code if name in PATHS else inline, value))
    return spell(name, value) if name in COMMANDS else prose(value)


def labelled(label: str, text: str) -> str:
    return f"**{label}:** {inline(text)}" if text else ""


def section(heading: str, body: str) -> str:
    """A second-level section, or nothing when it would be empty."""
    return f"## {inline(heading)}\n\n{body}" if body else ""


def sections(bodies: Mapping[str, str]) -> list[str]:
    return [section(heading, prose(body)) for heading, body in bodies.items()]


def frontmatter(values: Mapping[str, str | Sequence[str]]) -> str:
    """The values that are not empty, as valid YAML."""
    lines = []
    for key, value in values.items():
        if value and isinstance(value, str):
            lines.append(f"{key}: {_scalar(value)}")
        elif value:
            lines += [f"{key}:", *(f"  - {_scalar(entry)}" for entry in value)]
    return "\n".join(["---", *lines, "---"]) if lines else ""


def _scalar(value: str) -> str:
    if re.fullmatch(r"[A-Za-z][\w./-]*", value) and value.casefold() not in _YAML_WORDS:
        return value
    quoted = encode_basestring(value)
    return _without_controls(quoted, lambda match: f"\\u{ord(match[0]):04x}", also="<\ufffe\uffff")


def page(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
