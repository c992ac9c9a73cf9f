"""Runs the scenarios. Each takes an empty folder, a seeded `Random` and `sized`, and says what it has been through."""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path
from random import Random

from soak import crowd, killed_commands, machine

SCENARIOS = {
    "read-only": machine.read_only_folder,
    "full-disk": machine.full_disk,
    "truncated": machine.truncated_database,
    "clock": machine.clock_that_jumps_back,
    "writers": machine.killed_writers,
    "sync": killed_commands.sync,
    "adopt": killed_commands.adopt,
    "redact": killed_commands.redact,
    "move": killed_commands.move,
    "migrate": killed_commands.migrate,
    "crowd": crowd.everything_at_once,
}


def keep_to(home):
    """No scenario sees the developer's git configuration, preferences or journal server."""
    for name in [name for name in os.environ if name.startswith(("GIT_", "GSD_", "XDG_CONFIG"))]:
        del os.environ[name]
    (home / ".gitconfig").write_text(
        "[user]\nname = soak\nemail = soak@example.invalid\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        "[init]\ndefaultBranch = main\n"
    )
    os.environ |= {"HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1", "GSD_DEBUG": "1"}


def main():
    parser = argparse.ArgumentParser(prog="python -m soak")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all, or some of: {', '.join(SCENARIOS)}")
    parser.add_argument("--size", type=float, default=1, help="what the usual counts are multiplied by")
    parser.add_argument("--seed", type=int, default=1, help="it fixes the choices, but not how processes interleave")
    given = parser.parse_args()
    if unknown := set(given.names) - set(SCENARIOS):
        parser.error(f"no scenario {', '.join(unknown)}. Choose from: {', '.join(SCENARIOS)}")

    def sized(usual):
        return max(1, round(usual * given.size))

    for name in given.names or SCENARIOS:
        folder, began = Path(tempfile.mkdtemp(prefix=f"gsd-soak-{name}-")).resolve(), time.monotonic()
        keep_to(folder)
        try:
            report = SCENARIOS[name](folder, Random(f"{name} {given.seed}"), sized)
        except Exception as error:
            error.add_note(f"{name} failed with seed {given.seed}. Its files are kept in {folder}")
            raise
        shutil.rmtree(folder)
        print(f"{name}: {report} ({time.monotonic() - began:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
