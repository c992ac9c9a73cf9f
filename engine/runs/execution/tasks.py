"""Choosing how a task is executed."""

from contextlib import suppress

from gsd_journal.domain.plan.schedule import Work
from gsd_journal.engine.runs.execution import in_place, waves
from gsd_journal.engine.runs.execution.places import Occupied, has_commit, occupying, place_of
from gsd_journal.engine.runs.runner import Runner


def execute(runner: Runner, work: Work, scope: str) -> None:
    """Run a task. With `parallel.enabled`, run the first wave of its slice that has something to do in `scope`."""
    milestone = work.id.partition("/")[0]
    place = place_of(runner, milestone)
    runner.home.require(runner.workspace, place.folder, work.uid)
    in_waves = runner.workspace.preferences.parallel.enabled and work.id != milestone  # a quick task is in none
    if not (in_waves and has_commit(runner.workspace)):
        with runner.slot(), occupying(runner, place, wait=bool(runner.drives)):
            in_place.run(runner, work, place)
        return
    tasks, apart = waves.due(runner, work, scope, place)
    if not apart:
        with suppress(Occupied), runner.slot(), occupying(runner, place, wait=False):
            in_place.run(runner, tasks[0], place)
            return
    waves.run(runner, milestone, tasks, place)
