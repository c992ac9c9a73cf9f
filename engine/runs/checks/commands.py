"""Running one check, and what is said and recorded of it."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal, TypedDict

from gsd_journal.adapters.agents import shell
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.domain.plan.completion import Checks, OwnCheck

CheckVerdict = Literal["pass", "fail", "timed-out"]
_GIVE_ANOTHER = "To give the task another, run: gsd task edit TASK --verify COMMAND\n"


class CheckResult(TypedDict):
    command: str
    verdict: CheckVerdict
    exit_code: int
    duration_ms: int
    output: str


def check(
    command: str,
    folder: Path,
    timeout: float,
    environment: dict[str, str],
    locks: Sequence[int] = (),
    stop: Callable[[], bool] = lambda: False,
) -> CheckResult:
    if MASK in command:
        output = f"A part of this command was redacted, so it was not run. {_GIVE_ANOTHER}"
        return CheckResult(command=command, verdict="fail", exit_code=shell.CANNOT_RUN[0], duration_ms=0, output=output)
    done = shell.run_check(command, folder, timeout=timeout, environment=environment, locks=locks, stop=stop)
    verdict: CheckVerdict = "pass" if done.ok else "timed-out" if done.ending == "timed-out" else "fail"
    milliseconds = round(done.seconds * 1000)
    output = done.stdout + "\nIt tried to use the terminal, which a check cannot.\n" * (done.ending == "prompted")
    code = done.code or int(not done.ok)  # one that was ended may still have exited with 0
    return CheckResult(command=command, verdict=verdict, exit_code=code, duration_ms=milliseconds, output=output)


def could_not_run(checked: CheckResult) -> bool:
    return checked["verdict"] == "fail" and checked["exit_code"] in shell.CANNOT_RUN


def complaint(checked: CheckResult) -> str:
    what = "timed out" if checked["verdict"] == "timed-out" else f"exited with {checked['exit_code']}"
    why = ", as a command in it could not be run" if could_not_run(checked) else ""
    return f"{quoted(checked['command'])} {what}{why}"


def quoted(command: str) -> str:
    return f"the check `{command[:200]}`"


def as_recorded(results: Iterable[CheckResult], tree: str) -> Checks:
    """Without their output, which never enters the journal."""
    return [
        OwnCheck(
            command=each["command"],
            exit_code=each["exit_code"],
            verdict=each["verdict"],
            duration_ms=each["duration_ms"],
            tree=tree,
        )
        for each in results
    ]
