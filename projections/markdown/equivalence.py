"""Whether two markdown texts differ only as a formatter would make them differ.

Each is cut into a flat run of tokens: words, code, comments, and the marks that begin an item, a heading or a cell.
Whatever a formatter chooses, such as the space between them, leaves no token.
"""

import json
import re
from collections.abc import Iterator
from itertools import groupby, zip_longest

from gsd_journal.projections.markdown import frontmatter
from gsd_journal.projections.markdown.blocks import PIPE, RULER, BlockLine, blocks
from gsd_journal.projections.markdown.escaping import ADDRESS_START, split_address
from gsd_journal.projections.markdown.markup import normalise
from gsd_journal.projections.markdown.prose import AUTOLINK, CodeSpans

Token = tuple[str, str]
"""What it is, and what it says."""
_INLINE = re.compile(
    rf"(?P<angled>{AUTOLINK}|<www\.[^\s<>]++>)|\\(?P<escaped>[!-/:-@\[-`{{-~])"
    rf"|(?P<address>{ADDRESS_START}(?:\\[^\s|]|(?!\]\()[^\s<>\\`|])*+)"
    r"|(?P<ticks>`++)|(?P<comment><!--)|(?P<marks>\*++|_++)|&(?P<entity>lt|gt|amp|quot);"
    r"|(?<=\]\()<(?P<target>[^<>\s]*+)>|(?<=\s)'(?P<title>[^'\n]*+)'(?=\))"
)
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&", "quot": '"'}
_WORD = re.compile(r"[^ \t\n]+")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_YAML = re.compile(r""""(?:\\.|[^"\\])*+"(?![^\s,\]}:])|'(?:''|[^'])*+'(?![^\s,\]}:])|[\[\]{},]|[^\s\[\]{},]++""")


def says_the_same(one: str, other: str) -> bool:
    """True if they differ only in padding, marks, escapes, blank lines, wrapping, quoting, or brackets around a link.

    A change of words, ticks, order, nesting, code or comments is a difference.
    """
    return one == other or all(ours == theirs for ours, theirs in zip_longest(tokens(one), tokens(other)))


def tokens(text: str) -> Iterator[Token]:
    """The same for any two texts that say the same."""
    text = normalise(text)
    end = frontmatter.read(text).end
    yield from _front(text[:end])
    paragraph: list[BlockLine] = []
    for line in blocks(text[end:].rstrip("\n").split("\n"), comments=True).lines:
        if paragraph and line.kind == "underline":
            yield from _heading(1 if "=" in line.content else 2, "\n".join(each.content for each in paragraph))
            paragraph = []
            continue
        if paragraph and not (line.continues or line.kind in ("ruler", "row")):
            yield from _paragraph(paragraph)
            paragraph = []
        for depth, mark in enumerate(line.opened, line.depth - len(line.opened)):
            yield _container(mark), str(depth)
        if line.kind in ("text", "ruler", "row"):
            paragraph.append(line)
        else:
            yield from _other(line)
    yield from _paragraph(paragraph)


def _front(text: str) -> Iterator[Token]:
    for entry in re.split(r"\n(?![ \t\n])", text):
        for place, word in enumerate(_YAML.findall(re.sub(r"\s++", " ", entry))):
            if word != ",":
                yield from (("value" if place else "key", each) for each in _unquoted(word).split(" "))


def _unquoted(word: str) -> str:
    if len(word) > 1 and word[0] == word[-1] == "'":
        return word[1:-1].replace("''", "'")
    try:
        return str(json.loads(word)) if word[0] == '"' else word
    except ValueError:
        return word


def _container(mark: str) -> str:
    """Formatters renumber lists. A year that happens to open a line is a word, though."""
    return "-" if mark in "-*+" else "1." if mark[0].isdigit() and len(mark) < 5 else mark


def _other(line: BlockLine) -> Iterator[Token]:
    if line.kind == "heading":
        title = line.content.lstrip("#").rstrip(" \t")
        unclosed = title.rstrip("#")
        level = len(line.content) - len(line.content.lstrip("#"))
        yield from _heading(level, unclosed if unclosed[-1:] in " \t" else title)
    elif line.kind == "fence":
        yield "fence", line.content.lstrip(line.content[0]).strip()
    elif line.kind in ("fenced", "indented"):
        yield "code", line.spaced[len(line.spaced) - len(line.content) - line.surplus :].rstrip(" \t")
    elif line.kind == "comment" and line.content.strip():
        yield "comment", line.content.strip()
    elif line.kind == "break":
        yield "break", ""


def _heading(level: int, text: str) -> Iterator[Token]:
    yield "heading", str(level)
    yield from _words(text.rstrip(" \t.,;:!。，；：！"))  # markdownlint takes these off
    yield "heading", "ends"


def _paragraph(lines: list[BlockLine]) -> Iterator[Token]:
    """Rows are told by their pipes, as gsd's readers tell them: a table that has an uneven row is still a table."""
    ruled = next((n for n, line in enumerate(lines) if "|" in line.content and RULER.match(line.content)), None)
    first_row = len(lines) if ruled is None else ruled - 1
    rows = {n for n, line in enumerate(lines) if line.content[0] == "|" or (n >= first_row and "|" in line.content)}
    for are_rows, group in groupby(enumerate(lines), lambda each: each[0] in rows):
        if not are_rows:
            yield from _words(re.sub(r"\A\[X\]", "[x]", "\n".join(line.content for _, line in group)))
        else:
            yield from (token for number, line in group if number != ruled for token in _row(line.content))


def _row(row: str) -> Iterator[Token]:
    yield "row", ""
    for column, cell in enumerate(PIPE.split(row.removeprefix("|"))):
        if cell.strip():
            yield "cell", str(column)
            yield from _words(cell.strip())


def _words(text: str) -> Iterator[Token]:
    for kind, pieces in groupby(_pieces(text), lambda piece: piece[0]):
        if kind == "text":
            yield from (("word", word) for word in _WORD.findall("".join(said for _, said in pieces)))
        else:
            yield from pieces


def _pieces(text: str) -> list[Token]:
    found: list[Token] = []
    opened: dict[str, list[int]] = {"*": [], "_": []}
    spans, position, last_comment = CodeSpans(text), 0, text.rfind("-->")
    while match := _INLINE.search(text, position):
        found.append(("text", text[position : match.start()]))
        kind, position = match.lastgroup or "", match.end()
        said = match[kind]
        if kind == "ticks" and (end := spans.end(match)):
            code, position = text[position : end - len(said)].replace("\n", " "), end
            found.append(("code", code.strip(" ") or code))
        elif kind == "comment" and position <= last_comment:
            position = text.index("-->", position) + 3
            found.append(("comment", text[match.start() : position]))
        elif kind == "marks":
            _emphasis(match, found, opened[said[0]])
        elif kind == "address":
            address = split_address(said)[0].removesuffix("\\")
            position = match.start() + len(address)
            found.append(("text", _ESCAPE.sub(r"\1", address)))
        elif kind == "angled":
            found.append(("text", _ESCAPE.sub(r"\1", said[1:-1])))
        else:
            found.append(("text", _ENTITIES[said] if kind == "entity" else f'"{said}"' if kind == "title" else said))
    return [piece for piece in (*found, ("text", text[position:])) if piece[1]]


def _emphasis(run: re.Match[str], found: list[Token], opened: list[int]) -> None:
    """Marks that pair up are emphasis, whichever character they are made of. The others are text."""
    before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
    opens, closes = bool(after.strip()), bool(before.strip())
    if run[0][0] == "_":
        opens, closes = opens and not before.isalnum(), closes and not after.isalnum()
    elif opens and closes:
        opens, closes = after.isalnum() or not before.isalnum(), before.isalnum() or not after.isalnum()
    for mark in run[0]:
        if closes and opened:
            found[opened.pop()] = ("emphasis", "begins")
            found.append(("emphasis", "ends"))
        else:
            closes = False
            opened += [len(found)] * opens
            found.append(("text", mark))
