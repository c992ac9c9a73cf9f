"""Every command, flag, tool, method and event field that a release had is still there."""

import collections.abc
import inspect
import typing

import surface
from gsd_journal import engine


def test_nothing_public_has_gone():
    assert {line for line in surface.released() - surface.current() if not line.startswith("needs ")} == set()


def test_all_that_is_public_is_in_the_snapshot():
    """To add to it, run `python tests/surface.py`. A new `needs` line on an old name breaks its callers."""
    assert surface.current() - surface.released() == set()


def test_the_type_of_every_result_can_be_imported_from_the_engine():
    exported = {name: getattr(engine, name) for name in engine.__all__}
    project = engine.Project()
    subjects = [getattr(project, name) for name, each in vars(engine.Project).items() if hasattr(each, "attrname")]
    methods = [each for owner in (project, *subjects) for each in inspect.getmembers(owner, inspect.ismethod)]
    waiting = [inspect.signature(method).return_annotation for name, method in methods if not name.startswith("_")]
    ours = set()
    while waiting:
        hint = waiting.pop()
        hint = getattr(hint, "__forward_arg__", hint)
        hint = eval(hint, {**vars(typing), **exported}) if isinstance(hint, str) else hint
        if inspect.isclass(hint) and hint.__module__.startswith("gsd_journal") and hint not in ours:
            ours.add(hint)
            waiting += typing.get_type_hints(hint).values() if hint is not engine.Project else ()
        elif typing.get_origin(hint) not in (typing.Literal, collections.abc.Generator):
            waiting += typing.get_args(hint)
    assert len(ours) > 30
    assert ours - set(exported.values()) == set()
