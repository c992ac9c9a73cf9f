"""Users' text into markdown and back: one codec for cells and titles, and small builders for documents."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from gsd_journal.projections.markdown import addresses
from gsd_journal.projections.markdown.addresses import CONTROLS

EMPTY = "—"
_UNSAFE = re.compile(
    rf"[\\|`*<\[\]~\n\t{CONTROLS}]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^\s|\s\Z|^{EMPTY}\Z|(?<!\S)#(?=#*\Z)"
)
_MISREAD = r"\||&#?\w+;|~~|\]\("
"""What a table, `plain` or the reader of a title would take for markup, even inside an address."""
_ADDRESS = (
    rf"(?P<angled><(?ai:https?|ftp)://(?:(?!{_MISREAD})[^\s<>\\`{CONTROLS}])++>)|(?P<bang>!?)(?P<bare>{addresses.BARE})"
)
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])|<br\s*/?>|&#(\d{1,7});|&(lt|gt|amp);")
_LINK = r"\\.|\[((?:\\.|[^\\\[\]\s])++)\]\((?:\\.|[^\\()\s])*+\)"
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&"}
_CELL = re.compile(r"(?:\\.|\\\Z|[^\\|])*+")
_CONTROL = re.compile(f"[{CONTROLS}]")


def normalise(text: str) -> str:
    """The text without the BOM and line ends that editors and checkouts add."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def inline(text: str) -> str:
    """Any text as one line that displays as it was typed. `plain` is the exact inverse."""
    if "://" not in text and "www." not in text:
        return _UNSAFE.sub(_escape, text)
    return re.sub(f"{_ADDRESS}|{_UNSAFE.pattern}", _address_or_escape, text)


def _address_or_escape(match: re.Match[str]) -> str:
    """An address is written as it was given. If an escape would then become part of it, it is spelt as a link."""
    if not (word := match["bare"]):
        return match["angled"] or _escape(match)
    address, rest = addresses.parted(word)
    start = match.start("bare")
    before, after = match.string[start - 1 : start], match.string[match.end() : match.end() + 2]
    ends = after[:1] in ("", "\n") or (after[0] == " " and after != " ")
    if ends and not _UNSAFE.search(word):
        return match[0]
    if ends and addresses.is_linked(word, before) and not (_UNSAFE.search(rest) or re.search(_MISREAD, word)):
        return match[0]
    return ("\\!" if match["bang"] else "") + link(address) + _UNSAFE.sub(_escape, rest)


def link(address: str) -> str:
    return f"[{_UNSAFE.sub(_escape, address)}]({addresses.destination(address)})"


def _escape(match: re.Match[str]) -> str:
    char = match[0]
    if char in "\\|`*[]~_&#":
        return "\\" + char
    return {"\n": "<br>", "<": "&lt;"}.get(char) or f"&#{ord(char)};"


def plain(markup: str) -> str:
    """The text of a cell or title, whether `inline` or a person wrote it."""
    markup = markup.strip()
    if "](" in markup:
        markup = re.sub(_LINK, _unlink, markup)
    return "" if markup == EMPTY else _ESCAPED.sub(_unescape, markup)


def _unlink(match: re.Match[str]) -> str:
    address = _ESCAPED.sub(_unescape, match[1] or "")
    ours = re.match(r"www|\w+://", address) and link(address) == match[0]
    return address.replace("&", "\\&") if ours else match[0]


def _unescape(match: re.Match[str]) -> str:
    if match[2]:
        point = int(match[2])
        return chr(point) if point < 0xD800 or 0xE000 <= point <= 0x10FFFF else match[0]
    return match[1] or _ENTITIES.get(match[3], "\n")


def code(text: str) -> str:
    """A path or command as a code span."""
    text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text).replace("\n", "\\n")
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def prose(text: str, margin: str = "") -> str:
    """Text that is meant as markdown. Its HTML is shown as text, and a code fence it leaves open is closed.

    `margin` indents it, to stand inside a list item.
    """
    text = trimmed(_CONTROL.sub(_escape, normalise(text)))
    if any(mark in text for mark in ("<", "```", "~~~", "\t")):
        from gsd_journal.projections.markdown.prose import shown  # which a read can do without

        text = shown(text, shifted=bool(margin))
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
    found, position = [], int(line.startswith("|"))
    while position < len(line) and (match := _CELL.match(line, position)):
        found.append(match[0])
        position = match.end() + 1
    return found


def cells(line: str) -> list[str]:
    return [plain(cell) for cell in raw_cells(line)]


def bullets(values: Iterable[str]) -> str:
    return "\n".join(f"- {value}" for value in values)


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
    if re.fullmatch(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[A-Za-z][\w./-]*", value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub(f"[<\ufffe\uffff{CONTROLS}]", lambda match: f"\\u{ord(match[0]):04x}", quoted)


def page(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
