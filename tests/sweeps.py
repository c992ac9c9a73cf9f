"""A sweep tries one thing at every point: each kill, example or test. `--sample=N` takes one point in N."""

from collections import defaultdict
from itertools import islice

COSTLY = (
    "tests/adapters/agents/test_processes.py",
    "tests/adapters/input/test_large_input.py",
    "tests/engine/audit/",
    "tests/engine/core/",
    "tests/engine/git/",
    "tests/engine/history/",
    "tests/engine/migration/",
    "tests/engine/parallel/",
    "tests/engine/records/",
    "tests/engine/runs/",
    "tests/entrypoints/dashboard/",
    "tests/entrypoints/web/",
    "tests/promises/test_results.py",
    "tests/safety/",
    "tests/test_docs.py",
)
"""Here a file's tests that work on disk count as a sweep."""
stride = 1


def sampled(points):
    """The first point is always taken, so that no sweep comes out empty."""
    return islice(points, 0, None, stride)


def examples(count):
    """For a property test."""
    return max(count // stride, 3)


def left_out(items):
    """The tests that the sample does not take."""
    left, files = set(), defaultdict(list)
    for item in items if stride > 1 else ():
        if item.get_closest_marker("long") or "browser" in item.fixturenames:
            left.add(item)
        elif item.nodeid.startswith(COSTLY) and "tmp_path" in item.fixturenames:
            files[item.path].append(item)
    return left.union(*({*tests} - {*sampled(tests)} for tests in files.values()))
