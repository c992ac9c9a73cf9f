"""Writes down what the installed release does and stores. `record.sh` runs this in that release's own Python."""

import json
import re
import shutil
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import surface
from promises import defaults, steps
from promises.client import Client
from promises.releases import promised
from promises.shapes import departures
from support import Repo

HERE = Path(__file__).parent
QUESTIONS = [
    "export",
    "status",
    "next --all",
    "log --actor tester",
    "log --actor reviewer",
    "diff 1",
    "show Q002",
    "show shop-3",
    "why D001",
    "search invoices",
    "doc show context M003",
    "output M002",
    "impact",
]


def record(release, work):
    (release / "scenarios").mkdir(parents=True)
    for scenario in sorted(HERE.glob("scenarios/*.txt")):
        taken, earlier = play(scenario, Repo.create(work / scenario.stem / "shop")), promised(scenario.name)
        if taken != earlier:
            steps.write(release / "scenarios" / scenario.name, beyond(earlier, taken))
    repo = Repo.create(work / "journal/shop")
    play(HERE / "every_event.txt", repo)
    keep_journal(repo, release / "journal")
    with repo.open() as project:
        names = surface.names()
        save(release / "names.json", names)
        save(release / "python-defaults.json", defaults.of_python(project, names["methods"]))
        save(release / "command-defaults.json", defaults.of_commands())
    require_anonymous(release, work)


def play(scenario, repo):
    with Client(repo) as client:
        taken = []
        for step in steps.read(scenario):
            taken.append(client.take(step.text))
            if taken[-1].failure != step.failure:
                sys.exit(f"{scenario.name}: {step.text}\ngave {taken[-1].failure or 'no failure'}.\n{client.said}")
        return taken


def beyond(earlier, taken):
    """The steps as they were taken, less what earlier releases recorded of them."""
    for place, was in enumerate(earlier):
        if [(step.text, step.failure) for step in taken[place : place + 1]] != [(was.text, was.failure)]:
            sys.exit(f"{was.text}\nis released. A scenario can grow only at its end.")
        if lost := departures(was.shape, taken[place].shape):
            sys.exit("\n    ".join([was.text, *lost]))
        for path in was.shape:
            del taken[place].shape[path]
    return taken


def require_anonymous(release, work):
    here = (work, work.resolve(), HERE.resolve().parents[1], sys.prefix, socket.gethostname())
    ours = re.compile("|".join(rf"(?<!\w){re.escape(str(each))}(?!\w)" for each in here))
    for path in filter(Path.is_file, release.rglob("*")):
        text = path.read_text(encoding="utf-8")
        blobs = (bytes.fromhex(blob).decode(errors="replace") for blob in re.findall(r"X'([0-9A-F]+)'", text))
        if found := ours.search("\n".join([text, *blobs])):
            sys.exit(f"{path.relative_to(release)} would hold {found[0]}, which is this machine's.")


def keep_journal(repo, folder):
    shutil.copytree(repo.path / ".gsd/journal/events", folder / "events")
    shutil.copy(repo.path / ".gsd/allowed_signers", folder)
    save(folder / "signed.json", repo.json("audit", "--signed", code=None)["signed_by"])
    (folder / "gsd.sql").write_text(dump(repo.path / ".gsd/gsd.db"), encoding="utf-8")
    elsewhere = Repo(repo.path.with_name("elsewhere"))  # which lacks what only that checkout knew: workers and output
    shutil.copytree(folder / "events", elsewhere.path / ".gsd/journal/events")
    printed = {question: elsewhere.gsd(*question.split(), "--json").stdout for question in QUESTIONS}
    answers = {question: json.loads(text, object_hook=in_any_clone) for question, text in printed.items()}
    del answers["status"]["notices"]
    save(folder / "answers.json", answers)
    for name, content in repo.documents().items():
        Repo(folder / "documents").write(name, content)


def in_any_clone(entries):
    """Events of two clones arrive in either order, so a position is one clone's own."""
    return {key: value for key, value in entries.items() if key != "position"}


def dump(path):
    with closing(sqlite3.connect(path)) as stored, closing(sqlite3.connect(":memory:")) as copy:
        stored.backup(copy)
        # What it knew of that checkout goes.
        copy.execute("DELETE FROM meta WHERE key IN ('place', 'signs') OR instr(value, ?)", [str(path.parents[1])])
        copy.executescript("DELETE FROM files; UPDATE segments SET stat = NULL")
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
