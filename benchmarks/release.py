"""A cold write and a cold read, against release 1.0 and against gsd-tools. It needs that release in git's history."""

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks import harness, peers
from benchmarks.harness import Bench, race

RELEASE, SIZE = "683e9e0", 100
LAYERS = ("domain", "journal", "projections", "adapters", "engine", "entrypoints")
CHECKOUT = Path(__file__).parents[1]
AT_MOST = {"status": 1, "next": 1, "task complete": 0.55, "task add": 0.55}
_MAIN = "import sys\nfrom gsd_journal.entrypoints.cli.main import main\nsys.exit(main())\n"


def run(bench: Bench) -> None:
    now, then = (bench.folder / name / "gsd_journal" for name in ("now", "release"))
    archive = subprocess.run(["git", "archive", RELEASE, *LAYERS], cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        bench.skip("release 1.0", f"{RELEASE} is not in this clone")
        return
    then.mkdir(parents=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=then, check=True)
    for layer in LAYERS:
        shutil.copytree(CHECKOUT / layer, now / layer)
    tools = {"gsd": peers.gsd(bench, SIZE, *_installed(now)), "release 1.0": peers.gsd(bench, SIZE, *_installed(then))}
    if peers.gsd_tools_script():
        tools["gsd-tools"] = peers.gsd_tools(bench, SIZE)
    else:
        bench.skip("gsd-tools", "not installed")
    took = race({(tool, job): jobs[job] for job in AT_MOST for tool, jobs in tools.items() if job in jobs}, rounds=45)
    for tool, job in took:
        if tool != "gsd":
            target = AT_MOST[job] if tool == "release 1.0" else None
            bench.ratio(f"`{job}` / {tool}", took["gsd", job], took[tool, job], at_most=target)


def _installed(package: Path) -> tuple[str, str]:
    """The command that runs this source. Both are compiled as pip would, and share one Python and its libraries."""
    script = package.with_name(f"gsd-{package.parent.name}")
    script.write_text(_MAIN)
    harness.run(package, sys.executable, "-m", "compileall", "-q", ".")
    return sys.executable, str(script)
