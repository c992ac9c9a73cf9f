"""Usage: python -m benchmarks [NAME ...]. It prints a markdown table, and says of each target whether it was met."""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench

NAMES = (
    *("peers", "commands", "quick", "branches", "sweeps", "history", "impact", "replay"),
    *("migration", "trackers", "runs", "parallel", "readers", "audit", "web"),
)


def main() -> int:
    if unknown := set(sys.argv[1:]) - set(NAMES):
        print(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(NAMES)}", file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory(prefix="gsd-bench-") as folder:
        bench = Bench(Path(folder))
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ["GSD_HOME"] = f"{folder}/home"
        os.environ.pop("NODE_EXTRA_CA_CERTS", None)  # with it Node starts far slower, which would flatter gsd
        print("| What | Measured | Figure | Target | |\n|---|---|---|---|---|", flush=True)
        for name in sys.argv[1:] or NAMES:
            import_module(f"benchmarks.{name}").run(bench)
    print("\nTargets:", ", ".join(f"{count} {verdict}" for verdict, count in bench.verdicts.items() if verdict))
    return 0


if __name__ == "__main__":
    sys.exit(main())
