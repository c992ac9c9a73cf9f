"""The one atomic write: a draft is made under a name of its own, and then renamed into place.

No link is checked here, since the check itself keeps its answers this way. All else goes through `files`.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SUFFIX = ".gsd-tmp"
"""What ends the name of a file that is still being written."""
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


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


def exchange(draft: str, target: str) -> bool:
    """Give each file the other's name in one step, if both exist and the system can. Most of Linux's disks can."""
    import ctypes

    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    return bool(rename and not rename(_AT_FDCWD, os.fsencode(draft), _AT_FDCWD, os.fsencode(target), _RENAME_EXCHANGE))
