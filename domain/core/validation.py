"""Checking data from outside with pydantic, and saying what is wrong with it."""

from collections.abc import Callable, Container, Mapping
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import core_schema

from gsd_journal.domain.core.values import BadValue

T = TypeVar("T")
_WORDING = {"extra_forbidden": "is not a known field", "missing": "is required"}
_WORDING |= dict.fromkeys(("bool_parsing", "bool_type"), "should be true or false")
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def validated(kind: type[T], data: object) -> T:
    try:
        checked: T = _adapter(kind).validator.validate_python(data)
    except ValidationError as error:
        raise explain(error) from error
    return checked


def explain(error: ValidationError) -> BadValue:
    """Where a value is wrong, and how, in words that never repeat a large input."""
    first = error.errors(include_url=False, include_input=False)[0]
    problem = _WORDING.get(first["type"], first["msg"].removeprefix("Value error, ").removeprefix("Input "))
    return BadValue(first["loc"], problem, unknown=first["type"] == "extra_forbidden")


def schema_of(
    model: type, handler: Any, fields: Mapping[str, Any], required: Container[str], build: Callable[[Any], object]
) -> core_schema.CoreSchema:
    """pydantic's schema for a mapping with these fields and no others, of which `build` makes the model."""

    def up_to_first_unknown_field(data: Any) -> object:
        if not isinstance(data, dict) or len(data) <= len(fields):
            return vars(data) if isinstance(data, model) else data
        unknown = islice((name for name in data if name not in fields), 1)
        return {name: data[name] for name in (*fields, *unknown) if name in data}

    typed = {
        name: core_schema.typed_dict_field(handler.generate_schema(annotation), required=name in required)
        for name, annotation in fields.items()
    }
    stop_at_first_error(schema := core_schema.typed_dict_schema(typed, extra_behavior="forbid"))
    built = core_schema.no_info_after_validator_function(build, schema)
    return core_schema.no_info_before_validator_function(up_to_first_unknown_field, built)


def stop_at_first_error(schema: Any) -> None:
    """Make each list and mapping in a pydantic schema give up at a bad entry. An error takes over a kilobyte."""
    if schema["type"] in ("list", "dict"):
        schema["fail_fast"] = True
    inner = [schema[key] for key in ("schema", "items_schema", "values_schema") if key in schema]
    for each in (*inner, *schema.get("fields", {}).values()):
        stop_at_first_error(each)
