"""Writes down what the installed release does and stores. `record.sh` runs this in that release's own Python."""

import json
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from operator import attrgetter
from pathlib import Path

import surface
from promises import defaults, steps
from promises.client import Client
from support import Repo

HERE = Path(__file__).parent
QUESTIONS = [
    "export",
    "status",
    "next --all",
    "log",
    "diff 1",
    "show M002",
    "show M003/S01/T01",
    "show D001",
    "why D001",
    "search invoices",
    "task list",
    "decision list",
    "requirement list",
    "knowledge list",
    "doc show context M003",
    "output M002",
    "parallel status",
]


def record(release, work):
    (release / "scenarios").mkdir(parents=True)
    for scenario in sorted(HERE.glob("scenarios/*.txt")):
        steps.write(release / "scenarios" / scenario.name, play(scenario, Repo.create(work / scenario.stem / "shop")))
    repo = Repo.create(work / "journal/shop")
    play(HERE / "every_event.txt", repo)
    keep_journal(repo, release / "journal")
    with repo.open() as project:
        names = public_names(project)
        save(release / "names.json", names)
        save(release / "python-defaults.json", defaults.of_python(project, names["methods"]))
        save(release / "command-defaults.json", defaults.of_commands())


def play(scenario, repo):
    with Client(repo) as client:
        taken = []
        for step in steps.read(scenario):
            taken.append(client.take(step.text))
            if taken[-1].failure != step.failure:
                sys.exit(f"{scenario.name}: {step.text}\ngave {taken[-1].failure or 'no failure'}.\n{client.said}")
        return taken


def public_names(project):
    lines = "\n".join(sorted(surface.current()))
    members = re.findall(r"^python Project\.([\w.]+)$", lines, re.MULTILINE)
    return {
        "commands": list(surface.commands()),
        "tools": re.findall(r"^mcp (\w+)$", lines, re.MULTILINE),
        "methods": [name for name in members if callable(attrgetter(name)(project))],
        "events": sorted(surface.event_classes()),
    }


def keep_journal(repo, folder):
    shutil.copytree(repo.path / ".gsd/journal/events", folder / "events")
    (folder / "gsd.sql").write_text(dump(repo.path / ".gsd/gsd.db"), encoding="utf-8")
    elsewhere = Repo(repo.path.with_name("elsewhere"))  # which lacks what only that checkout knew: workers and output
    shutil.copytree(folder / "events", elsewhere.path / ".gsd/journal/events")
    answers = {question: elsewhere.json(*question.split()) for question in QUESTIONS}
    del answers["status"]["notices"]
    save(folder / "answers.json", answers)
    for name, content in repo.documents().items():
        Repo(folder / "documents").write(name, content)


def dump(path):
    with closing(sqlite3.connect(path)) as stored, closing(sqlite3.connect(":memory:")) as copy:
        stored.backup(copy)
        copy.executescript(  # what it knew of that checkout
            "DELETE FROM meta WHERE key IN ('place', 'signs'); DELETE FROM files; UPDATE segments SET stat = NULL"
        )
        pragmas = [
            f"PRAGMA {name} = {stored.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version", "journal_mode")
        ]
        return "\n".join([*pragmas, *copy.iterdump(), ""])


def save(path, table):
    """An entry to a line."""
    entries = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items())
    path.write_text("{\n" + ",\n".join(entries) + "\n}\n")


if __name__ == "__main__":
    record(*map(Path, sys.argv[1:]))
