"""What each release recorded of itself."""

import json
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASES = sorted(FIXTURES.glob("release-*"))


def load(path):
    return json.loads(path.read_bytes())


def named(path):
    """A test's id."""
    return path.relative_to(FIXTURES).as_posix()
