"""The shape of a result: the type at each path in it, merged over the entries of its lists."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePath

VOCABULARY = (".change", ".code", ".isolation", ".kind", ".outcome", ".phase", ".state", ".status", ".tie", ".verdict")
"""Programs branch on the words under these keys, so there the word is part of the shape."""
_PLAIN = {type(None): "null", bool: "bool", int | float: "number", str: "str", PurePath: "path"}


def shape(value):
    """Such as `{"$": "list", "$[]": "object", "$[].id": "null | str"}`."""
    types = defaultdict(set)
    for path, type_ in _walk("$", value):
        types[path].add(type_)
    return {path: " | ".join(sorted(types[path])) for path in sorted(types)}


def departures(released, current):
    """What a program that was written against the released shape would miss. More keys are no departure."""
    return [
        f"{path} was {type_}, and is {current.get(path, 'gone')}"
        for path, type_ in released.items()
        if current.get(path) != type_
    ]


def within(new, old):
    """`new`, without the keys that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(new[key], old[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(within, new, old), *new[len(old) :]]
    return new


def _walk(path, value):
    type_, parts = _parted(value)
    yield path, f'"{value}"' if type_ == "str" and path.endswith(VOCABULARY) else type_
    for step, part in parts:
        yield from _walk(path + step, part)


def _parted(value):
    for plain, name in _PLAIN.items():
        if isinstance(value, plain):
            return name, []
    if isinstance(value, Mapping):
        return "object", _named(value)
    if hasattr(value, "_fields"):  # it may be unpacked, so the order and the number of its fields count
        return f"tuple({', '.join(value._fields)})", _named(value._asdict())
    if isinstance(value, list | tuple):
        return "list" if isinstance(value, list) else "tuple", [("[]", each) for each in value]
    return "instance", _named({name: each for name, each in vars(value).items() if not name.startswith("_")})


def _named(parts):
    return [(f".{name}", part) for name, part in parts.items()]
