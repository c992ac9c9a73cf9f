"""Web addresses in text. GitHub links a bare one up to the next space, and reads no escape inside it."""

import re

CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff"
START = r"(?:(?<![A-Za-z])(?ai:https?|ftp)://(?![!-/:-@\[-`{-~\s])|(?<![^\s(*_~])www\.)"
BARE = rf"{START}(?:(?!\]\()[^\s<>\\`{CONTROLS}])*+"
_TRAILING = "?!.,:;*_~'\""
_OPENERS = {")": "(", "]": "["}


def parted(word: str) -> tuple[str, str]:
    """An address, and the punctuation after it that belongs to the sentence."""
    end = len(word)
    unopened = {closer: word.count(closer) - word.count(opener) for closer, opener in _OPENERS.items()}
    while (last := word[end - 1]) in _TRAILING or unopened.get(last, 0) > 0:
        unopened[last] = unopened.get(last, 0) - 1
        end -= 1
    return word[:end], word[end:]


def is_linked(word: str, before: str) -> bool:
    """Whether GitHub is sure to link this, after that character. If it did not, its marks would be read as markup."""
    host = re.match(r"(?:www\.|[A-Za-z]+://(?:[A-Za-z0-9.-]+@)?)[A-Za-z0-9][A-Za-z0-9.-]*+(?:[/:?#]|\Z)", word)
    return bool(host) and (not word.startswith("www") or before in ("", " ", "("))


def destination(address: str) -> str:
    """The address as it is written between the parentheses of a link."""
    address = f"http://{address}" if address.startswith("www") else address
    return re.sub(r"&(?=#?\w+;)", "&amp;", address).translate({ord("("): "\\(", ord(")"): "\\)", ord("|"): "%7C"})
