"""People's notes, as documents show them: each on one line, under who wrote it and when."""

from collections.abc import Iterator

from gsd_journal.domain.core.items import Comment, Item
from gsd_journal.projections.markdown.markup import inline

NOTE = "Note by "
"""What readers know such a line by."""


def moment(time: str) -> str:
    return f"{time[:16].replace('T', ' ')} UTC"


def byline(comment: Comment, about: str = "") -> str:
    where = f" in {comment['tool']}" if "tool" in comment else ""
    return f"{NOTE}{comment['actor']}{where}{about and f' on {about}'}, {moment(comment['time'])}"


def as_lines(item: Item) -> Iterator[str]:
    return (f"{inline(byline(each))}: {inline(each['text'])}" for each in item.comments.values())


def as_paragraphs(item: Item, about: str = "") -> Iterator[str]:
    """`about` is the item's id, where its notes do not stand with it."""
    return (f"**{inline(byline(each, about))}:** {inline(each['text'])}" for each in item.comments.values())
