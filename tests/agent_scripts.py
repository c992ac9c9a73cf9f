"""Scripted agents for tests, and ways to watch what they did."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import starting

SCRIPTED = [sys.executable, str(Path(__file__).parents[1] / "examples/scripted_agent.py")]
NO_REVIEWS = {"skip_uat": True, "skip_reassess": True}
WRITE = 'echo "$GSD_UNIT" >> "$NAME.txt"; write_named_files'
"""What a task does by default: `M001/S01/T01` adds a line to `M001-T01.txt`, and to each file that it names."""
_PRELUDE = """\
NAME=$(echo "$GSD_UNIT" | sed 's|/S[0-9]*/|-|; s|/|-|')
echo "$GSD_UNIT" >> "$NOTES/calls"
echo "$PWD" > "$NOTES/$NAME.folder"
cat > "$NOTES/$NAME.prompt"
first() { mkdir "$NOTES/$NAME.once" 2>/dev/null; }
kill_gsd() {
    above=$PPID
    until [ "$(ps -o comm= -p $above)" = gsd ]; do above=$(ps -o ppid= -p $above); [ $above -gt 1 ] || return; done
    kill -9 $above
}
mark() { : > "$NOTES/$1"; }
write_named_files() {
    for path in $(sed -n '/^Files:$/,/^[^-]/s/^- //p' "$NOTES/$NAME.prompt"); do
        mkdir -p "$(dirname "$path")"; echo "$GSD_UNIT" >> "$path"
    done
}
until_marked() { until [ -e "$NOTES/$1" ]; do sleep 0.02; done; }
"""


class Agent:
    """A shell script as the project's agent. It keeps notes outside the repository."""

    def __init__(self, repo, script=WRITE, **preferences):
        self.repo, self.notes = repo, repo.path.with_name("notes")
        self.notes.mkdir(exist_ok=True)
        self.path = self.notes / "agent.sh"
        self.path.write_text(f"NOTES='{self.notes}'\n{_PRELUDE}{script}\n")
        command = ["sh", str(self.path)]
        self.preferences = {"agent": {"command": command, "interactive": command}, "phases": NO_REVIEWS}
        self.prefer(**preferences)

    def prefer(self, **preferences):
        self.preferences |= preferences
        self.repo.prefer(json.dumps(self.preferences))

    def note(self, name):
        path = self.notes / name
        return path.read_text().strip() if path.exists() else ""

    def calls(self):
        return self.note("calls").split()

    def mark(self, name):
        (self.notes / name).touch()

    def await_mark(self, *names):
        eventually(lambda: all((self.notes / name).exists() for name in names))


def milestones(*tasks_of_each):
    """A plan of milestones with one slice each. A task is a dict of its fields, and needs no title."""
    return {
        "milestones": [
            {
                "title": f"Milestone {number}",
                "slices": [{"title": "Slice", "tasks": [{"title": "Work"} | task for task in tasks]}],
            }
            for number, tasks in enumerate(tasks_of_each, 1)
        ]
    }


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.03)
    return result


def trailers(repo, key, revision="HEAD"):
    return repo.git("log", "--reverse", f"--format=%(trailers:key={key},valueonly)", revision).split()


def events(project, type):
    return [entry["id"] for entry in project.history.log(type=type)]


def gone(pid):
    """Whether a process that an agent noted has ended. Nothing may be there to reap an orphan."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] in ("", "Z")


@contextmanager
def in_background(repo, *arguments):
    with starting.gsd(arguments, repo.path, os.environ) as process:
        process.stdin.close()
        process.stdin = None
        yield process
