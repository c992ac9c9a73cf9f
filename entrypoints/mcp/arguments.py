"""A tool's arguments: described to the model in few tokens, read leniently, and with none of their prose lost."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model, model_validator
from pydantic.alias_generators import to_camel

from gsd_journal.domain.core import limits
from gsd_journal.domain.core.fields import Shape
from gsd_journal.domain.core.items import Item
from gsd_journal.domain.core.validation import stop_at_first_error
from gsd_journal.domain.core.values import TOO_MANY_VALUES, too_many_json_values, too_many_values
from gsd_journal.projections.markdown.markup import indented

T = TypeVar("T")
A = TypeVar("A", bound="Arguments")
Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
STRINGS: Schema = {"type": "array", "items": TEXT}
_HEADINGS = {"narrative": "What Happened", "boundarymapmarkdown": "Boundary Map", "followups": "Follow-ups"}


def texts(*names: str) -> dict[str, Schema]:
    return dict.fromkeys(names, TEXT)


def objects(*names: str) -> Schema:
    return {"type": "array", "items": {"type": "object", "properties": texts(*names)}}


def heading(name: str) -> str:
    """`Known Issues` for `knownIssues` or `known_issues`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", " ", name).split()
    spelt = " ".join("UAT" if word.lower() == "uat" else word[0].upper() + word[1:] for word in words)
    return _HEADINGS.get(_squashed(name), spelt or "Notes")


def spell(value: object) -> str:
    """Any JSON value as markdown."""
    if isinstance(value, list):
        return "\n".join(f"- {indented(text).lstrip()}" for each in value if (text := spell(each)))
    if isinstance(value, dict):
        spelt = ((heading(name), spell(each)) for name, each in value.items())
        return "\n".join(f"{name}:{chr(10) if text[:2] == '- ' else ' '}{text}" for name, text in spelt if text)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


def _squashed(name: str) -> str:
    return name.replace("_", "").lower()


def _decoded(value: object) -> object:
    """Models often send a list or an object as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        if too_many_json_values(value):
            raise ValueError(TOO_MANY_VALUES)
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def too_large(arguments: object) -> bool:
    """Whether a call holds more values than a plan may, with those that were sent as JSON text."""
    try:
        return too_many_values(arguments, _decoded)
    except ValueError:
        return True


def _bounded(entries: Iterable[T]) -> list[T]:
    found = list(islice(entries, limits.PLAN_UNITS + 1))
    if len(found) > limits.PLAN_UNITS:
        raise ValueError(f"holds more than the limit of {limits.PLAN_UNITS:,} entries")
    return found


def _listed(value: object) -> list[object]:
    value = _decoded(value)
    return _bounded(each for each in (value if isinstance(value, list) else [value]) if each not in (None, ""))


def _ids(value: object) -> list[str]:
    return _bounded(name[0] for each in _listed(value) for name in re.finditer(r"[^\s,]+", spell(each)))


def _phrase(value: object) -> str:
    """For a field that stands on one line, where a list reads better with commas than with bullets."""
    return ", ".join(map(spell, value)) if isinstance(value, list) else spell(value)


Listed = BeforeValidator(_listed)
Prose = Annotated[str, BeforeValidator(spell)]
Phrase = Annotated[str, BeforeValidator(_phrase)]
Strings = Annotated[list[Prose], Listed]
Ids = Annotated[list[str], BeforeValidator(_ids)]
Limit = Annotated[int, Field(ge=1)]
Word = BeforeValidator(lambda value: re.sub(r"[_ ]", "-", value.strip().lower()) if isinstance(value, str) else value)


class Arguments(BaseModel):
    """Fields are what the engine acts on. Whatever else is sent is prose, whether or not `sections` asks for it."""

    model_config = ConfigDict(
        extra="allow", alias_generator=to_camel, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )
    sections: ClassVar[Mapping[str, Schema]] = {}
    synonyms: ClassVar[Mapping[str, str]] = {}
    unlisted: ClassVar[tuple[str, ...]] = ()
    """Fields that are accepted, but not worth their tokens in the list."""

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: object) -> object:
        """Take camelCase and snake_case alike, and null or a blank id as left out."""
        if not isinstance(data := _decoded(data), dict):
            return data
        names = {_squashed(name): field.alias or name for name, field in cls.model_fields.items()}
        names |= {_squashed(alias): alias for alias in names.values()}
        names |= {_squashed(synonym): names[_squashed(name)] for synonym, name in cls.synonyms.items()}
        respelt: dict[str, object] = {}
        for sent, value in data.items():
            name: str = names.get(_squashed(sent)) or sent
            if value is not None and not (value == "" and name.endswith(("Id", "_id"))):
                respelt[sent if name != sent and (name in data or name in respelt) else name] = value
        return respelt

    def prose(self) -> dict[str, str]:
        """By heading, all that no field took."""
        extra, kept = self.model_extra or {}, dict[str, str]()
        order = {_squashed(name): place for place, name in enumerate(self.sections)}
        for name in sorted(extra, key=lambda name: order.get(_squashed(name), len(order))):
            if (text := spell(extra[name])).strip():
                kept[heading(name)] = "\n\n".join(filter(None, (kept.get(heading(name)), text)))
        return kept

    def declared(self, kind: type[Item]) -> dict[str, Any]:
        """What was given of the item's fields, with the prose as its details."""
        values = {field.name: getattr(self, field.name) for field in kind.declared}
        details = self.prose()
        for field in kind.declared:
            if values[field.name] and field.is_prose(values[field.name]):
                details[field.heading], values[field.name] = values[field.name], None
        return {name: value for name, value in values.items() if value is not None} | {"details": details}

    def account(self) -> str:
        """The prose as one markdown text."""
        return "\n\n".join(f"## {name}\n\n{text}" for name, text in self.prose().items())

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        schema = handler(source)
        stop_at_first_error(handler.resolve_ref_schema(schema))
        return schema

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: Any) -> Schema:
        schema: Schema = handler.resolve_ref_schema(handler(core))
        listed = {name: each for name, each in schema["properties"].items() if name not in cls.unlisted}
        schema["properties"] = listed | dict(cls.sections)
        return schema

    @classmethod
    def listing(cls) -> Schema:
        schema = cls.model_json_schema()
        return _lean(schema, schema.get("$defs", {}))


class SnakeArguments(Arguments):
    """For the tools whose parameters GSD spells in snake_case."""

    model_config = ConfigDict(alias_generator=None)


def with_fields(kind: type[Item]) -> Callable[[type[A]], type[A]]:
    """Give a tool's arguments an optional parameter for each field that the item declares and they lack."""
    types: dict[Shape, Any] = {"command": str, "line": Phrase, "prose": Prose}

    def extend(arguments: type[A]) -> type[A]:
        parameters: dict[str, Any] = {
            each.name: (
                (Annotated[Literal[each.choices], Word] if each.choices else types.get(each.shape, Strings)) | None,
                Field(
                    None, alias=each.parameter if issubclass(arguments, SnakeArguments) else to_camel(each.parameter)
                ),
            )
            for each in kind.declared
            if each.name not in arguments.model_fields
        }
        return create_model(arguments.__name__, __base__=arguments, **parameters)

    return extend


def _lean(schema: Schema, definitions: Mapping[str, Schema]) -> Schema:
    """Only the keywords that every client's model understands: no references, unions, titles or defaults."""
    if "$ref" in schema:
        return _lean(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    schema = schema | schema.get("anyOf", [{}])[0]
    if "$ref" in schema:
        return _lean(schema, definitions)
    lean = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    if "properties" in schema:
        lean["properties"] = {name: _lean(each, definitions) for name, each in schema["properties"].items()}
    elif "description" in schema:
        lean["description"] = schema["description"]
    if "items" in schema:
        lean["items"] = _lean(schema["items"], definitions)
    return lean
