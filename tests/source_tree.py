"""The project's own source, for tests that hold it to a rule."""

import ast
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYERS = ("domain", "journal", "projections", "adapters", "engine", "entrypoints")


def nodes(*layers):
    """Each node of the syntax in these layers, or in all, with the path of its file."""
    for layer in layers or LAYERS:
        for path in (ROOT / layer).rglob("*.py"):
            yield from ((str(path.relative_to(ROOT)), node) for node in ast.walk(ast.parse(path.read_bytes())))
