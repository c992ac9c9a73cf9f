"""Scenarios and their recordings, as text. A recording is its scenario with each result's shape filled in, less
what earlier releases recorded of it. A scenario that has been released can grow only at its end.

    $ gsd show M009 --json  -> exit 1        a line of shell; what it prints is read if it says --json
    mcp gsd_show {"id": "M009"}  -> error    a call of an MCP tool
    >>> project.show("M009")  -> Refusal     a Python expression

A step without an arrow succeeds. A backslash continues a line, and # begins a comment.
"""

import re
from typing import NamedTuple


class Step(NamedTuple):
    text: str
    failure: str
    shape: dict[str, str]


def read(path):
    steps = []
    for line in re.sub(r"\\\n *", "", path.read_text(encoding="utf-8")).splitlines():
        if line.startswith(" "):
            place, _, type_ = line.strip().partition("  ")
            steps[-1].shape[place] = type_
        elif line and not line.startswith("#"):
            text, _, failure = line.partition("  -> ")
            steps.append(Step(text, failure, {}))
    return steps


def write(path, steps):
    with path.open("w", encoding="utf-8") as file:
        for text, failure, shape in steps:
            print(f"{text}  -> {failure}" if failure else text, file=file)
            file.writelines(f"    {place}  {type_}\n" for place, type_ in shape.items())
