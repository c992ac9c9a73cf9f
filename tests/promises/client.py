"""A program that uses gsd in all three ways: as a command, over MCP's wire, and through the Python API."""

import json
import os
import subprocess
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from threading import Event
from unittest.mock import patch

from gsd_journal.engine import AlreadyDone, NeedsAttention, Project, Refusal
from promises.shapes import shape
from promises.steps import Step


class Client(ExitStack):
    def __init__(self, repo):
        super().__init__()
        self.repo = repo
        self.said = ""
        """What the last step said to a person, which tells why it failed."""

    def take(self, text):
        """Take one step of a scenario, and give it as it went."""
        prompt, _, rest = text.partition(" ")
        self.said = ""
        return Step(text, *{"$": self._shell, "mcp": self._tool, ">>>": self._python}[prompt](rest))

    def call(self, tool, arguments):
        """Whether a tool failed, and its answer: a JSON value, or else a sentence."""
        result = _request(self._server, "tools/call", name=tool, arguments=arguments)
        answer = self.said = result["content"][0]["text"]
        with suppress(ValueError):
            answer = json.loads(answer)
        return result["isError"], answer

    def _shell(self, line):
        done = subprocess.run(
            line, shell=True, cwd=self.repo.path, input="", capture_output=True, text=True, timeout=120
        )
        self.said = done.stderr
        assert "Traceback" not in done.stderr, done.stderr  # a crash exits with 1, as a refusal does
        failure = f"exit {done.returncode}" if done.returncode else ""
        return failure, shape(json.loads(done.stdout)) if "--json" in line and done.stdout else {}

    def _tool(self, line):
        tool, _, arguments = line.partition(" ")
        failed, answer = self.call(tool, json.loads(arguments or "{}"))
        assert "failed unexpectedly" not in self.said, self.said
        return "error" if failed else "", shape(answer)

    def _python(self, expression):
        try:
            return "", shape(eval(expression, self._names))
        except Refusal as refusal:
            self.said = str(refusal)
            kind = next(kind for kind in (AlreadyDone, NeedsAttention, Refusal) if isinstance(refusal, kind))
            return kind.__name__, shape({"code": refusal.code, "next": refusal.next}) | shape(refusal)

    @cached_property
    def _names(self):
        project = self.enter_context(self.repo.open())
        names = {"Event": Event, "Path": Path, "Project": Project, "project": project, "enter": self.enter_context}
        return names | {"export": lambda **variables: bool(self.enter_context(patch.dict(os.environ, variables)))}

    @cached_property
    def _server(self):
        pipe = subprocess.PIPE
        server = self.enter_context(subprocess.Popen(["gsd", "mcp"], cwd=self.repo.path, stdin=pipe, stdout=pipe))
        about = {"name": "tester", "version": "1"}
        _request(server, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
        _send(server, method="notifications/initialized")
        return server


def _request(server, method, **params):
    _send(server, id=1, method=method, params=params)
    return json.loads(server.stdout.readline())["result"]


def _send(server, **message):
    server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    server.stdin.flush()
