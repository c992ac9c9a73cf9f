"""Large input is refused, or taken, within a gigabyte of memory."""

import json
import resource
import subprocess
import sys

import pytest
from pydantic import ValidationError

from gsd_journal.adapters.input import plan_file
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.event import event_class
from gsd_journal.domain.core.values import BadValue, too_many_json_values, too_many_values
from gsd_journal.entrypoints.mcp.connection import ClientConnection
from gsd_journal.entrypoints.mcp.tools import BY_NAME

MANY = 900_000
capped = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")


def filled(head, piece, tail):
    return head + piece * ((limits.PLAN - len(head.encode()) - len(tail)) // len(piece)) + tail


def keys(form):
    return "".join(form.format(number) for number in range(MANY))


def tasks(description):
    many = [{"title": f"Task {number}", "description": description} for number in range(31)]
    return json.dumps({"milestones": [{"title": "a", "slices": [{"title": "b", "tasks": many}]}]}, ensure_ascii=False)


def plan_within_a_gigabyte(repo, text):
    assert len(text.encode()) <= limits.PLAN
    return within_a_gigabyte(repo, text, "plan", "-")


def within_a_gigabyte(repo, text, *arguments):
    return subprocess.run(
        ["gsd", *arguments],
        input=text,
        cwd=repo.path,
        capture_output=True,
        encoding="utf-8",
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
    )


INVALID = {
    "lists": (lambda: filled('{"milestones":[', "[],", "[]]}"), "limit of 1,000,000 values"),
    "entries": (lambda: filled('{"milestones":[', f'"{"x" * 33}",', '"x"]}'), "line 1: milestones[0] should be"),
    "keys": (lambda: filled("{" + keys('"k{}":1,') + '"milestones":[]', " ", "}"), "k0 is not a known field"),
    "yaml": (lambda: filled("milestones:\n", "- x\n", ""), "limit of 1,000,000 values"),
    "lines": (lambda: filled("", "\n", "a: b: c"), "mapping values are not allowed"),
    "names": (lambda: filled('{"milestones":[{"depends_on":"😀', "ab,", '"}]}'), "limit of 1,000,000 values"),
    "text": (lambda: filled("milestones:\n- title: 😀", "x", ""), "line 2: milestones[0].title is larger than"),
    "aliases": (
        lambda: filled(f"a: &a [{'[],' * 3000}]\nmilestones: [{'*a,' * 9000}]\n#", "x", ""),
        "limit of 1,000,000 values",
    ),
    "units": (lambda: '{"milestones":[' + "{}," * MANY + "1]}", "limit of 100,000 units"),
    "escapes": (lambda: tasks("😀" + "<a" * 500_000), "milestones[0].slices[0] would make a document"),
}


@capped
@pytest.mark.parametrize("shape", INVALID)
def test_a_plan_as_large_as_may_be_is_refused_within_a_gigabyte(repo, project, shape):
    text, reason = INVALID[shape]
    result = plan_within_a_gigabyte(repo, text())
    assert (result.returncode, result.stderr[:7]) == (1, "error: ")
    assert reason in result.stderr
    assert len(result.stderr) < 500


@capped
def test_a_valid_plan_near_the_limit_is_applied_within_a_gigabyte(repo, project):
    assert plan_within_a_gigabyte(repo, tasks("word " * 209_000)).returncode == 0
    assert project.show("M001/S01/T31")["title"] == "Task 30"


BAD_ENTRIES = [[]] * 1000
BAD_VALUES = {f"k{number}": [] for number in range(1000)}


@pytest.mark.parametrize(
    "data",
    [
        {"milestones": BAD_ENTRIES},
        {"milestones": [BAD_VALUES] * 3},
        {"milestones": [{"details": BAD_VALUES}]},
        {"milestones": [{"slices": [{"tasks": [{"files": BAD_ENTRIES}] * 3}]}]},
        {"milestones": [{1: 2}]},
    ],
)
def test_plain_data_is_checked_only_as_far_as_its_first_error(data):
    with pytest.raises(BadValue) as raised:
        plan_file.from_data(data)
    assert raised.value.__cause__.error_count() == 1


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("task.added", {"label": "T01", "title": "a", "files": BAD_ENTRIES}),
        ("task.added", {"label": "T01", "title": None} | BAD_VALUES),
        ("task.edited", {"to": {"details": BAD_VALUES}, "was": {}}),
        ("task.completed", {"evidence": [BAD_VALUES] * 1000}),
    ],
)
def test_an_event_is_checked_only_as_far_as_its_first_errors(name, data):
    event = event_class(name)
    with pytest.raises(BadValue) as raised:
        event.restore(data, event.schema_version)
    assert raised.value.__cause__.error_count() < 10


def test_a_tool_call_is_checked_only_as_far_as_its_first_error():
    with pytest.raises(ValidationError) as raised:
        BY_NAME["gsd_plan_milestone"].arguments.model_validate({"slices": [1] * 1000})
    assert raised.value.error_count() == 1


@pytest.mark.parametrize(
    "arguments",
    [
        {"slices": [{}] * MANY},
        {"slices": [{"notes": [1] * MANY}] * 2},
        {"slices": [json.dumps({"notes": [1] * MANY})] * 2},
        {"dependsOn": "a," * MANY},
    ],
    ids=["entries", "values", "values as text", "ids"],
)
def test_a_tool_call_past_the_limits_is_refused(repo, project, arguments):
    reply = ClientConnection(repo.path).call("gsd_plan_milestone", arguments)
    assert reply.failed
    assert "more than the limit" in reply.text


@capped
def test_the_server_refuses_a_call_too_large_to_decode_and_goes_on(repo, project):
    call = filled(
        '"method":"tools/call","params":{"name":"gsd_plan_milestone","arguments":{"id":9,"a":[', "[],", "1]}}"
    )
    lines = [f'{{"jsonrpc":"2.0","id":1,{call}}}', f'{{{call},"id":"two","jsonrpc":"2.0"}}']
    result = within_a_gigabyte(repo, "\n".join([*lines, '{"jsonrpc":"2.0","id":3,"method":"ping"}\n']), "mcp")
    replies = [json.loads(line) for line in result.stdout.splitlines()]
    assert [reply["id"] for reply in replies] == [1, "two", 3]
    assert all("limit of 1,000,000 values" in reply["error"]["message"] for reply in replies[:2])


def test_plain_data_that_holds_itself_is_refused(project):
    plan = {"milestones": []}
    plan["milestones"] += [plan] * 100
    with pytest.raises(Refusal, match="limit of 1,000,000 values"):
        project.plan(plan)


@pytest.mark.parametrize("limit", range(1, 9))
def test_json_text_is_counted_as_its_data_is(monkeypatch, limit):
    monkeypatch.setattr(limits, "PLAN_VALUES", limit)
    data = {"a": [[], {}, 'commas, [brackets] and "quotes, {too}\\'], "b": {"c": None}}
    assert too_many_json_values(json.dumps(data, indent=1)) == too_many_values(data) == (limit < 6)
