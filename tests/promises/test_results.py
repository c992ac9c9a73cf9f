"""Each step that a release recorded still ends as it did, and gives all that it gave."""

import re

import pytest

import surface
from promises.client import Client
from promises.releases import SCENARIOS, promised
from promises.shapes import departures

CALLS = {"commands": r"\bgsd {} .*--json", "tools": r"^mcp {}\b", "methods": r"\b[Pp]roject\.{}\("}
UNCALLABLE = {"tasks.completing"}  # it takes the engine's own objects


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_program_written_against_a_release_gets_the_same_results(repo, scenario):
    broken = []
    with Client(repo) as client:
        for released in promised(scenario):
            current = client.take(released.text)
            changes = departures(released.shape, current.shape)
            if current.failure != released.failure:
                changes = [f"gave {released.failure or 'success'}, and gives {current.failure or 'success'}"]
                changes += client.said.splitlines()
            broken += ["\n    ".join([released.text, *changes])] if changes else []
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize("kind", CALLS)
def test_all_that_is_offered_was_recorded_succeeding(kind):
    """Give what is new a step in `scenarios/`, and record the coming release again."""
    successes = "\n".join(step.text for scenario in SCENARIOS for step in promised(scenario) if not step.failure)
    offered = set(surface.names()[kind]) - UNCALLABLE
    assert {name for name in offered if not re.search(CALLS[kind].format(name), successes, re.MULTILINE)} == set()


def test_every_way_to_fail_was_recorded():
    failures = {step.failure for scenario in SCENARIOS for step in promised(scenario)}
    assert failures >= {"exit 1", "exit 2", "exit 3", "error", "Refusal", "AlreadyDone", "NeedsAttention"}
