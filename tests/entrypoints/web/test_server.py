"""The board's server, as any program on this machine finds it."""

import html
import json
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from agent_scripts import eventually, in_background
from boards import serving
from git_support import executable
from support import Repo

PAGES = ["/", "/time", "/needs", "/records", "/show/M001", "/show/M001/S01/T02", "/output/M001"]
T01 = "M001/S01/T01"


def test_every_request_needs_the_token(planned, served):
    for path in [*PAGES, "/changes", "/board.js", "/morph.js", "/board.css", "/do/capture", "/nothing"]:
        for query in ("", "?token=", f"?token={served.token[:-1]}", f"?token={served.token}x", "?token=%C3%A9%FF"):
            for method in ("GET", "POST"):
                answer = served.request(method, path + query, '{"text": "Idea"}', Origin=served.origin)
                assert (answer.status, "lacks the board's token" in answer.text) == (403, True), path
    assert planned.tasks.inbox() == []
    assert [served.get(path).status for path in PAGES] == [200] * len(PAGES)
    assert "Set-Cookie" not in served.get().headers


def test_the_token_is_hexadecimal_and_new_at_each_start(repo, served):
    with serving(repo) as other:
        assert re.fullmatch("[0-9a-f]{32}", served.token) and other.token != served.token


def test_another_host_name_or_origin_is_refused_even_with_the_token(planned, served):
    port, capture = served.port, served.path("/do/capture")
    for host in ("board.invalid", f"board.invalid:{port}", f"localhost.board.invalid:{port}", "127.0.0.1", ""):
        assert served.request("GET", served.path(), Host=host).status == 403, host
        assert served.request("POST", capture, '{"text": "x"}', Host=host, Origin=f"http://{host}").status == 403
    for origin in ("http://board.invalid", "null", f"http://127.0.0.1:{port + 1}", f"https://127.0.0.1:{port}"):
        assert served.request("GET", served.path(), Origin=origin).status == 403, origin
        assert served.request("POST", capture, '{"text": "x"}', Origin=origin).status == 403, origin
    assert served.request("POST", capture, '{"text": "x"}').status == 403
    assert planned.tasks.inbox() == []
    local = f"localhost:{port}"
    assert served.request("POST", capture, '{"text": "x"}', Host=local, Origin=f"http://{local}").status == 200


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="it reads Linux's table of sockets")
def test_it_listens_on_loopback_alone(served):
    rows = [line.split() for name in Path("/proc/net").glob("tcp*") for line in name.read_text().splitlines()[1:]]
    listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{served.port:04X}")]
    assert listening == [f"0100007F:{served.port:04X}"]


def test_every_answer_has_the_content_policy(planned, served):
    for answer in (served.get(), served.get("/nothing"), served.get("/board.js"), served.request("GET", "/")):
        policy = dict(each.split(" ", 1) for each in answer.headers["Content-Security-Policy"].split("; "))
        assert (policy["default-src"], policy["script-src"], policy["frame-ancestors"]) == (
            "'none'",
            "'self'",
            "'none'",
        )
        assert answer.headers["X-Content-Type-Options"] == "nosniff"


def test_following_every_link_changes_nothing_and_finds_a_page(planned, repo, served):
    planned.decisions.add("Money", choice="Cents", scope="M001")
    planned.tasks.capture("An idea", labels=["ui"])
    planned.tasks.complete(T01)
    before = planned.history.log(), repo.documents(), repo.git("status", "--porcelain")
    seen, waiting = set(), [served.path()]
    while waiting and len(seen) < 120:
        if (target := waiting.pop(0)) not in seen:
            seen.add(target)
            answer = served.request("GET", target)
            assert answer.status == 200, target
            waiting += map(html.unescape, re.findall(r'(?:href|src)="(/[^"]*)"', answer.text))
    assert len(seen) > 40
    assert served.get("/do/capture", text="Idea").status == 405
    assert (planned.history.log(), repo.documents(), repo.git("status", "--porcelain")) == before


def test_no_request_can_name_a_program(planned, repo, served):
    repo.prefer("verification_on_complete: true")
    ran = "touch ran"
    assert (
        "does not change a task's verify"
        in served.do("edit", kind="task", id=T01, was={"verify": ""}, verify=ran)["message"]
    )
    assert served.do("add", title="New", where="quick", verify=ran)["status"] == 400
    assert served.do("capture", text="New", verify=ran)["status"] == 400
    assert served.do("complete", kind="task", id=T01, check=ran)["status"] == 400
    for name in ("branch", "at", "since"):
        assert served.get("/time", **{name: "--output=ran"}).status == 404
    assert served.do("complete", kind="task", id=T01)["status"] == 200
    assert not (repo.path / "ran").exists() and planned.show(T01)["verify"] == ""


def test_bad_input_is_refused_with_its_cause(planned, served):
    for query, cause in [
        ({"page": "0"}, "should be greater"),
        ({"priority": "9"}, "should be from 0"),
        ({"within": "M009"}, "There is no unit M009"),
        ({"within": T01}, "is a task"),
        ({"at": "soon"}, "is not a position"),
        ({"q": "x" * 1001}, "at most 1000"),
    ]:
        answer = served.get(**query)
        assert (answer.status in (400, 404), cause in answer.text) == (True, True), query
    assert "There is no item" in served.get("/show/%00/%FF").text
    assert "no such page" in served.get("/nothing").text
    head = planned.history.log(limit=1)
    for body in (
        "",
        "[]",
        "{",
        '{"id": 1, "text": []}',
        '{"project": 1}',
        '{"id": "M001", "text": "\\ud800"}',
        b"\xff",
    ):
        answer = served.request("POST", served.path("/do/note"), body, Origin=served.origin)
        assert (answer.status, json.loads(answer.text)["code"]) == (400, "invalid"), body
    assert served.do("edit", kind="task", id=T01, was={"depends_on": [None]}, depends_on="T02")["code"] == "invalid"
    assert "has to say what it saw" in served.do("edit", kind="task", id=T01, title="Blind")["message"]
    assert served.do("note", id=T01, text="x" * (8 << 20))["code"] == "too-large"
    assert served.do("redact", text="Billing")["message"] == "The board has no such action."
    assert planned.history.log(limit=1) == head


def test_lists_that_are_nested_too_deep_to_draw_are_shown_as_typed(planned, served):
    planned.ask(T01, "".join(f"{'  ' * depth}-\n" for depth in range(400)) + "<b>Which?")
    assert [(each.status, "&lt;b&gt;Which?" in each.text) for each in map(served.get, ("/needs", f"/show/{T01}"))] == [
        (200, True)
    ] * 2


def test_an_edit_of_a_list_leaves_an_entry_of_several_lines_whole(planned, served):
    planned.tasks.edit(T01, criteria=(was := ["First\nof two", "Other"]))
    served.do("edit", kind="task", id=T01, was={"criteria": was}, criteria="Zero\nFirst\nof two\n\n Other\nThird")
    assert planned.show(T01)["criteria"] == ["Zero", *was, "Third"]


def test_an_edit_that_would_bring_a_redacted_secret_back_says_so(planned, served):
    planned.tasks.edit(T01, description=(was := "The key is hunter2-9f8e7d6c5b"))
    planned.redact("hunter2-9f8e7d6c5b")
    refused = served.do("edit", kind="task", id=T01, was={"description": was}, description=f"{was}, still")
    assert (refused["status"], "A secret has been taken out" in refused["message"]) == (409, True)


def test_it_goes_on_when_the_worktree_that_it_was_started_in_is_gone(planned, repo):
    repo.commit()
    repo.gsd("worktree", "add", "spike")
    with serving(Repo(repo.path / ".gsd-worktrees/spike")) as board:
        repo.gsd("worktree", "remove", "spike", "--force")
        assert board.do("capture", text="Idea")["id"] == "Q001"
        assert [board.get(path).status for path in PAGES] == [200] * len(PAGES)


def test_a_port_in_use_or_a_folder_with_no_project_is_said(repo, project, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = repo.gsd("web", "--port", port, code=1)
    assert (refused.stdout, f"Port {port} is in use" in refused.stderr) == ("", True)
    (tmp_path / "empty").mkdir()
    assert "gsd init" in repo.gsd("-C", tmp_path / "empty", "web", code=1).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_stops_quietly_while_a_page_listens_and_its_port_is_free_at_once(repo, served, number):
    with socket.create_connection(("127.0.0.1", served.port)) as page:
        page.sendall(f"GET {served.path('/changes')} HTTP/1.1\r\nHost: 127.0.0.1:{served.port}\r\n\r\n".encode())
        assert b"text/event-stream" in page.recv(4096)
        served.process.send_signal(number)
        assert served.process.wait(60) == 0
    assert served.process.stderr.read() == "note: The board acts as tester. Press Ctrl-C to stop it.\n"
    with serving(repo, "--port", str(served.port)) as again:
        assert (again.get().status, served.get().status) == (200, 403)


def test_open_hands_the_address_to_the_browser(repo, project, tmp_path, monkeypatch):
    opened = tmp_path / "opened"
    monkeypatch.setenv("BROWSER", str(executable(repo.write("../browser", f'#!/bin/sh\necho "$1" > {opened}\n'))))
    with in_background(repo, "web", "--open", "--json") as process:
        address = json.loads(process.stdout.readline())["url"]
        eventually(lambda: opened.exists() and opened.read_text() == f"{address}\n")


def test_listing_the_commands_loads_nothing_of_the_board():
    script = "import sys; from gsd_journal.entrypoints.cli.root import run; run(); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True)
    assert "live board" in done.stdout
    assert not {"starlette", "uvicorn", "gsd_journal.engine.display"} & set(done.stderr.split())


def test_the_first_page_stays_small_however_much_there_is_and_however_long(project, served):
    long = '"é<' * 300
    task = {"title": long, "labels": [f"{n}{long}" for n in range(6)], "assignee": long, "priority": 0}
    slices = [{"title": long, "tasks": [task] * 15}]
    project.plan({"milestones": [{"title": long, "slices": slices}] * 5 + [{"title": long}] * 60})
    for number in range(1, 6):
        for label in range(1, 6):
            project.tasks.complete(f"M00{number}/S01/T{label:02d}")
            project.tasks.block(f"M00{number}/S01/T{label + 5:02d}", reason=long)
    files = [served.get(path).text.encode() for path in ("/", "/board.css", "/morph.js", "/board.js")]
    assert files[0].count(b'<li class="task') == 75
    assert sum(map(len, files)) < 300_000


def test_a_failing_verdict_needs_a_person_until_it_is_put_right(project, repo):
    project.slices.add(project.milestones.add("Billing"), "Invoices")
    project.slices.complete("M001/S01")
    project.slices.uat("M001/S01", "fail", "Rounding is wrong")
    with serving(repo) as served:
        assert "Rounding is wrong" in served.get("/needs").text
        project.slices.uat("M001/S01", "pass")
        assert "Nothing needs you" in served.get("/needs").text
