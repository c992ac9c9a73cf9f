"""Finding a secret in text, also where markdown, JSON, HTML or an address has spelt it otherwise."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import pairwise, takewhile

from gsd_journal.domain.audit import masks
from gsd_journal.domain.audit.masks import Range
from gsd_journal.domain.audit.redaction import ranges_by_hash
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Invalid, TooLarge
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
        if MASK in text or "\0" in text or text != text.encode(errors="replace").decode():
            raise Invalid(f"The text holds {MASK}, or bytes that are not text. Give only the part that still shows.")
        return cls([text])

    @classmethod
    def named_by(cls, redactions: Iterable[Envelope], records: Collection[Envelope]) -> "Secret":
        """What these events still show of what those redactions name. A copy that was cut short adds nothing."""
        texts: list[str] = []
        for ranges in (ranges_by_hash([each]) for each in redactions):
            shown = sorted(
                {text for each in records if each.hash in ranges for text in masks.hidden_by(each, ranges[each.hash])}
            )
            texts += [text for text, following in pairwise([*shown, ""]) if not following.startswith(text)]
        return cls(texts)

    def __bool__(self) -> bool:
        return bool(self._texts)

    @cached_property
    def in_text(self) -> re.Pattern[str]:
        return re.compile(self._source)

    @cached_property
    def in_bytes(self) -> re.Pattern[bytes]:
        return re.compile(self._source.encode())

    def beginnings(self) -> "Secret":
        """What shows of it where a text was cut short to fit."""
        return Secret(text[: 2 * SHORTEST] for text in self._texts)

    def masked(self, text: str) -> str:
        return self.in_text.sub(MASK, text)

    def ranges_in(self, record: Envelope) -> list[Range]:
        """Where an event's free text shows it."""
        texts = masks.free_texts(record).items()
        return masks.joined((number, *span) for number, text in texts for span in self._spans(text))

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (match.span() for match in self.in_text.finditer(text))
        for secret in self._texts if len(text) >= GIST else ():
            yield from _cut_short(secret, text)


def _cut_short(secret: str, text: str) -> Iterator[tuple[int, int]]:
    """A slice's summary repeats the first line of each task's, and may have cut that in the middle of the secret."""
    for match in re.finditer(re.escape(secret[:SHORTEST]), text):
        start = match.start()
        pairs = zip(secret, text[start : start + len(secret)], strict=False)
        end = start + sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        if text[end : end + 1] in ("", "\n") and end >= GIST and "\n" not in text[end - GIST : end]:
            yield start, end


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
