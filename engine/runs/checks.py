"""The verification commands: a task's own `verify`, and those that the preferences ask for after every task."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, TypedDict

from gsd_journal.adapters.agents import processes
from gsd_journal.adapters.preferences.model import Preferences
from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.state import State, children

CheckVerdict = Literal["pass", "fail", "timed-out"]


class CheckResult(TypedDict):
    command: str
    verdict: CheckVerdict
    exit_code: int
    duration_ms: int
    output: str


def commands_for(state: State, unit: Unit, preferences: Preferences) -> list[str]:
    def own(unit: Unit) -> Iterator[str]:
        if isinstance(unit, Task):
            yield unit.verify
        for child in children(state, unit):
            if child.status != "skipped":
                yield from own(child)

    return list(dict.fromkeys(filter(None, map(str.strip, (*own(unit), *preferences.verification_commands)))))


def check(
    command: str,
    folder: Path,
    timeout: float,
    environment: dict[str, str],
    locks: Sequence[int] = (),
    stop: Callable[[], bool] = lambda: False,
) -> CheckResult:
    shell = ["/bin/sh", "-c", 'exec /bin/sh -c "$0" 2>&1', command]  # one stream, in the order it was written
    done = processes.run(shell, folder, timeout=timeout, environment=environment, locks=locks, stop=stop)
    verdict: CheckVerdict = "pass" if done.ok else "timed-out" if done.ending == "timed-out" else "fail"
    milliseconds = round(done.seconds * 1000)
    output = done.stdout + "\nIt tried to use the terminal, which a check cannot.\n" * (done.ending == "prompted")
    return CheckResult(command=command, verdict=verdict, exit_code=done.code, duration_ms=milliseconds, output=output)


def complaint(checked: CheckResult) -> str:
    what = "timed out" if checked["verdict"] == "timed-out" else f"exited with {checked['exit_code']}"
    return f"the check `{checked['command'][:200]}` {what}"
