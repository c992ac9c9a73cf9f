"""`gsd -w`: a person's agent or shell in a worktree, which is cleared away afterwards if nothing came of it."""

import os
import random
import signal
import subprocess
import threading
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from gsd_journal.adapters.git.queries import scrubbed_environment
from gsd_journal.domain.core.errors import Unavailable

_WORDS = (
    "amber brave brisk calm clever eager gentle keen lively merry nimble quiet steady sunny swift tidy",
    "climbing dancing diving drifting gliding humming leaping roaming rowing sailing singing soaring",
    "badger beaver crane falcon finch fox heron lark lynx marten otter owl puffin robin seal wren",
)
_PASSED_ON = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)


def fresh_name(taken: Collection[str]) -> str:
    while (name := "-".join(random.choice(words.split()) for words in _WORDS)) in taken:
        pass
    return name


def run_interactive(command: Sequence[str], folder: Path, variables: Mapping[str, str], lock: int) -> int:
    """Run a command on our terminal until it ends, whatever signals come, and give its code as a shell would.

    Without a command, it is the user's shell.
    """
    command = command or [os.environ.get("SHELL") or "/bin/sh"]
    environment = scrubbed_environment() | {"PWD": str(folder), **variables}
    process: subprocess.Popen[bytes] | None = None

    def pass_on(number: int, frame: object) -> None:
        typed = number in (signal.SIGINT, signal.SIGQUIT) and os.isatty(0)  # then the terminal has sent it to both
        if process and not typed:
            process.send_signal(number)

    main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, pass_on) for number in (_PASSED_ON if main else ())}
    try:
        process = subprocess.Popen(command, cwd=folder, env=environment, pass_fds=(lock,))
        code = process.wait()
    except OSError as error:
        raise Unavailable(
            f"{command[0]} could not be started: {error.strerror}. Check that it is on your PATH."
        ) from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return code if code >= 0 else 128 - code
