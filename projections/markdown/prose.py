"""Text that is meant as markdown, made fit for a document: its HTML is shown as text, and all else stays as written.

Code shows an escape as it stands, so a tag in code must be left alone, and any other must not. Where it is in doubt
which of the two GitHub sees, the tag is escaped.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gsd_journal.projections.markdown.blocks import PIPE, BlockLine, blocks
from gsd_journal.projections.markdown.escaping import ADDRESS_START, BARE_ADDRESS, link, split_address

AUTOLINK = (
    r"<(?a:(?!(?i:javascript|vbscript|data):)(?:[A-Za-z][A-Za-z0-9+.-]{1,31}://|mailto:|tel:)[^\x00- <>`|]*+"
    r"|[A-Za-z0-9][\w.+-]*+@[A-Za-z0-9]++(?:[.-][A-Za-z0-9]++)*+)>"
)
_OPENS = "(?=[A-Za-z/!?])"
_TAG = re.compile(rf"(?!{AUTOLINK})<{_OPENS}")
_ESCAPE_OR_TAG = re.compile(rf"(\\<{_OPENS}|{_TAG.pattern})|\\.")
_TAG_BEGINS_A_LINE = re.compile(rf"(?<=\n){_TAG.pattern}")
_TOKEN = re.compile(
    rf"\\[!-/:-@\[-`{{-~]|{AUTOLINK}|(?P<ticks>`++)|(?P<tag><{_OPENS})|(?P<address>{ADDRESS_START}[^ \t\n<]*+)"
    r"|\]\(<(?P<spaced>[^<>\n\t`\\()|\"']*+)>\)"
    r"|(?P<target>\]\((?:[^\s()`\\\"']|\([^\s()`\\]*+\))*+(?: \"[^\"`\\]*+\")?\))"
    r"|(?P<doubt>\]\(|\]\[[^\[\]`]*+`|\]\[[^\[\]\\]*+\\|<(?=[^\s<>`@]*+`[^\s<>@]*+@))"
)
_DEFINITION = re.compile(r"\[(?:\\.|[^\]\\])*+\]:[^\n]*+\n", re.DOTALL)
_LONGEST_TICKS = 80
"""GitHub opens no code span with more."""


def made_safe(text: str, shifted: bool) -> str:
    """`shifted` says that the text will be indented, which changes how far each of its tabs reaches."""
    lines, closing = blocks(text.split("\n"))
    code = any(line.kind == "indented" or (line.kind == "fence" and line.depth) for line in lines)
    contents = [*_without_html(lines)] if _TAG.search(text) else [line.content for line in lines]
    spaced = shifted and (code or any(_TAG.search(content) for content in contents))
    leads = (line.spaced[: len(line.spaced) - len(line.content)] if spaced else line.lead for line in lines)
    written = [lead + content for lead, content in zip(leads, contents, strict=True)]
    return "\n".join([*written, closing] if closing else written)


def _without_html(lines: Sequence[BlockLine]) -> Iterator[str]:
    contents = [f"&#{ord(line.content[0])};{line.content[1:]}" if line.doubtful else line.content for line in lines]
    heads = {number - 1 for number, line in enumerate(lines) if line.kind == "ruler"}
    start = 0
    while start < len(lines):
        kind, end = lines[start].kind, start + 1
        if kind == "row" or start in heads:
            yield "|".join(map(_paragraph, PIPE.split(contents[start])))
        elif kind in ("text", "heading"):
            while end < len(lines) and lines[end].continues and end not in heads:
                end += 1
            yield from _paragraph("\n".join(contents[start:end])).split("\n")
        else:
            yield contents[start]
        start = end


class CodeSpans:
    """Where the code spans of a paragraph end, found without searching it once for each backtick."""

    def __init__(self, text: str) -> None:
        self._starts: dict[int, list[int]] = defaultdict(list)
        for run in re.finditer("`+", text):
            self._starts[len(run[0])].append(run.start())

    def end(self, opener: re.Match[str]) -> int | None:
        starts = self._starts[len(opener[0])]
        index = bisect_left(starts, opener.end())
        return starts[index] + len(opener[0]) if index < len(starts) else None


def _paragraph(text: str) -> str:
    if "<" not in text:
        return text
    # Even inside a code span, a tag at the start of a line would begin a block of HTML.
    return _TAG_BEGINS_A_LINE.sub("&lt;", "".join(_pieces(text)))


def _pieces(text: str) -> Iterator[str]:
    """A link can swallow a backtick or a backslash. From there on, no code span is relied upon."""
    spans, position, unclosed, passed = CodeSpans(text), 0, False, set[str]()
    defines = _DEFINITION.match(text)
    while not defines and (token := _TOKEN.search(text, position)):
        kind, piece, end = token.lastgroup, token[0], token.end()
        if kind == "doubt" or (kind == "address" and ("`" in piece or piece.endswith("\\"))):
            break
        if kind == "ticks":
            if piece in passed or len(piece) > _LONGEST_TICKS:
                break
            if closed := spans.end(token):
                # After a backtick that nothing closes, GitHub overlooks the second span of each length.
                piece, end = text[token.start() : closed], closed
                passed.update(re.findall("`+", piece) if unclosed else ())
            unclosed = unclosed or not closed
        elif kind == "address" and _TAG.match(text, end) and "](" not in piece:
            address, rest = split_address(piece)
            if "|" in piece or not re.fullmatch(BARE_ADDRESS, piece):
                break
            piece = link(address) + rest
        elif kind == "address" and "]" in piece:  # inside the words of a link, it is not an address
            if re.search(r"\]\[|\]\((?![^\s()`\\]*+\))", piece) or _TAG.match(text, end):
                break
        elif kind == "spaced":
            piece = f"]({token[kind].replace(' ', '%20')})"
        elif kind in ("tag", "target"):
            piece = _escaped(piece) if kind == "target" else "&lt;"
        yield text[position : token.start()] + piece
        position = end
    yield _escaped(text[position:])


def _escaped(text: str) -> str:
    return _ESCAPE_OR_TAG.sub(lambda match: "&lt;" if match[1] else match[0], text)
