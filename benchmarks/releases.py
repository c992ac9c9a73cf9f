"""Release 1.0 and this checkout, as commands that share one Python and its libraries, and are compiled as pip would."""

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import Bench

RELEASE = "683e9e0"
LAYERS = ("domain", "journal", "projections", "adapters", "engine", "entrypoints")
CHECKOUT = Path(__file__).parents[1]
_MAIN = "import re, sys\nfrom gsd_journal.entrypoints.cli.main import main\nsys.exit(main())\n"  # as pip writes it


def released(bench: Bench) -> tuple[str, ...] | None:
    """The words that run release 1.0, if this clone has its commit."""
    archive = subprocess.run(["git", "archive", RELEASE, *LAYERS], cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        bench.skip("release 1.0", f"{RELEASE} is not in this clone")
        return None
    package = bench.folder / "released/gsd_journal"
    package.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=package, check=True)
    return _installed(package)


def current(bench: Bench) -> tuple[str, ...]:
    """The words that run this checkout in the same way."""
    package = bench.folder / "current/gsd_journal"
    for layer in LAYERS:
        shutil.copytree(CHECKOUT / layer, package / layer, dirs_exist_ok=True)
    return _installed(package)


def _installed(package: Path) -> tuple[str, ...]:
    script = package.with_name(f"gsd-{package.parent.name}")
    script.write_text(_MAIN)
    harness.run(package, sys.executable, "-m", "compileall", "-q", ".")
    return sys.executable, str(script)
