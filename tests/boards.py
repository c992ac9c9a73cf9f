"""A real `gsd web`, and the ways in which a browser or another program reaches it."""

import http.client
import json
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from agent_scripts import in_background


class Answer(NamedTuple):
    status: int
    headers: dict
    text: str


class Served:
    def __init__(self, process):
        self.process, self.address = process, process.stdout.readline().strip()
        parts = urlsplit(self.address)
        assert parts.hostname == "127.0.0.1", process.stderr.read()
        self.origin, self.port, self.token = f"http://{parts.netloc}", parts.port, parts.query.removeprefix("token=")

    def path(self, path="/", **query):
        return f"{path}?{urlencode({'token': self.token} | query)}"

    def url(self, path="/", **query):
        return self.origin + self.path(path, **query)

    def request(self, method, target, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def get(self, path="/", **query):
        return self.request("GET", self.path(path, **query))

    def do(self, action, **values):
        answer = self.request("POST", self.path(f"/do/{action}"), json.dumps(values), Origin=self.origin)
        return json.loads(answer.text) | {"status": answer.status}


@contextmanager
def serving(repo, *arguments):
    with in_background(repo, "web", *arguments) as process:
        yield Served(process)
