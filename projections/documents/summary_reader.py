"""Reading a SUMMARY, an ASSESSMENT or a VALIDATION. A project has hundreds of these, so only their heads are read."""

import re
from typing import Any, Literal, NamedTuple, get_args

from gsd_journal.domain.core.items import ItemKind, UatVerdict, ValidationVerdict
from gsd_journal.projections.markdown import frontmatter
from gsd_journal.projections.markdown.markup import normalise, plain

_TITLE = re.compile(r"^#[ \xa0]+(.*)", re.MULTILINE)
_HEADLINE = re.compile(
    r"\s*+(?:\*\*(.+)\*\*[ \t]*+$|> (.++(?:\n> (?!\*\*).++)*+)|\*\*One-liner:?\*\*:? (.++(?:\n[\w`(].*+)*+)"
    r"|\*\*((?:[^*\n]|\*(?!\*)|\n(?!\n))++)\*\*[ \t]*+$)",
    re.MULTILINE,
)
_WRAP = re.compile(r"\n(?:> )?[ \t]*+")
_VERDICT = re.compile(r"^\*\*Verdict(?::\*\*|\*\*:)[^\w\n]*+([\w-]+)", re.MULTILINE | re.IGNORECASE)
_UNFINISHED = ("active", "pending", "blocked", "failed", "failure", "incomplete")
_FAILURE = re.compile(
    r"\ABLOCKER|(?:^|[—:] )\W{0,4}(?i:(?:auto-mode |milestone )?(?:verification|recovery) failed)", re.M
)
ReadVerdict = UatVerdict | ValidationVerdict | Literal[""]
_VERDICTS = {"slice": get_args(UatVerdict), "milestone": get_args(ValidationVerdict)}


class Summary(NamedTuple):
    title: str
    parent: str
    failed: bool
    reopened: bool
    report: dict[str, Any]
    """Fields of `Completed`."""


def summary(text: str) -> Summary:
    text = normalise(text)
    front = frontmatter.read(text)
    title = _TITLE.search(text, front.end)
    headline = _HEADLINE.match(text, title.end()) if title else None
    status = front.get("status").lower()
    # Further down, such words tell of a failure that was put right.
    opening = text[title.start(1) : title.end() + 400].partition("\n#")[0] if title else ""
    failed = status in _UNFINISHED or (not status and bool(_FAILURE.search(opening)))
    return Summary(
        front.get("title") or (plain(title[1]) if title else ""),
        front.get("parent", "slice"),
        failed,
        status == "reopened",
        {
            "summary": plain(_WRAP.sub(" ", "".join(headline.groups("")))) if headline else front.get("one_liner"),
            "at": frontmatter.moment(front.get("completed_at", "completed", "completed_date", "date")),
            "key_files": front.values.get("key_files", []),
            "key_decisions": front.values.get("key_decisions") or front.values.get("decisions", []),
        },
    )


def verdict(text: str, kind: ItemKind) -> ReadVerdict:
    """The verdict on a slice or a milestone, or nothing if the document has none that such a unit can get."""
    text = normalise(text)
    front = frontmatter.read(text)
    line = None if front.end else _VERDICT.search(text)
    return known_verdict(line[1] if line else front.get("verdict"), kind)


def known_verdict(word: str, kind: ItemKind) -> ReadVerdict:
    word = re.sub(r"[ _]", "-", word.strip().lower()).removesuffix("ed")
    return next((each for each in _VERDICTS.get(kind, ()) if each == word), "")
