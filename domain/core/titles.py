"""Making a title of a text that is too long for one."""

from textwrap import shorten


def cut_short(text: str, longest: int) -> str:
    """Its start, up to the end of a word if one fits."""
    return f"{shorten(text[: 2 * longest], longest, placeholder='') or text[:longest]}…"
