"""The entry point, which scripts on users' disks name. It prepares the interpreter before anything else is loaded."""

import gc
import os
import sys


def main() -> int:
    _follow_locale()
    gc.set_threshold(100_000)  # most of a command is importing, which makes many objects and no garbage
    from gsd_journal.entrypoints.cli.root import run

    try:
        return run()
    finally:
        gc.freeze()  # spares the interpreter a last collection of everything as it exits


def _follow_locale() -> None:
    """From 3.15, Python reads arguments and names as UTF-8 in any locale, unless it is started otherwise."""
    if sys.flags.utf8_mode and not os.environ.get("PYTHONUTF8") and "utf8" not in sys._xoptions:
        import codecs
        import locale

        if codecs.lookup(locale.getencoding()).name not in ("utf-8", "ascii"):
            os.execv(sys.executable, [sys.executable, "-X", "utf8=0", *sys.orig_argv[1:]])
