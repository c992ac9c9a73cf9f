"""Starting `gsd`: from cold or, with `--warm`, as a fork of a process that has done the imports.

A fork is a real process too, with its own arguments, environment, folder, streams, signals and exit code, and it runs
the real `main`. Only a cold start shows an import that is missing.
"""

import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE

_READ_AT_START = ("PYTHON", "LANG", "LC_", "LOCPATH", "TZ")
_server = _server_origin = None


@contextmanager
def gsd(arguments, folder, environment):
    """The running command, with a pipe of text for each stream. It is killed at the end."""
    command = ["gsd", *map(str, arguments)]
    if _server and _server_origin == _origin(environment):
        process = Fork(_server, command, folder, environment)
    else:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, text=True, stdin=PIPE, stdout=PIPE, stderr=PIPE
        )
    with process:
        try:
            yield process
        finally:
            process.kill()


def _origin(environment):
    """What a fork cannot change: which program it is, and the variables that Python reads as it starts."""
    variables = {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}
    return shutil.which("gsd", path=environment["PATH"]), variables


@contextmanager
def warm():
    global _server, _server_origin
    ours, theirs = socket.socketpair()
    program = [sys.executable, "-P", Path(__file__).with_name("fork_server.py"), shutil.which("gsd")]
    # Python sets up each stream for its kind, so the server's are pipes as its children's will be.
    with ours, subprocess.Popen(program, stdin=theirs, stdout=PIPE, stderr=PIPE, text=True) as process:
        theirs.close()
        _server, _server_origin = ours, _origin(os.environ)
        try:
            yield
        finally:
            _server = None
            process.kill()
        assert not (complaint := process.stderr.read()), complaint


class Fork:
    """As much of `subprocess.Popen` as the tests use, for a child of `fork_server.py`."""

    def __init__(self, server, command, folder, environment):
        self.args, self.returncode = command, None
        (given, stdin), (stdout, printed), (stderr, complained) = os.pipe(), os.pipe(), os.pipe()
        self.stdin, self.stdout, self.stderr = os.fdopen(stdin, "w"), os.fdopen(stdout), os.fdopen(stderr)
        self._line, theirs = socket.socketpair()
        descriptors = [given, printed, complained, theirs.detach()]
        socket.send_fds(server, [b"."], descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        self._line.sendall(json.dumps([command[1:], os.path.abspath(folder), dict(environment)]).encode())
        self._line.shutdown(socket.SHUT_WR)
        self.pid = self._hear()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for stream in filter(None, (self.stdin, self.stdout, self.stderr)):
            stream.close()
        self.wait()
        self._line.close()

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            ended = select.poll()
            ended.register(self._line, select.POLLIN)
            if not ended.poll(timeout and timeout * 1000):
                raise subprocess.TimeoutExpired(self.args, timeout)
            self.returncode = self._hear()
        return self.returncode

    def communicate(self, input=None, timeout=None):
        with ThreadPoolExecutor() as threads:
            fed = threads.submit(self._feed, input)
            outputs = [threads.submit(stream.read) for stream in (self.stdout, self.stderr)]
            try:
                self.wait(timeout)
            finally:
                self.kill()
        fed.result()
        return tuple(output.result() for output in outputs)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _feed(self, input):
        if self.stdin:
            with suppress(BrokenPipeError), self.stdin:
                self.stdin.write(input or "")

    def _hear(self):
        number = self._line.recv(4, socket.MSG_WAITALL)
        assert number, "the fork server has ended"
        return int.from_bytes(number, signed=True)
