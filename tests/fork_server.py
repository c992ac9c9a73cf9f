"""Imports gsd once, and then forks for each request that comes on stdin, which is a socket.

usage: fork_server.py PROGRAM

A request is four descriptors: the child's streams, and a line. On that the child reads its arguments, folder and
environment, and the server sends its process id and, in the end, its exit code.
"""

import gc
import json
import os
import pkgutil
import select
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

PACKAGES = ("domain", "journal", "projections", "adapters", "engine", "entrypoints.cli", "entrypoints.web")


def import_all():
    """But for what few commands need, which would make every fork dearer."""
    gc.disable()
    for package in (import_module(f"gsd_journal.{name}") for name in PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if ".postgres." not in module.name:
                import_module(module.name)
    gc.freeze()
    gc.enable()


def serve():
    """Returns only in a child, with the descriptors of its request."""
    lines = {}
    requests = socket.socket(fileno=os.dup(0))
    woken, waking = socket.socketpair()
    waking.setblocking(False)
    signal.set_wakeup_fd(waking.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while True:
        if woken in select.select([requests, woken], [], [])[0]:
            woken.recv(4096)
            reap(lines)
            continue
        if not (descriptors := socket.recv_fds(requests, 1, 4)[1]):
            sys.exit()
        *streams, line = descriptors
        if not (child := os.fork()):
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for each in (requests, woken, waking, *lines.values()):
                each.close()
            return streams, line
        for stream in streams:
            os.close(stream)
        lines[child] = socket.socket(fileno=line)
        say(lines[child], child)


def reap(lines):
    for child in list(lines):
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            with lines.pop(child) as line:
                say(line, os.waitstatus_to_exitcode(status))


def say(line, number):
    with suppress(BrokenPipeError):
        line.sendall(number.to_bytes(4, signed=True))


def become(program, streams, line):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with open(line) as request:
        arguments, folder, environment = json.load(request)
    sys.argv = [program, *arguments]
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with suppress(OSError):
        Path("/proc/self/comm").write_text("gsd")  # the name that `ps` shows


if __name__ == "__main__":
    from gsd_journal.entrypoints.cli.main import main

    import_all()
    become(sys.argv[1], *serve())
    sys.exit(main())
