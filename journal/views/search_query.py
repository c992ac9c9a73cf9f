"""From whatever was typed to a valid FTS5 expression. What makes no sense as an operator is taken as a word."""

import re
import unicodedata
from collections.abc import Iterator

GAP = "\u200b"
# Scripts that put no spaces between words: Thai, Lao, kana, Han and Hangul. Each character is indexed as a word.
_UNSPACED = "[\u0e00-\u0eff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff]"
_UNPRINTABLE = re.compile("[\x00-\x08\ud800-\udfff]")
_TOKEN = re.compile(r'-?"[^"]*"\*?|[()]|[^\s()"]+')
_OPERATORS = ("AND", "OR", "NOT")
_DEEPEST = 8


def indexable(text: str) -> str:
    text = _UNPRINTABLE.sub(" ", text)
    if text.isascii():
        return text
    return re.sub(f"{_UNSPACED}+", lambda run: GAP.join(["", *run[0], ""]), unicodedata.normalize("NFKC", text))


def expression(query: str) -> str:
    """The expression, which is empty if the query holds no word."""
    tokens = _TOKEN.findall(re.sub("[“”„「」]", '"', indexable(query)))
    tokens = [token for token in tokens if token in "()" or any(map(str.isalnum, token))]
    found = _group(iter(tokens), 0)
    if len(tokens) > 1 and all(token.isalnum() and token not in _OPERATORS for token in tokens):
        return f"({found}) OR {_phrase(' '.join(tokens))}"  # the same matches, but the words together rank higher
    return found


def _group(tokens: Iterator[str], depth: int) -> str:
    terms: list[tuple[str, str]] = []
    for token in tokens:
        if token == ")" and depth:
            break
        if token == "(" and depth < _DEEPEST:
            if inner := _group(tokens, depth + 1):
                terms.append(("", f"({inner})"))
        elif token not in "()":
            terms.append((token, _phrase(token)))
    alternatives: list[tuple[list[str], list[str]]] = [([], [])]
    negated = False
    for place, (token, term) in enumerate(terms):
        wanted, unwanted = alternatives[-1]
        if token in _OPERATORS and not negated and place + 1 < len(terms) and (wanted or unwanted):
            negated = token == "NOT"
            if token == "OR":
                alternatives.append(([], []))
        else:
            (unwanted if negated or re.match("-[^-]", token) else wanted).append(term)
            negated = False
    return " OR ".join(_all_of(wanted, unwanted) for wanted, unwanted in alternatives)


def _all_of(wanted: list[str], unwanted: list[str]) -> str:
    if wanted and unwanted:
        return f"({' AND '.join(wanted)}) NOT ({' OR '.join(unwanted)})"
    return " AND ".join(wanted or unwanted)


def _phrase(token: str) -> str:
    words = token.replace('"', " ")
    return f'"{words}"{"*" * token.endswith("*")}'
