"""A program learns why it was refused, and what to do next, without reading the message."""

import ast
import os
import re
import subprocess

import pytest

import surface
from gsd_journal.engine import Refusal
from source_tree import ROOT, nodes


def calls(*names):
    return [
        (f"{path}:{node.lineno}", node)
        for path, node in nodes()
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names
    ]


def refusal_classes():
    bases = {node.name: set(map(ast.unparse, node.bases)) for _, node in nodes() if isinstance(node, ast.ClassDef)}
    found = {"Refusal"}
    while more := {name for name in bases if bases[name] & found} - found:
        found |= more
    return found


def texts_outside_a_run(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Run"):
        for child in ast.iter_child_nodes(node):
            yield from texts_outside_a_run(child)


@pytest.mark.parametrize(
    ("command", "code", "advised"),
    [
        ("show M009", "not-found", ["gsd status"]),
        ("task complete M001/S01/T02", "wrong-state", ["gsd task skip M001/S01/T01"]),
        ("task add M001/S01 Copy --id T01", "invalid", []),
        ("-C nowhere status", "unavailable", []),
        ("worktree path nowhere", "not-found", ["gsd worktree list"]),
    ],
)
def test_json_gives_the_code_the_message_and_the_next_commands(repo, planned, command, code, advised):
    said = repo.gsd(*command.split(), code=1)
    assert said.stdout == ""
    message = said.stderr.removeprefix("error: ").rstrip("\n")
    assert repo.json(*command.split(), code=1) == {"error": {"code": code, "message": message, "next": advised}}


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_refusal_that_nobody_reads_keeps_its_message_and_exit_code(repo, project, monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        done = subprocess.run(["gsd", "show", "X9", "--json"], cwd=repo.path, stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1) and b"There is no item X9" in done.stderr


def test_the_api_gives_the_same_and_the_advice_works(repo, planned):
    with pytest.raises(Refusal) as refused:
        planned.tasks.complete("M001/S01/T02")
    assert refused.value.code == "wrong-state"
    [advised] = refused.value.next
    repo.gsd(*advised.split()[1:])
    assert planned.tasks.complete("M001/S01/T02") == "M001/S01/T02"


def test_the_manual_lists_every_code_and_no_other():
    assigned = (node for _, node in nodes() if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "code")
    codes = {Refusal.code} | {node.value.value for node in assigned if isinstance(node.value, ast.Constant)}
    table = (ROOT / "docs/cli.md").read_text().partition("| Code |")[2].partition("\n\n")[0]
    assert set(re.findall(r"^\| `([a-z-]+)`", table, re.MULTILINE)) == codes


def test_each_command_that_a_refusal_advises_is_among_its_next():
    advice = re.compile(rf"(?:[Rr]un:?|with:|[Tt]hen:) gsd ({'|'.join(surface.commands())})\b")
    made = calls(*refusal_classes())
    assert len(made) > 100
    assert [place for place, call in made if any(map(advice.search, texts_outside_a_run(call)))] == []
