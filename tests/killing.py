"""Killing a command at each of its appends, commits and file operations in turn."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from support import Repo
from sweeps import sampled

# One process imports the engine, then forks a victim for each request, so that a kill costs no start-up.
KILLER = """
import json, os, signal, sqlite3, sys
from gsd_journal.engine import Project
from fork_server import import_all

import_all()

def step(*_):
    global left
    left -= 1
    if left == 0:
        os.kill(os.getpid(), signal.SIGKILL)

def connect(*arguments, real=sqlite3.connect, **options):
    connection = real(*arguments, **options)
    points = ("COMMIT", "INSERT INTO stored", "REPLACE INTO files", "UPDATE stored", "VACUUM", "PRAGMA wal_check")
    connection.set_trace_callback(lambda sql: sql.startswith(points) and step())
    return connection

for line in sys.stdin:
    folder, left, command = json.loads(line)
    if (child := os.fork()) == 0:
        sqlite3.connect = connect
        changes = ("os.rename", "os.remove", "os.mkdir", "os.truncate", "mmap.__new__")
        sys.addaudithook(lambda event, _: event in changes and step())
        project = Project(folder, actor="victim")
        eval(command)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def kills(source, command, prepare=lambda copy: None):
    """A copy of the repository for each point at which the command can be killed."""
    with subprocess.Popen(
        [sys.executable, "-c", KILLER],
        cwd=Path(__file__).parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as killer:
        for point in sampled(range(1, 500)):
            copy = shutil.copytree(
                source.path, source.path.with_name(f"killed-{point}"), ignore=shutil.ignore_patterns("hooks")
            )
            prepare(Repo(copy))
            print(json.dumps([str(copy), point, command]), file=killer.stdin, flush=True)
            if (code := int(killer.stdout.readline())) == 0:
                assert point > 10
                return
            assert code == -9
            yield Repo(copy)
