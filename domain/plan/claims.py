"""Claims: one actor's hold on a piece of work, which lapses unless it is renewed."""

from datetime import datetime, timedelta

from gsd_journal.domain.core.actors import belong_together
from gsd_journal.domain.core.envelope import Envelope, timestamp
from gsd_journal.domain.core.errors import AlreadyDone, Invalid, Run, Taken
from gsd_journal.domain.core.event import Context, Deciding, Event
from gsd_journal.domain.core.items import UNITS, Claim, Claimable
from gsd_journal.domain.core.state import address
from gsd_journal.domain.core.values import Text, Time

USUAL, LONGEST = timedelta(minutes=30), timedelta(days=365)


class Claimed(Event):
    verb = "claimed"
    kinds = (*UNITS, "project")
    quiet = True
    irreversible = ("A claim cannot be undone. To give it up, run: ", Run("gsd task release {unit}"))
    work: Text
    until: Time

    def evolve(self, item: Claimable, record: Envelope) -> None:
        if not (item.kind == "task" and item.status in ("complete", "skipped")):
            item.claim = Claim(actor=record.actor, work=self.work, until=self.until)


class Released(Event):
    verb = "released"
    kinds = (*UNITS, "project")
    quiet = True
    irreversible = ("A release cannot be undone. To hold it again, run: ", Run("gsd task claim {unit}"))

    def evolve(self, item: Claimable, record: Envelope) -> None:
        item.claim = None


def claim(context: Context, item: Claimable, work: str, lasting: timedelta) -> Deciding[str]:
    """Take or renew a claim, and give the time at which it lapses."""
    if not timedelta() < lasting <= LONGEST:
        raise Invalid(f"A claim lasts from a moment to {LONGEST.days} days. Give a time such as 30m or 2h.")
    if item.holder(context.now, work) not in (None, context.actor):
        raise _taken(context, item)
    until = timestamp(datetime.fromisoformat(context.now) + lasting)
    yield Claimed(work=work, until=until).on(item)
    return until


def release(context: Context, item: Claimable, force: bool = False) -> Deciding[None]:
    if item.claim is None:
        raise AlreadyDone(f"{address(context.state, item)} is not claimed, so there is nothing to release.")
    if not force:
        require_free(context, item)
    yield Released().on(item)


def require_free(context: Context, item: Claimable) -> None:
    """Refuse to act on another's claim. An actor and its own agents, such as `ci` and `ci/mcp-1f`, are not others."""
    holder = item.holder(context.now)
    if holder and not belong_together(holder, context.actor):
        raise _taken(context, item)


def _taken(context: Context, item: Claimable) -> Taken:
    assert item.claim
    name = address(context.state, item)
    held = f"{name} is claimed by {item.claim['actor']} until {item.claim['until']}. Take other work with `"
    return Taken(held, Run("gsd next --claim"), "`, or run: ", Run(f"gsd task release {name} --force"))
