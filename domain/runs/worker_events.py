"""A worker's life. People steer it through these events, so that nobody ever needs its process id."""

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Run
from gsd_journal.domain.core.event import Context, Deciding, Event, filled
from gsd_journal.domain.core.values import Uid
from gsd_journal.domain.records.documents import derived_uid
from gsd_journal.domain.runs.attempts import Attempt
from gsd_journal.domain.runs.workers import AT_WORK, HALTING, Signal, Worker, WorkerEnding, WorkerState, worker_of

_MOST_RESTARTS = 10
_AFTER: dict[Signal, dict[WorkerState, WorkerState]] = {
    "pause": {"running": "pausing", "queued": "paused"},
    "resume": {"pausing": "running", "paused": "queued", "stopped": "queued", "error": "queued"},
    "stop": {"running": "stopping", "pausing": "stopping", "queued": "stopped", "paused": "stopped"},
}


class WorkerEvent(Event):
    quiet = True
    irreversible = ("What a worker was told cannot be undone. See: ", Run("gsd parallel --help"))


class Queued(WorkerEvent):
    verb = "queued"
    kinds = ("worker",)
    creates = True
    parent: Uid
    discuss: bool = False

    def evolve(self, item: Worker, record: Envelope) -> None:
        item.parent, item.discuss, item.clone = self.parent, self.discuss, record.stream
        item.status, item.restarts = "queued", 0


class WorkerStarted(WorkerEvent):
    verb = "started"
    kinds = ("worker",)
    progress: int

    def evolve(self, item: Worker, record: Envelope) -> None:
        stuck = item.status == "running" and item.progress == self.progress
        item.status, item.progress, item.restarts = "running", self.progress, item.restarts + 1 if stuck else 0


class Signalled(WorkerEvent):
    verb = "signalled"
    kinds = ("worker",)
    signal: Signal

    def evolve(self, item: Worker, record: Envelope) -> None:
        item.status = _AFTER[self.signal].get(item.status, item.status)


class WorkerEnded(WorkerEvent):
    verb = "ended"
    kinds = ("worker",)
    state: WorkerEnding

    def evolve(self, item: Worker, record: Envelope) -> None:
        item.status = self.state


def queue(milestone: str, discuss: bool) -> Deciding[None]:
    yield Queued(parent=milestone, **filled({"discuss": discuss})).of(derived_uid("worker", milestone))


def start(context: Context, milestone: str) -> Deciding[bool]:
    """Note that a process is about to run the worker, unless it has died too often without getting anywhere."""
    worker = worker_of(context.state, milestone)
    assert worker
    progress = context.state.tally(Attempt, milestone).get("passed", 0)
    if worker.status == "running" and worker.progress == progress and worker.restarts >= _MOST_RESTARTS:
        yield WorkerEnded(state="error").on(worker)
        return False
    yield WorkerStarted(progress=progress).on(worker)
    return True


def end(worker: Worker, ending: WorkerEnding) -> Deciding[None]:
    yield WorkerEnded(state=ending).on(worker)


def halt(worker: Worker) -> Deciding[None]:
    """End a worker as it was told to. One that has no such orders, or no longer has, waits for its next turn."""
    if worker.status in HALTING:
        yield from end(worker, "paused" if worker.status == "pausing" else "stopped")
    elif worker.status == "running":
        yield from queue(worker.parent, worker.discuss)


def signal(worker: Worker, what: Signal, alive: bool) -> Deciding[bool]:
    """Tell a worker to pause, resume or stop, and say whether that meant anything to it."""
    if worker.status not in _AFTER[what]:
        return False
    dead = worker.status in AT_WORK and not alive
    yield Signalled(signal=what).on(worker)
    if dead and what != "resume":
        yield from halt(worker)
    return True
