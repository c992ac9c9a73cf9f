"""Finding a secret in text, also where markdown, JSON, HTML or an address has spelt it otherwise."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from urllib.parse import unquote

from gsd_journal.domain.audit import masks
from gsd_journal.domain.audit.masks import Range
from gsd_journal.domain.audit.redaction import Redactions
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Invalid, TooLarge
from gsd_journal.domain.core.text import storable
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.domain.plan.completion import GIST

SHORTEST, LONGEST = 6, 16_384
"""In characters. A shorter text would be found where it is not meant, and a mask cannot be taken back."""
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot"}


class Secret:
    """One or more texts. Any of a length that is not allowed is passed over."""

    def __init__(self, texts: Iterable[str]) -> None:
        kept = {text for text in map(str.strip, texts) if SHORTEST <= len(text) <= LONGEST}
        self._texts = sorted(kept, reverse=True)  # so that a text is tried before its own beginning
        self._source = "|".join(map(_spellings, self._texts)) or "(?!)"

    @classmethod
    def typed(cls, text: str) -> "Secret":
        text = text.strip()
        if len(text) > LONGEST:
            raise TooLarge(f"The text is longer than the limit of {LONGEST:,} characters. Redact it in parts.")
        if len(text) < SHORTEST:
            raise Invalid(f"The text has fewer than {SHORTEST} characters. Give it with some of the words around it.")
        if MASK in text or "\0" in text or text != storable(text):
            raise Invalid(f"The text holds {MASK}, or bytes that are not text. Give only the part that still shows.")
        return cls([text])

    @classmethod
    def named_by(cls, redactions: Redactions, records: Iterable[Envelope]) -> "Secret":
        """What these events still show of what is to be masked. A mere part of a text could be an ordinary word."""
        texts = set()
        for record in records:
            free, cuts = masks.free_texts(record), {(line.string, line.end) for line, _ in _cut_lines(record)}
            whole = (each for each in redactions.ranges(record) if each.string in free and each[::2] not in cuts)
            texts |= {masks.shown(free[string], start, end) or "" for string, start, end in whole}
        return cls(plain for text in texts for plain in (text, unquote(text), html.unescape(text), _unslashed(text)))

    def __bool__(self) -> bool:
        return bool(self._texts)

    @cached_property
    def in_text(self) -> re.Pattern[str]:
        return re.compile(self._source)

    @cached_property
    def in_bytes(self) -> re.Pattern[bytes]:
        return re.compile(self._source.encode())

    @cached_property
    def beginnings(self) -> "Secret":
        """What shows of it where a text was cut short to fit."""
        return Secret(text[: 2 * SHORTEST] for text in self._texts)

    def masked(self, text: str) -> str:
        return self.in_text.sub(MASK, text)

    def ranges_in(self, record: Envelope) -> list[Range]:
        """Where an event's free text shows it."""
        found = [
            Range(number, offset + match.start(), offset + match.end())
            for number, pieces in masks.free_texts(record).items()
            for offset, piece in pieces
            for match in self.in_text.finditer(piece)
        ]
        for line, text in _cut_lines(record):
            starts = (
                at for at in range(GIST - SHORTEST + 1) if any(each.startswith(text[at:]) for each in self._texts)
            )
            found += [line._replace(start=line.start + at) for at in islice(starts, 1)]
        return sorted(set(found))


def _cut_lines(record: Envelope) -> Iterator[tuple[Range, str]]:
    """A slice's summary repeats the first line of each task's, and may have cut that in the middle of a secret."""
    if record.type in ("slice.completed", "milestone.completed"):
        for number, pieces in masks.free_texts(record).items():
            for offset, piece in pieces:
                for line in re.finditer(rf"(?m)^(?:- [\w.-]+: )?+(.{{{GIST}}})$", piece):
                    yield Range(number, offset + line.start(1), offset + line.end(1)), line[1]


def _unslashed(text: str) -> str:
    def plain(escape: re.Match[str]) -> str:
        return " " if escape[1] in "nrt" else escape[1] if len(escape[1]) == 1 else chr(int(escape[1][1:], 16))

    return (
        re.sub(r"\\(u[0-9a-fA-F]{4}|[nrt\W_])", plain, text)
        .encode("utf-16", "surrogatepass")
        .decode("utf-16", "replace")
    )


def _spellings(text: str) -> str:
    return "".join(map(_spelt, re.findall(r"(?as)\s+|\\+|.", text)))


def _spelt(part: str) -> str:
    if part.isascii() and part.isalnum():
        return part
    if part.isascii() and part.isspace():  # in any amount, as a key is indented or wrapped
        return r"(?:\s|\\+[nrt]|<br>|%20)+"
    if part[0] == "\\":
        return r"\\+"
    code = ord(part)
    in_json = json.dumps(part)[1:-1] if code > 127 else f"\\u{code:04x}"
    escapes = [in_json, "".join(f"%{byte:02x}" for byte in part.encode()), f"&#{code};", f"&#x{code:x};"]
    escapes += [f"&{_ENTITIES[part]};"] if part in _ENTITIES else []
    return rf"\\{{0,3}}(?:{re.escape(part)}|(?i:{'|'.join(map(re.escape, escapes))}))"
