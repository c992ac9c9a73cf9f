"""People's text as lines of a commit message that commitlint's conventional configuration accepts.

No word is dropped but a token or a key, and no line of such text can pass for a comment, a trailer or a
breaking change.
"""

import re
import unicodedata
from collections.abc import Iterator

from gsd_journal.domain.core.tokens import without_tokens

_HEADER, _LINE = 72, 100
_GUARD = "> "
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]")
_MEANINGFUL = re.compile(r"[#;*|]|---|(?!https?://)[\w-]+ ?[:#]|BREAKING[ -]CHANGE", re.IGNORECASE)
"""What git or a parser of conventional commits acts on at the start of a line."""
_REFERENCE = re.compile(r"(?<=.)\n(?=.*#[\w-])")


def one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", without_tokens(text)).split())


def headed(type: str, text: str, otherwise: str) -> str:
    """A header of the text's first words, and a paragraph of the rest. If not one fits, the subject is `otherwise`."""
    words = one_line(text).split()
    subjects = ((count, _subject(words[:count])) for count in range(min(len(words), _HEADER), 0, -1))
    fitting = (each for each in subjects if each[1] and _length(f"{type}: {each[1]}") <= _HEADER)
    count, subject = next(fitting, (0, otherwise))
    return f"{type}: {subject}\n\n{wrapped(' '.join(words[count:]))}".rstrip()


def wrapped(text: str, lead: str = "") -> str:
    """Text in lines. After a `lead`, such as a bullet or a trailer's key, the later lines are indented."""
    indent = "  " if lead else ""
    room = _LINE - len(lead or _GUARD) - len(indent)
    lines: list[str] = []
    for word in one_line(text).split():
        if lines and _length(f"{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
        else:
            lines += _pieces(word, room)
    guarded = [_GUARD + line if _MEANINGFUL.match(line) else line for line in lines]
    return lead + f"\n{indent}".join((*lines[:1], *guarded[1:]) if lead else guarded)


def joined(*paragraphs: str, trailers: str) -> str:
    """A line that refers to an issue is taken for the start of the footer, which must follow an empty line."""
    body = _REFERENCE.sub("\n\n", "\n\n".join(filter(None, paragraphs)))
    return f"{body}\n\n{trailers}"


def _subject(words: list[str]) -> str:
    """It may not begin with a capital, or end in a full stop. A name keeps its capitals, between backticks."""
    text = " ".join(words).rstrip(". ")
    if not text or _may_begin(text[0]):
        return text
    if text.isupper() and len(text) > 1:
        return f"`{text}`"
    first = text.partition(" ")[0].rstrip(".,:;!?")
    is_name = any(letter.isupper() or letter in "0123456789._/+#" for letter in first[1:])
    if is_name or not _may_begin(text[0].lower()[0]):
        return f"`{first}`{text[len(first) :]}"
    return text[0].lower() + text[1:]


def _may_begin(letter: str) -> bool:
    """Of the letters with a case, commitlint takes those that it can raise. It may know some that Python does not."""
    category = unicodedata.category(letter)
    if category == "Ll":
        return letter.upper() != letter and _length(letter) == 1
    return category not in ("Lu", "Lt", "Cn")


def _pieces(word: str, room: int) -> Iterator[str]:
    """A word that is longer than a line has to be broken."""
    start = used = 0
    for index, letter in enumerate(word):
        if (used := used + _length(letter)) > room:
            yield word[start:index]
            start, used = index, _length(letter)
    yield word[start:]


def _length(text: str) -> int:
    """As JavaScript counts, for which an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
