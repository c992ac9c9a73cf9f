"""What the work in a digest rests on: the checks that gsd ran, apart from those that it only heard of."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, get_args

from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.state import State, address
from gsd_journal.engine.history.period import Deed
from gsd_journal.projections.digest_facts import CheckOutcome, DigestCheck

_MOST_OF_EACH = 10


class _Check(NamedTuple):
    outcome: CheckOutcome
    command: str
    exit_code: int | None = None
    reason: str = ""


def grouped(state: State, finished: Iterable[Deed], failed_runs: Iterable[Deed]) -> tuple[list[DigestCheck], int]:
    """Failures first, and how many are left out. Each outcome has its own bound, so that none crowds out another."""
    found: dict[_Check, dict[str, None]] = {}
    done = ((deed.item, check) for deed in finished if isinstance(deed.item, Unit) for check in _of(deed.item))
    for unit, check in (*done, *_still_failing(state, failed_runs)):
        found.setdefault(check, {})[address(state, unit)] = None
    widest_first = sorted(found, key=lambda check: -len(found[check]))
    by_outcome = ([check for check in widest_first if check.outcome == each] for each in get_args(CheckOutcome))
    shown = [
        DigestCheck(
            outcome=each.outcome,
            command=each.command,
            exit_code=each.exit_code,
            reason=each.reason,
            units=[*found[each]],
        )
        for some in by_outcome
        for each in some[:_MOST_OF_EACH]
    ]
    return shown, len(found) - len(shown)


def _of(unit: Unit) -> Iterator[_Check]:
    ran = {run["command"].strip() for run in unit.evidence if "checked" in run}
    for run in unit.evidence:
        command, code = run["command"].strip(), run["exit_code"]
        if "checked" in run:
            yield _Check("failed" if code else "passed", command, code)
        elif command not in ran:
            yield _Check("claimed", command, code)
    own = unit.verify.strip() if isinstance(unit, Task) else ""
    unmentioned = own and own not in (run["command"].strip() for run in unit.evidence)
    if unmentioned or (not unit.evidence and (isinstance(unit, Task) or unit.unchecked)):
        yield _Check("not-run", own, reason="" if unit.evidence else unit.unchecked)


def _still_failing(state: State, runs: Iterable[Deed]) -> Iterator[tuple[Unit, _Check]]:
    """An unattended run's last failure at each unit that has not been closed since."""
    for uid, record in {deed.item.parent: deed.record for deed in runs}.items():
        if isinstance(unit := state.get(uid), Unit) and not unit.closed:
            failed = (run for run in record.data["checks"] if run.get("exit_code"))
            yield from ((unit, _Check("failed", run["command"].strip(), run["exit_code"])) for run in failed)
