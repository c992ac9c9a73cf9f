"""Anybody's words, fit to paste into a pull request, where a host would otherwise act on some of them.

GitHub looks for mentions and references after it has read the escapes, and leaves only code alone. So a word that it
would act on stands in code, and the rest is escaped no more than in a document.
"""

import re

from gsd_journal.projections.markdown.escaping import EMPTY, inline
from gsd_journal.projections.markdown.markup import code

_LIVE = re.compile(r"@\w|[#!]\d|\bGH-\d|://|www\.|:[\w+-]+:(?!\w)|\$(?!\d)", re.IGNORECASE)
"""A mention or a mail address, an issue or a merge request, a web address, an emoji's name, and a formula's edge."""
_OPENING, _CLOSING = "(\"'", ".,;?)\"'"


def inert(text: str) -> str:
    """The text on one line. It must not begin a line, where it could begin a list."""
    return " ".join(map(_word, text.split()))


def _word(word: str) -> str:
    if not _LIVE.search(word):
        return word if word == EMPTY else inline(word)
    start, end = len(word) - len(word.lstrip(_OPENING)), len(word.rstrip(_CLOSING))
    return word[:start] + code(word[start:end]) + word[end:]
