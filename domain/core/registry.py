"""Finding the definition of a stored name. Kinds and events register themselves when their module is loaded."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from types import ModuleType
from typing import TypeVar

from gsd_journal import domain

T = TypeVar("T")


def definition(registry: Mapping[str, T], name: str) -> T | None:
    """Load the domain's modules until the name is registered, so that a command pays only for what it meets."""
    for _ in () if name in registry else domain_modules():
        if name in registry:
            break
    return registry.get(name)


def domain_modules() -> Iterator[ModuleType]:
    from pkgutil import walk_packages

    names = (module.name for module in walk_packages(domain.__path__, f"{domain.__name__}."))
    return (import_module(name) for name in names if not name.endswith(".validation"))  # that only brings pydantic
