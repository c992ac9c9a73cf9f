"""The kinds of value that events are built from, each with the check that holds for every event, ours or not."""

import re
from collections.abc import Callable
from itertools import islice
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError

from gsd_journal.domain.core import limits

RUNTIME_FOLDERS = ("exec", "journal", "quarantine", "runtime", "worktrees")
UNKNOWN_FIELD = "is not a known field"
TOO_MANY_VALUES = f"holds more than the limit of {limits.PLAN_VALUES:,} values"
_JSON_VALUE = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^"\[{,]++|[\[{]\s*+[\]}])*+([\[{,]?)', re.DOTALL)
_LABEL = re.compile(r"(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


def _at_most(limit: int) -> AfterValidator:
    def check(text: str) -> str:
        try:
            size = len(text.encode())
        except UnicodeEncodeError:
            raise ValueError("holds bytes that are not UTF-8; convert it, or type it again") from None
        if size > limit:
            raise ValueError(f"is larger than the limit of {limits.spell(limit)}; shorten it, or refer to a file")
        return text

    return AfterValidator(check)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; give it some words")
    return text


def _label(text: str) -> str:
    if not _LABEL.fullmatch(text):
        raise ValueError(f"{text[:70]!r} cannot be an id; use up to 64 letters, digits, dots, dashes and underscores")
    return text


def _document_path(text: str) -> str:
    parts = text.lower().split("/")
    if text and (
        any(part in ("", ".", "..", ".git") or "\0" in part or len(part.encode()) > 255 for part in parts)
        or not parts[-1].endswith(".md")
        or parts[0] in (*RUNTIME_FOLDERS, "preferences.md", "state.md")
    ):
        raise ValueError(f"{text[:200]!r} is not a place for a document under .gsd/")
    return text


Text = Annotated[str, _at_most(limits.TEXT)]
Title = Annotated[Text, AfterValidator(_not_blank)]
LongText = Annotated[str, _at_most(limits.DOCUMENT)]
Label = Annotated[str, AfterValidator(_label)]
Uid = Annotated[str, Field(pattern=r"^[a-z0-9]{0,32}$")]
Rank = Annotated[float, Field(allow_inf_nan=False)]
Time = Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$")]
DocumentPath = Annotated[str, AfterValidator(_document_path)]


def stop_at_first_error(schema: Any) -> None:
    """Make each list and mapping in a pydantic schema give up at a bad entry. An error takes over a kilobyte."""
    if schema["type"] in ("list", "dict"):
        schema["fail_fast"] = True
    inner = [schema[key] for key in ("schema", "items_schema", "values_schema") if key in schema]
    for each in (*inner, *schema.get("fields", {}).values()):
        stop_at_first_error(each)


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
    return any(match[1] for match in islice(_JSON_VALUE.finditer(text), limits.PLAN_VALUES, limits.PLAN_VALUES + 1))


def explain(error: ValidationError) -> tuple[tuple[int | str, ...], str]:
    """Where a value is wrong, and how, in words that never repeat a large input."""
    first = error.errors(include_url=False, include_input=False)[0]
    wording = {"extra_forbidden": UNKNOWN_FIELD, "missing": "is required"}
    wording |= dict.fromkeys(("bool_parsing", "bool_type"), "should be true or false")
    message = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return first["loc"], wording.get(first["type"], message)
