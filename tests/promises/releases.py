"""What each release recorded of itself."""

import json
from pathlib import Path

from promises import steps

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASES = sorted(FIXTURES.glob("release-*"))
SCENARIOS = sorted({path.name for path in FIXTURES.glob("release-*/scenarios/*.txt")})


def load(path):
    return json.loads(path.read_bytes())


def lines(journal):
    """The events of its travelling copy."""
    return [line for path in journal.glob("events/*.jsonl") for line in path.read_bytes().splitlines()[:-1]]


def promised(scenario):
    """Its steps, each with all that any release gave. A release records only what it adds to those before it."""
    merged = []
    for recording in FIXTURES.glob(f"release-*/scenarios/{scenario}"):
        recorded = steps.read(recording)
        for known, step in zip(merged, recorded, strict=False):
            assert (known.text, known.failure) == (step.text, step.failure), f"{recording} has other steps"
            known.shape.update(step.shape)
        merged += recorded[len(merged) :]
    return merged


def named(path):
    """A test's id."""
    return path.relative_to(FIXTURES).as_posix()
