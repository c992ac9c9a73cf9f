"""The words by which a `.planning` roadmap calls work finished."""

import re

_DONE = re.compile(r"(?i)[✅✓]|(?<!\w-)\b(?:completed?|done|shipped)\b|(?<=[(\[])(?:closed|archived)[)\]]")
_PARTLY = re.compile(
    r"(?i)🚧|🔄|\bin progress\b|\b(\d{1,3})/(?!\1\b)\d|\b\d\d?%"
    r"|\b(?:not|not yet|partially|partly|nearly|mostly|planning|research|context|discussion) $"
)
_IN_A_SENTENCE = re.compile(r"(?i)\b(?:complete|done) (?!(?:on|in|at|as|with|and|via|pending)\b)(?=[a-z])")


def is_done(status: str) -> bool:
    """What stands before the word can take it back, as in "2/3 plans complete"."""
    found = _DONE.search(status[:500])
    return bool(found and not _PARTLY.search(status[: found.start()]))


def says_done(remarks: str) -> bool:
    """The words after a title may describe the work instead, as in "complete the checkout"."""
    return is_done(_IN_A_SENTENCE.sub("", remarks[:500]))
