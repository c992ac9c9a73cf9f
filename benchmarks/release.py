"""A cold write and a cold read, against release 1.0 and against gsd-tools. It needs that release in git's history."""

from benchmarks import peers
from benchmarks.harness import Bench, race
from benchmarks.releases import current, released

SIZE = 100
AT_MOST = {"status": 1, "next": 1, "task complete": 0.55, "task add": 0.55}


def run(bench: Bench) -> None:
    if not (then := released(bench)):
        return
    tools = {"gsd": peers.gsd(bench, SIZE, *current(bench)), "release 1.0": peers.gsd(bench, SIZE, *then)}
    if peers.gsd_tools_script():
        tools["gsd-tools"] = peers.gsd_tools(bench, SIZE)
    else:
        bench.skip("gsd-tools", "not installed")
    took = race({(tool, job): jobs[job] for job in AT_MOST for tool, jobs in tools.items() if job in jobs}, rounds=45)
    for tool, job in took:
        if tool != "gsd":
            target = AT_MOST[job] if tool == "release 1.0" else None
            bench.ratio(f"`{job}` / {tool}", took["gsd", job], took[tool, job], at_most=target)
