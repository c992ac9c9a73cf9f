"""The entry point, which scripts on users' disks name. It owns the process; `root.run` is the command alone."""

import atexit
import gc
import os
import sys
from contextlib import suppress


def main() -> int:
    _follow_locale()
    gc.set_threshold(100_000)  # most of a command is importing, which makes many objects and no garbage
    codes: list[int] = []
    atexit.register(_leave, codes)  # first, so that it runs after every library's own handler
    from gsd_journal.entrypoints.cli.root import run

    codes.append(run())
    return codes[0]


def _leave(codes: list[int]) -> None:
    """End the process without freeing each module and object in turn, which is a twentieth of a command's time."""
    with suppress(OSError, ValueError, IndexError):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(codes[0])


def _follow_locale() -> None:
    """From 3.15, Python reads arguments and names as UTF-8 in any locale, unless it is started otherwise."""
    if sys.flags.utf8_mode and not os.environ.get("PYTHONUTF8") and "utf8" not in sys._xoptions:
        import codecs
        import locale

        if codecs.lookup(locale.getencoding()).name not in ("utf-8", "ascii"):
            os.execv(sys.executable, [sys.executable, "-X", "utf8=0", *sys.orig_argv[1:]])
