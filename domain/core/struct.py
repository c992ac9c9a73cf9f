"""The base of items and preferences."""

from inspect import get_annotations
from typing import Any, ClassVar, dataclass_transform, get_origin


@dataclass_transform(kw_only_default=True)
class Struct:
    """Written as a dataclass is, but no code is generated, since every command's start would pay for compiling it."""

    defaults: ClassVar[dict[str, Any]] = {}
    """Every attribute has one. Of a list, a mapping or a struct, each instance gets a new and empty one."""
    _fresh: ClassVar[list[tuple[str, type]]]

    def __init__(self, **values: Any) -> None:
        self.__dict__ = held = self.defaults | values
        for name, kind in self._fresh:
            if name not in values:
                held[name] = kind()

    def __init_subclass__(cls) -> None:
        origins: dict[str, object] = {name: get_origin(hint) for name, hint in get_annotations(cls).items()}
        cls.defaults = cls.defaults | {name: getattr(cls, name) for name in origins if origins[name] is not ClassVar}
        kinds = ((name, type(value)) for name, value in cls.defaults.items())
        cls._fresh = [(name, kind) for name, kind in kinds if issubclass(kind, list | dict | Struct)]
