"""Replaying and restoring 100,000 events."""

import json
from hashlib import sha256

from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteDatastore

from benchmarks import harness
from benchmarks.harness import Bench, peak_mebibytes, race
from benchmarks.projects import with_history
from gsd_journal.engine import Project
from gsd_journal.engine.core import catch_up


def run(bench: Bench) -> None:
    path = bench.copy(with_history(bench), "replay")
    database = path / ".gsd/gsd.db"

    def decode() -> None:
        datastore = SQLiteDatastore(str(database), originator_id_type="text")
        recorder, start = SQLiteApplicationRecorder(datastore), 1
        while page := recorder.select_notifications(start, 2000):
            for event in page:
                sha256(event.state).hexdigest()
                json.loads(event.state)
            start = page[-1].id + 1
        datastore.close()

    def into_views() -> None:
        with Project(path) as project, project._workspace.locked():
            catch_up.replay_views(project._workspace.journal)

    def restore() -> None:
        database.unlink()
        harness.run(path, "gsd", "status")

    actions = {"decode": decode, "views": into_views, "replay": lambda: harness.run(path, "gsd", "replay")}
    took = race(actions | {"restore": restore}, rounds=7, warm_up=0)
    bench.ratio(
        "100,000 events into views / reading, hashing and decoding them", took["views"], took["decode"], at_most=5
    )
    bench.ratio("restoring 100,000 events / `gsd replay`", took["restore"], took["replay"], at_most=1.5)
    bench.memory("`replay` of 100,000 events", peak_mebibytes(path, "gsd", "replay"), under=300)
