"""The defaults of the Python API and of the command line's options. MCP's schemas state none."""

import inspect
from datetime import timedelta
from operator import attrgetter

import surface
from gsd_journal.engine import Project


def of_python(project, methods):
    """By method, such as `tasks.add`, and then by parameter."""
    functions = {"Project": Project} | {name: attrgetter(name)(project) for name in methods}
    return {
        name: {
            each.name: _plain(each.default)
            for each in inspect.signature(function).parameters.values()
            if each.default is not each.empty
        }
        for name, function in functions.items()
    }


def of_commands():
    """By command, and then by flag or argument."""
    return {
        name: {flag: _plain(each.to_info_dict()["default"]) for each in command.params for flag in each.opts}
        for name, command in surface.commands().items()
    }


def _plain(default):
    """As JSON holds it, in which a string enum is its word."""
    if isinstance(default, timedelta):
        return {"seconds": default.total_seconds()}
    return list(default) if isinstance(default, tuple) else default
