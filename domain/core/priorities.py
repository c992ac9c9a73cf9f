"""A task's priority: typed as 0 to 4, held as `P0` to `P4`. The usual one is held as nothing."""

USUAL = ""
URGENT = ("P0", "P1")
PRIORITIES = (*URGENT, USUAL, "P3", "P4")
"""Most pressing first. Each one's place here is its number."""

_WORDS = {"critical": 0, "urgent": 0, "high": 1, "": 2, "medium": 2, "normal": 2, "low": 3, "backlog": 4}
_NUMBERS = _WORDS | {f"{letter}{number}": number for letter in ("", "p") for number in range(len(PRIORITIES))}


def priority_of(typed: object) -> str:
    """From `1`, `P1` or `high`."""
    if (number := _NUMBERS.get(str(typed).strip().lower())) is None:
        raise ValueError("should be from 0, the highest, to 4")
    return PRIORITIES[number]
