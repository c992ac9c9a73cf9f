"""The one atomic write: a draft is made under a name of its own, and then renamed into place.

No link is checked here, since the check itself keeps its answers this way. All else goes through `files`.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SUFFIX = ".gsd-tmp"
"""What ends the name of a file that is still being written."""


@contextmanager
def replacing(target: Path | str, folder: Path | str | None = None) -> Iterator[str]:
    """Give a path in `folder`, or else beside the target. What the block makes there then becomes the target."""
    draft = f"{folder or os.path.dirname(target)}/.{os.urandom(6).hex()}{SUFFIX}"
    try:
        yield draft
        try:
            os.replace(draft, target)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.replace(draft, target)
    except OSError:
        with suppress(OSError):
            os.unlink(draft)
        raise
