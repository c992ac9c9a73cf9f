"""Each step that a release recorded still ends as it did, and gives all that it gave."""

import re

import pytest

from promises import steps
from promises.client import Client
from promises.releases import FIXTURES, RELEASES, load, named
from promises.shapes import departures

CALLS = {"commands": r"\bgsd {} .*--json", "tools": r"^mcp {}\b", "methods": r"\b[Pp]roject\.{}\("}
UNCALLABLE = {"tasks.completing"}  # it takes the engine's own objects


@pytest.mark.parametrize("recording", sorted(FIXTURES.glob("release-*/scenarios/*.txt")), ids=named)
def test_a_program_written_against_a_release_gets_the_same_results(repo, recording):
    broken = []
    with Client(repo) as client:
        for released in steps.read(recording):
            current = client.take(released.text)
            changes = departures(released.shape, current.shape)
            if current.failure != released.failure:
                changes = [f"gave {released.failure or 'success'}, and gives {current.failure or 'success'}"]
                changes += client.said.splitlines()
            broken += ["\n    ".join([released.text, *changes])] if changes else []
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize("kind", CALLS)
@pytest.mark.parametrize("release", RELEASES, ids=named)
def test_all_that_a_release_offered_was_recorded_succeeding(release, kind):
    recorded = [step for path in release.glob("scenarios/*.txt") for step in steps.read(path)]
    successes = "\n".join(step.text for step in recorded if not step.failure)
    offered = set(load(release / "names.json")[kind]) - UNCALLABLE
    assert {name for name in offered if not re.search(CALLS[kind].format(name), successes, re.MULTILINE)} == set()


@pytest.mark.parametrize("release", RELEASES, ids=named)
def test_every_way_to_fail_was_recorded(release):
    failures = {step.failure for path in release.glob("scenarios/*.txt") for step in steps.read(path)}
    assert failures >= {"exit 1", "exit 2", "exit 3", "error", "Refusal", "AlreadyDone", "NeedsAttention"}
