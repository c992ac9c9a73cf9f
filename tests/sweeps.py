"""A sweep tries one thing at every point: each kill, path, seed or case. `--sample=N` takes one point in N."""

import zlib
from collections import defaultdict
from itertools import islice

COSTLY = (
    "tests/adapters/input/test_large_input.py",
    "tests/engine/audit/",
    "tests/engine/core/",
    "tests/engine/git/",
    "tests/engine/history/",
    "tests/engine/migration/trackers/",
    "tests/engine/runs/",
    "tests/safety/",
)
"""Here the cases of a test that works on disk count as a sweep too."""
stride = 1


def sampled(points):
    """For a sweep inside a test. The first point is always taken, so that no sweep comes out empty."""
    return islice(points, 0, None, stride)


def left_out(items):
    """The cases that the sample does not take. A test's name decides which is its first, so that neighbours differ."""
    tests = defaultdict(list)
    for item in items:
        if item.nodeid.startswith(COSTLY) and "tmp_path" in item.fixturenames:
            tests[item.nodeid.partition("[")[0]].append(item)
    left = set()
    for name, cases in tests.items():
        first = zlib.crc32(name.encode()) % min(stride, len(cases))
        left |= {*cases} - {*sampled(cases[first:])}
    return left
