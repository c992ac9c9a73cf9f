"""Every command, flag, tool, method and event field that a release had is still there."""

import surface


def test_nothing_public_has_gone():
    assert {line for line in surface.released() - surface.current() if not line.startswith("needs ")} == set()


def test_all_that_is_public_is_in_the_snapshot():
    """To add to it, run `python tests/surface.py`. A new `needs` line on an old name breaks its callers."""
    assert surface.current() - surface.released() == set()
