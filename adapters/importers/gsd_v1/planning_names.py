"""How `.planning` spells the numbers of phases, the versions of milestones and the names of plans."""

import re

NUMBER = r"(?:[A-Z]{1,6}-)?\d{1,6}[A-Za-z]?(?:\.\d{1,6}){0,3}"
VERSION = re.compile(r"(?<![\w.])v\d{1,6}(?:\.\d{1,6}){0,3}(?!\w)", re.IGNORECASE)


def number_of(typed: str) -> str:
    """A phase's number without its padding and its project's prefix."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"^[A-Za-z]+-", "", typed)).upper()


def plan_name(typed: str) -> str:
    """A plan's name, whether that or its file's was typed."""
    return re.sub(r"(?i)(?:-PLAN)?(?:\.md)?$", "", typed, count=1)
