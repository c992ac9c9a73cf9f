"""Faults that take too long for the test suite. Usage: make soak, or python tests/soak.py [KILLS].

Each scenario ends by checking that nothing acknowledged was lost, and that `doctor` finds no fault after `recover`.
"""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from datetime import timedelta
from itertools import count
from pathlib import Path
from random import Random

from actions import NAMES, act
from gsd_journal.engine import Project, Refusal
from gsd_journal.engine.core import writer as recording
from support import Repo

WRITERS = 8
NOBODY = 65534


def new_project(folder, name):
    repo = Repo.create(folder / name)
    with Project.init(repo.path) as project:
        for seed in range(3):
            act(project, Random(seed), "plan")
    return repo


def require_whole(repo, acknowledged):
    """`acknowledged` holds ids of commands."""
    repo.gsd("recover")
    repo.gsd("doctor")
    assert not (lost := acknowledged - {event["command"] for event in repo.json("log")}), f"lost: {lost}"
    repo.gsd("decision", "add", "One more write, so that everything has travelled")
    state = repo.json("export")
    (repo.path / ".gsd/gsd.db").unlink()
    assert repo.json("export") == state
    repo.lose_database()
    assert repo.json("export") == state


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


def random_kills(folder, kills):
    repo, random, seeds = new_project(folder, "kills"), Random(1), count()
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


def full_disk(folder):
    """A real, small file system where one can be mounted; otherwise a limit on the size of files."""
    (small := folder / "small").mkdir()
    mounted = (
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", small], capture_output=True).returncode == 0
    )
    try:
        repo, accepted, refused = new_project(small, "full"), [], 0
        for room in range(0, 400_000, 8192):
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
        require_whole(repo, set())
    finally:
        if mounted:
            subprocess.run(["umount", small], check=True)
    return (
        f"{refused} writes refused and {len(accepted)} accepted, {'on a full tmpfs' if mounted else 'under ulimit -f'}"
    )


def read_only_folder(folder):
    repo = new_project(folder, "read-only")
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
    require_whole(repo, set())
    return "reads answered and the write was refused"


def truncated_database(folder):
    repo, random = new_project(folder, "truncated"), Random(2)
    database = repo.path / ".gsd/gsd.db"
    for _ in range(20):
        with repo.open() as project:
            for _ in range(10):
                act(project, random)
            project.decisions.add("The last before the damage")
            state = project.export()
        os.truncate(database, random.randrange(database.stat().st_size))
        repo.gsd("status", code=None)
        repo.gsd("recover")
        assert repo.json("export") == state
    require_whole(repo, set())
    return "cut at 20 random lengths"


def clock_that_jumps_back(folder):
    repo, random, real = new_project(folder, "clock"), Random(3), recording.datetime

    class Jumping(real):
        @classmethod
        def now(cls, zone):
            return real.now(zone) - timedelta(days=random.randrange(2000))

    acknowledged = set()
    recording.datetime = Jumping
    try:
        with repo.open() as project:
            name = project.milestones.add("Renamed again and again")
            for number in range(300):
                act(project, random, random.choice([each for each in NAMES if each not in ("undo", "plan")]))
                project.milestones.edit(name, title=str(number))
                acknowledged.update(last_command(project))
    finally:
        recording.datetime = real
    require_whole(repo, acknowledged)
    assert json.loads(repo.gsd("show", name, "--json").stdout)["title"] == "299"
    return "600 commands at random times in the past; the last edit still wins"


def main():
    kills = int(sys.argv[1]) if sys.argv[1:] else 1000
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {f"GIT_{who}_NAME": "soak" for who in ("AUTHOR", "COMMITTER")}
        os.environ |= {f"GIT_{who}_EMAIL": "soak@example.invalid" for who in ("AUTHOR", "COMMITTER")}
        os.environ |= {"GSD_HOME": f"{name}/home", "GSD_DEBUG": "1", "GIT_CONFIG_GLOBAL": os.devnull}
        for scenario in (read_only_folder, full_disk, truncated_database, clock_that_jumps_back, random_kills):
            arguments = [kills] if scenario is random_kills else []
            print(f"{scenario.__name__.replace('_', ' ')}: {scenario(Path(name), *arguments)}", flush=True)


if __name__ == "__main__":
    main()
