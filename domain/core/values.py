"""The kinds of value that events are built from, each with the check that holds for every event, ours or not."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from math import isfinite
from typing import Annotated, Any

from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Invalid

RUNTIME_FOLDERS = ("exec", "journal", "quarantine", "runtime", "worktrees")
TOO_MANY_VALUES = f"holds more than the limit of {limits.PLAN_VALUES:,} values"
_JSON_VALUE = r'(?s)(?:"(?:[^"\\]++|\\.)*+"?|[^"\[{,]++|[\[{]\s*+[\]}])*+([\[{,]?)'
_LABEL = r"(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


class BadValue(Invalid):
    """The value at `place`, a path of keys and indexes, has this `problem`. An `unknown` one has no field."""

    def __init__(self, place: Sequence[int | str], problem: str, unknown: bool = False) -> None:
        name = next((step for step in reversed(place) if isinstance(step, str)), "value")
        super().__init__(f"The {'id' if name == 'label' else name[:60]} {problem}.")
        self.place, self.problem, self.unknown = place, problem, unknown


class Check:
    """A constraint in an annotation: a function that gives the value back, or raises `ValueError`."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core.core_schema import no_info_after_validator_function

        return no_info_after_validator_function(self.function, handler(source))


def such_that(holds: Callable[[Any], object], problem: str) -> Check:
    def check(value: Any) -> Any:
        if not holds(value):
            raise ValueError(problem)
        return value

    return Check(check)


def matching(pattern: str) -> Check:
    return such_that(re.compile(pattern).fullmatch, f"should match the pattern {pattern!r}")


def _at_most(limit: int) -> Check:
    def check(text: str) -> str:
        try:
            size = len(text.encode())
        except UnicodeEncodeError:
            raise ValueError("holds bytes that are not UTF-8; convert it, or type it again") from None
        if size > limit:
            raise ValueError(f"is larger than the limit of {limits.spell(limit)}; shorten it, or refer to a file")
        return text

    return Check(check)


def _label(text: str) -> str:
    if not re.fullmatch(_LABEL, text):
        raise ValueError(f"{text[:70]!r} cannot be an id; use up to 64 letters, digits, dots, dashes and underscores")
    return text


def document_path(text: str) -> str:
    parts = text.lower().split("/")
    if text and (
        any(part in ("", ".", "..", ".git") or "\0" in part or len(part.encode()) > 255 for part in parts)
        or not parts[-1].endswith(".md")
        or parts[0] in (*RUNTIME_FOLDERS, "preferences.md", "state.md")
    ):
        raise ValueError(f"{text[:200]!r} is not a place for a document under .gsd/")
    return text


Text = Annotated[str, _at_most(limits.TEXT)]
Title = Annotated[Text, such_that(str.strip, "is empty; give it some words")]
LongText = Annotated[str, _at_most(limits.DOCUMENT)]
Label = Annotated[str, Check(_label)]
Uid = Annotated[str, matching(r"[a-z0-9]{0,32}")]
Rank = Annotated[float, such_that(isfinite, "should be a finite number")]
Time = Annotated[str, matching(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")]
DocumentPath = Annotated[Text, Check(document_path)]


def several(values: Iterable[str]) -> list[str]:
    """A string passes for a sequence of strings, even with a type checker, and is meant as one of them."""
    return [values] if isinstance(values, str) else list(values)


def same_words(text: str, *others: str) -> bool:
    return bool(text.strip()) and text.strip().casefold() in (other.strip().casefold() for other in others)


def too_many_values(data: object, decoded: Callable[[object], object] = lambda value: value) -> bool:
    """Whether plain data is past a plan's limit. What it holds twice counts twice, so a cycle is past it too."""
    left, waiting = limits.PLAN_VALUES, [data]
    while waiting:
        value = decoded(waiting.pop())
        if isinstance(value, dict | list | tuple):
            if (left := left - len(value)) < 0:
                return True
            waiting += value.values() if isinstance(value, dict) else value
    return False


def too_many_json_values(text: str) -> bool:
    """The same of JSON text, before memory is spent on decoding it."""
    if sum(map(text.count, ",[{")) <= limits.PLAN_VALUES:
        return False
    values = re.finditer(_JSON_VALUE, text)
    return any(match[1] for match in islice(values, limits.PLAN_VALUES, limits.PLAN_VALUES + 1))
