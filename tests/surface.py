"""All that a program may rely on, as lines of text. `python tests/surface.py` adds what is new to the snapshot."""

import inspect
import re
import typing
from functools import cached_property
from operator import attrgetter
from pathlib import Path

import click

from gsd_journal import engine
from gsd_journal.domain.core.event import _CLASSES
from gsd_journal.domain.core.registry import domain_modules
from gsd_journal.entrypoints.cli.root import cli

SNAPSHOT = Path(__file__).parent / "fixtures/surface.txt"


def commands(group=cli, prefix=""):
    found = {}
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        found |= commands(command, f"{prefix}{name} ") if isinstance(command, click.Group) else {prefix + name: command}
    return found


def event_classes():
    ours = {module.__name__ for module in domain_modules()}
    return {name: event for name, event in _CLASSES.items() if event.__module__ in ours}


def _command_lines():
    groups = {name: cli.get_command(click.Context(cli), name) for name in cli.list_commands(click.Context(cli))}
    runnable = {name: group for name, group in groups.items() if getattr(group, "invoke_without_command", False)}
    yield from (f"cli gsd {flag}" for each in cli.params for flag in each.opts)
    for name, command in (commands() | runnable).items():
        yield f"cli gsd {name}"
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        yield from (f"cli gsd {name} argument {place}: {each.name}" for place, each in enumerate(arguments, 1))
        for each in command.params:
            yield from (f"cli gsd {name} {flag}" for flag in each.opts + each.secondary_opts if flag[0] == "-")
            yield from (f"cli gsd {name} {each.opts[0]} = {value}" for value in getattr(each.type, "choices", ()))
            if each.required:
                yield f"needs cli gsd {name} {each.opts[0]}"


def _mcp_lines():
    from gsd_journal.entrypoints.mcp.server import described
    from gsd_journal.entrypoints.mcp.tools import TOOLS

    def parameters(path, schema):
        schema = schema.get("items", schema)
        yield from (f"{path} = {value}" for value in schema.get("enum", ()))
        yield from (f"needs {path}.{name}" for name in schema.get("required", ()))
        for name, inner in schema.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from parameters(f"{path}.{name}", inner)

    for tool in TOOLS:
        yield from (f"mcp {name}" for name in (tool.name, *tool.aliases))
        yield from parameters(f"mcp {tool.name}", described(tool).input_schema)


def _python_lines(path="Project", owner=engine.Project):
    for name, member in inspect.getmembers(owner):
        if name.startswith("_") or name == "kind":
            continue
        yield f"python {path}.{name}"
        if isinstance(member, cached_property):
            yield from _python_lines(f"{path}.{name}", type(getattr(engine.Project(), name)))
        elif inspect.isroutine(member):
            yield from _signature_lines(f"python {path}.{name}", member)


def _signature_lines(path, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters, 1):
        if each.kind is each.VAR_KEYWORD:
            for keywords in typing.get_args(each.annotation):
                yield from (f"{path}({key}=)" for key in keywords.__annotations__)
            continue
        yield f"{path}({each.name}=)"
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"{path} argument {place}: {each.name}"
        if each.default is each.empty and each.kind is not each.VAR_POSITIONAL:
            yield f"needs {path}({each.name}=)"


def _event_lines():
    for name, event in event_classes().items():
        yield f"event {name}"
        yield from (f"event {name}.{field}" for field in event.fields())


def current():
    exported = (f"python {name}" for name in engine.__all__)
    made = _signature_lines("python Project", engine.Project.__init__)
    methods = {*_python_lines(), *_python_lines("Follower", engine.Follower)}
    return {*_command_lines(), *_mcp_lines(), *exported, *made, *methods, *_event_lines()}


def names():
    """By kind, without their parameters."""
    lines, project = "\n".join(sorted(current())), engine.Project()
    members = re.findall(r"^python Project\.([\w.]+)$", lines, re.MULTILINE)
    return {
        "commands": list(commands()),
        "tools": re.findall(r"^mcp (\w+)$", lines, re.MULTILINE),
        "methods": [name for name in members if callable(attrgetter(name)(project))],
        "events": sorted(event_classes()),
    }


def released():
    return set(SNAPSHOT.read_text().splitlines()) if SNAPSHOT.exists() else set()


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(released() | current())))
