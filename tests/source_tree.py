"""The project's own source, for tests that hold it to a rule."""

import ast
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYERS = ("domain", "journal", "projections", "adapters", "engine", "entrypoints")


def nodes(*layers):
    """Each node of the syntax in these layers, or in all, with the path of its file."""
    for layer in layers or LAYERS:
        for path, found in _parsed(layer).items():
            yield from ((path, node) for node in found)


@cache
def _parsed(layer):
    paths = (ROOT / layer).rglob("*.py")
    return {str(path.relative_to(ROOT)): list(ast.walk(ast.parse(path.read_bytes()))) for path in paths}
