"""Escaping text so that it displays as it was typed.

Web addresses need care: GitHub links a bare one up to the next space, and reads no escape inside it.
"""

import re

EMPTY = "—"
CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff"
ADDRESS_START = r"(?:(?<![A-Za-z])(?ai:https?|ftp)://(?![!-/:-@\[-`{-~\s])|(?<![^\s(*_~])www\.)"
BARE_ADDRESS = rf"{ADDRESS_START}(?:(?!\]\()[^\s<>\\`{CONTROLS}])*+"
_SAFE = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 !\"$%'()+,-./:;=>?@^{}")
"""Most text has no other characters, and so a command can do without compiling `_UNSAFE`."""
_UNSAFE = rf"[\\|`*<\[\]~\n\t{CONTROLS}]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^\s|\s\Z|^{EMPTY}\Z|(?<!\S)#(?=#*\Z)"
_MISREAD = r"\||&#?\w+;|~~|\]\("
"""What a table, `plain` or the reader of a title would take for markup, even inside an address."""
_ADDRESS = (
    rf"(?P<angled><(?ai:https?|ftp)://(?:(?!{_MISREAD})[^\s<>\\`{CONTROLS}])++>)|(?P<bang>!?)(?P<bare>{BARE_ADDRESS})"
)
_TRAILING = "?!.,:;*_~'\""
_OPENERS = {")": "(", "]": "["}


def inline(text: str) -> str:
    """Any text as one line that displays as it was typed. `markup.plain` is the exact inverse."""
    if "://" in text or "www." in text:
        return re.sub(f"{_ADDRESS}|{_UNSAFE}", _address_or_escape, text)
    return text if _SAFE.issuperset(text) and text == text.strip() else re.sub(_UNSAFE, escape, text)


def _address_or_escape(match: re.Match[str]) -> str:
    """An address is written as it was given. If an escape would then become part of it, it is spelt as a link."""
    if not (word := match["bare"]):
        return match["angled"] or escape(match)
    address, rest = split_address(word)
    start = match.start("bare")
    before, after = match.string[start - 1 : start], match.string[match.end() : match.end() + 2]
    ends = after[:1] in ("", "\n") or (after[0] == " " and after != " ")
    linked = _is_linked(word, before) and not (re.search(_UNSAFE, rest) or re.search(_MISREAD, word))
    if ends and (linked or not re.search(_UNSAFE, word)):
        return match[0]
    return ("\\!" if match["bang"] else "") + link(address) + re.sub(_UNSAFE, escape, rest)


def link(address: str) -> str:
    target = re.sub(r"&(?=#?\w+;)", "&amp;", f"http://{address}" if address.startswith("www") else address)
    target = target.translate({ord("("): "\\(", ord(")"): "\\)", ord("|"): "%7C"})
    return f"[{re.sub(_UNSAFE, escape, address)}]({target})"


def escape(match: re.Match[str]) -> str:
    char = match[0]
    if char in "\\|`*[]~_&#":
        return "\\" + char
    return {"\n": "<br>", "<": "&lt;"}.get(char) or f"&#{ord(char)};"


def split_address(word: str) -> tuple[str, str]:
    """An address, and the punctuation after it that belongs to the sentence."""
    end = len(word)
    unopened = {closer: word.count(closer) - word.count(opener) for closer, opener in _OPENERS.items()}
    while (last := word[end - 1]) in _TRAILING or unopened.get(last, 0) > 0:
        unopened[last] = unopened.get(last, 0) - 1
        end -= 1
    return word[:end], word[end:]


def _is_linked(word: str, before: str) -> bool:
    """Whether GitHub is sure to link this, after that character. If it did not, its marks would be read as markup."""
    host = re.match(r"(?:www\.|[A-Za-z]+://(?:[A-Za-z0-9.-]+@)?)[A-Za-z0-9][A-Za-z0-9.-]*+(?:[/:?#]|\Z)", word)
    return bool(host) and (not word.startswith("www") or before in ("", " ", "("))
