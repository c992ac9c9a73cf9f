"""Data that is checked as it is made: the base of every event and plan.

A field's annotation holds its constraints, once. pydantic applies them to all that comes from outside. Loading it would
double the time of a write, so values that a decider makes, and that have exactly their types, pass the same constraints
without it. Any other value is still pydantic's to convert or to refuse.
"""

from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import Annotated, Any, ClassVar, Literal, Self, dataclass_transform, get_args, get_origin, get_type_hints

from gsd_journal.domain.core.fields import Field
from gsd_journal.domain.core.items import Item
from gsd_journal.domain.core.values import Check, Text

Checker = Callable[[Any], Any]


@dataclass_transform(kw_only_default=True)
class Model:
    """An instance holds only the fields that were given. The others are read from its class, so change none."""

    item: ClassVar[type[Item]] = Item
    """It also has the fields that this item declares."""
    since_format_2: ClassVar[tuple[str, ...]] = ()
    """Those of its own fields that release 1.0 does not know."""

    def __init__(self, /, **values: Any) -> None:
        model: Any = type(self)
        try:
            self.__dict__ = _checker(model)(values).__dict__
        except (ValueError, OverflowError):
            self.__dict__ = self.parse(values).__dict__

    @classmethod
    def parse(cls, data: object) -> Self:
        """From data that came from outside. It raises `BadValue`."""
        from gsd_journal.domain.core.validation import validated

        return validated(cls, data)

    @classmethod
    @cache
    def fields(cls) -> dict[str, Any]:
        hints = get_type_hints(cls, include_extras=True)
        return {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar} | {
            each.name: _annotation(each) for each in cls.item.declared
        }

    @classmethod
    @cache
    def required(cls) -> frozenset[str]:
        return frozenset(name for name in cls.fields() if not hasattr(cls, name)) - {
            each.name for each in cls.item.declared
        }

    @classmethod
    def known_part(cls, data: Any) -> Any:
        """The data without the keys that a later release has added, at any depth."""
        if not isinstance(data, dict):
            return [cls.known_part(each) for each in data] if isinstance(data, list) else data
        inner = cls._inner_models()
        known = (name for name in data if name in cls.fields())
        return {name: inner[name].known_part(data[name]) if name in inner else data[name] for name in known}

    @classmethod
    def fits_format_1(cls, data: Any) -> bool:
        """Whether release 1.0 knows each of its keys."""
        if not isinstance(data, dict):
            return not isinstance(data, list) or all(map(cls.fits_format_1, data))
        inner = cls._inner_models().items()
        return data.keys() <= cls._first_fields() and all(model.fits_format_1(data.get(name)) for name, model in inner)

    @classmethod
    @cache
    def _first_fields(cls) -> frozenset[str]:
        return frozenset(cls.fields()) - {
            *cls.since_format_2,
            *(each.name for each in cls.item.declared if each.since > 1),
        }

    @classmethod
    @cache
    def _inner_models(cls) -> dict[str, type["Model"]]:
        held = {name: get_args(hint)[0] if get_origin(hint) is list else hint for name, hint in cls.fields().items()}
        return {name: hint for name, hint in held.items() if isinstance(hint, type) and issubclass(hint, Model)}

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from gsd_journal.domain.core.validation import schema_of

        return schema_of(cls, handler, cls.fields(), cls.required(), cls._holding)

    @classmethod
    def _holding(cls, checked: dict[str, Any]) -> Self:
        made = object.__new__(cls)
        made.__dict__ = checked
        return made

    def given(self) -> dict[str, Any]:
        """The fields that were set, as opposed to left at their default."""
        return dict(self.__dict__)

    def data(self) -> dict[str, Any]:
        """The same as JSON values."""
        return {name: _as_data(value) for name, value in self.__dict__.items()}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.__dict__})"


def _annotation(field: Field) -> Any:
    plain = Literal[field.choices] if field.choices else list[Text] if field.many else Text
    return Annotated[plain, Check(field.tidy)] if field.tidy else plain


def _as_data(value: Any) -> Any:
    if isinstance(value, Model):
        return value.data()
    return [_as_data(each) for each in value] if isinstance(value, list) else value


@cache
def _checker(annotation: Any) -> Checker:
    """What gives a copy of a value that plainly fits the annotation, and raises `ValueError` for any other."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        steps = (_checker(arguments[0]), *(check.function for check in arguments[1:]))
        return lambda value: reduce(lambda checked, step: step(checked), steps, value)
    if origin is Literal:
        return lambda value: arguments[arguments.index(value)]
    if origin is list:
        entry = _checker(arguments[0])
        return lambda values: [entry(each) for each in _exactly(values, list)]
    if origin is dict:
        key, entry = map(_checker, arguments)
        return lambda values: {key(name): entry(each) for name, each in _exactly(values, dict).items()}
    if origin is None and issubclass(annotation, Model):
        return _model_checker(annotation, {name: _checker(hint) for name, hint in annotation.fields().items()})
    if annotation is float:
        return lambda value: float(_exactly(value, float, int))
    return lambda value: _exactly(value, annotation)


def _model_checker(model: type[Model], checkers: Mapping[str, Checker]) -> Checker:
    def check(values: Any) -> Model:
        if type(values) is model:
            return values
        if not model.required() <= _exactly(values, dict).keys() <= checkers.keys():
            raise ValueError
        return model._holding({name: each(values[name]) for name, each in checkers.items() if name in values})

    return check


def _exactly(value: Any, *types: object) -> Any:
    if type(value) not in types:
        raise ValueError
    return value
