"""Faults of the machine under everyday commands: writers that die, a disk that fails, a clock that jumps."""

import json
import os
import select
import shutil
import signal
import subprocess
import time
import traceback
from contextlib import suppress
from datetime import timedelta
from itertools import count
from random import Random

from actions import NAMES, act
from gsd_journal.engine import Project, Refusal
from gsd_journal.engine.core import writer as recording
from soak.checks import require_whole
from support import Repo

WRITERS = 8
NOBODY = 65534
ROOM = 400_000
"""Free bytes that are enough for a write."""


def new_project(folder):
    repo = Repo.create(folder / "repo")
    with Project.init(repo.path) as project:
        for seed in range(3):
            act(project, Random(seed), "plan")
    return repo


def in_a_child(action):
    if (child := os.fork()) == 0:
        try:
            action()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    return child


def last_command(project):
    return [event["command"] for event in project.history.log(actor=project.actor, limit=1)]


def killed_writers(folder, random, sized):
    repo, kills, seeds = new_project(folder), sized(1000), count(random.randrange(1 << 32))
    receipts, sender = os.pipe()
    # Typing into KNOWLEDGE.md is left out: an editor that is killed halfway through a save is no fault of ours.
    names = [name for name in NAMES if name != "type a rule"]

    def start():
        seed = next(seeds)

        def write_for_ever():
            own, project = Random(seed), Project(repo.path, actor=f"writer-{seed}")
            while True:
                act(project, own, own.choice(names))
                os.write(sender, "".join(f"{command}\n" for command in last_command(project)).encode())

        return in_a_child(write_for_ever)

    def kill(writer):
        os.kill(writer, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(writer, 0)[1]) == -signal.SIGKILL, "a writer failed by itself"

    writers, received = [start() for _ in range(WRITERS)], b""
    try:
        for _ in range(kills):
            time.sleep(random.uniform(0, 0.15))
            kill(writers.pop(random.randrange(WRITERS)))
            writers.append(start())
            while select.select([receipts], [], [], 0)[0]:
                received += os.read(receipts, 1 << 16)
    finally:
        for writer in writers:
            os.kill(writer, signal.SIGKILL)
            os.waitpid(writer, 0)
    acknowledged = set(received.decode().split())
    require_whole(repo, acknowledged)
    return f"{kills:,} kills among {WRITERS} writers, {len(acknowledged):,} acknowledged commands"


def full_disk(folder, random, sized):
    """A real, small file system where one can be mounted; otherwise a limit on the size of files."""
    (small := folder / "small").mkdir()
    mounted = (
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", small], capture_output=True).returncode == 0
    )
    try:
        repo, accepted, refused = new_project(small), [], 0
        for room in (0, *sorted(random.sample(range(1, ROOM), sized(48))), ROOM):
            ballast, limit = small / "ballast", "unlimited" if mounted else room // 512
            if mounted:
                ballast.write_bytes(bytes(max(0, shutil.disk_usage(small).free - room)))
            command = ["sh", "-c", f'ulimit -f {limit}; exec gsd decision add "$0"', f"{room} {'x' * 3000}"]
            done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
            assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
            accepted += [str(room)] * (done.returncode == 0)
            refused += done.returncode
            ballast.unlink(missing_ok=True)
        assert accepted and refused
        assert [each["decision"].split()[0] for each in repo.json("decision", "list")] == accepted
        require_whole(repo)
    finally:
        if mounted:
            subprocess.run(["umount", small], check=True)
    return (
        f"{refused} writes refused and {len(accepted)} accepted, {'on a full tmpfs' if mounted else 'under ulimit -f'}"
    )


def read_only_folder(folder, random, sized):
    repo = new_project(folder)
    state = repo.json("export")

    def use():
        if os.geteuid() == 0:  # root may write anywhere
            os.setuid(NOBODY)
        project = Project(repo.path, actor="reader")
        assert project.export() == state
        with suppress(Refusal):
            project.decisions.add("Cannot be recorded")
            raise AssertionError("a write to a read-only folder was acknowledged")

    with Project(repo.path) as project:  # loads what the child needs while it can still be read
        project.decisions.add("Recorded")
        state = project.export()
    subprocess.run(["chmod", "-R", "a+rX,a-w", folder], check=True)
    try:
        assert os.waitpid(in_a_child(use), 0)[1] == 0
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)
    assert repo.json("export") == state
    require_whole(repo)
    return "reads answered and the write was refused"


def truncated_database(folder, random, sized):
    repo, cuts = new_project(folder), sized(20)
    database = repo.path / ".gsd/gsd.db"
    for _ in range(cuts):
        with repo.open() as project:
            for _ in range(10):
                act(project, random)
            project.decisions.add("The last before the damage")
            state = project.export()
        os.truncate(database, random.randrange(database.stat().st_size))
        repo.gsd("status", code=None)
        repo.gsd("recover")
        assert repo.json("export") == state
    require_whole(repo)
    return f"cut at {cuts} random lengths"


def clock_that_jumps_back(folder, random, sized):
    repo, edits, real = new_project(folder), sized(300), recording.datetime

    class Jumping(real):
        @classmethod
        def now(cls, zone):
            return real.now(zone) - timedelta(days=random.randrange(2000))

    acknowledged = set()
    recording.datetime = Jumping
    try:
        with repo.open() as project:
            name = project.milestones.add("Renamed again and again")
            for number in range(1, edits + 1):
                act(project, random, random.choice([each for each in NAMES if each not in ("undo", "plan")]))
                project.milestones.edit(name, title=str(number))
                acknowledged.update(last_command(project))
    finally:
        recording.datetime = real
    require_whole(repo, acknowledged)
    assert json.loads(repo.gsd("show", name, "--json").stdout)["title"] == str(edits)
    return f"{2 * edits} commands at random times in the past; the last edit still wins"
