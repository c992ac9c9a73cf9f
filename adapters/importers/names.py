"""Tidying, comparing and ordering the labels and titles that other tools wrote."""

import re


def usable_label(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+|\.{2,}", "-", text).lstrip("._-")[:56] or "X"


def unpadded(typed: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", typed).upper()


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text[:2000].lower())


def alike(one: str, other: str, share: float = 0.5) -> bool:
    """Whether two texts could be one, reworded or cut short: over this share of the shorter's words are in both."""
    first, second = set(words(one)), set(words(other))
    return len(first & second) > share * min(len(first), len(second)) or not (first and second)


def same(one: str, other: str) -> bool:
    """As `alike`, where a mistake would lose a record."""
    return alike(one, other, 0.8)


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key that compares numbers part by part, so that 2.10 follows 2.9."""
    parts = re.findall(r"\d{1,9}|[^\W\d]+", text.lower())
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in parts]
