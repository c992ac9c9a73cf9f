"""`project.parallel`: milestones run by background workers, each in its own worktree.

A look at the workers loads neither the events nor the merge queue, which brings all of git.
"""

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypedDict

from gsd_journal.adapters.agents.contract import require_agent
from gsd_journal.domain.core.errors import NotFound, Run, WrongState
from gsd_journal.domain.core.items import OPEN, PROJECT, WORKABLE, Milestone
from gsd_journal.domain.core.state import State, find, lineage, units
from gsd_journal.domain.plan.schedule import Work
from gsd_journal.domain.runs.guardrails import available, over_budget, require_budget
from gsd_journal.domain.runs.workers import (
    AT_WORK,
    MilestoneMerge,
    Signal,
    ineligibility,
    overlaps,
    own_workers,
    worker_of,
)
from gsd_journal.engine.core.workspace import Subject
from gsd_journal.engine.parallel import coordinator, worker_status
from gsd_journal.engine.parallel.worker_status import ParallelStatus
from gsd_journal.engine.plan.status import UnitReference
from gsd_journal.engine.plan.work_queue import ReadyWork
from gsd_journal.engine.runs import liveness
from gsd_journal.engine.runs.bracket import introduce
from gsd_journal.engine.runs.budgets import budget_of
from gsd_journal.engine.runs.local_facts import local_facts_of
from gsd_journal.engine.runs.surroundings import Visitors, require_our_checkout

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Context, Deciding

_STOP_WAIT = 30


class IneligibleMilestone(UnitReference):
    reason: str


class FileOverlap(TypedDict):
    milestones: list[str]
    files: list[str]


class Eligibility(TypedDict):
    eligible: list[UnitReference]
    ineligible: list[IneligibleMilestone]
    overlaps: list[FileOverlap]
    """Only warnings: these milestones may conflict when they are merged."""


class Parallel(Subject):
    def require_usable(self) -> None:
        """Refuse unless workers may be started from here."""
        preferences = self._workspace.preferences
        if os.environ.get("GSD_PARALLEL_WORKER"):
            raise WrongState("A worker cannot start workers. Run this outside the parallel run.")
        if os.environ.get("GSD_UNIT_KIND", "discuss-slice") != "discuss-slice":
            raise WrongState("An agent in a run cannot start workers, which would end with its attempt.")
        if not preferences.parallel.enabled:
            raise WrongState("Parallel work is off. Set parallel.enabled to true in .gsd/PREFERENCES.md.")
        require_agent(preferences)
        require_our_checkout(self._workspace)
        introduce(self._workspace)

    def eligibility(self) -> Eligibility:
        """Which open milestones a worker could take now, and why not the others."""
        policy = self._workspace.preferences.policy(attended=False)
        eligible, ineligible, running = [], [], []
        with self._workspace.reading() as state:
            for unit in state.each(Milestone, status=OPEN):
                if busy := self._busy(state, unit):
                    running.append(unit)
                if reason := busy or ineligibility(state, policy, local_facts_of(self._workspace, state), unit):
                    ineligible.append(IneligibleMilestone(id=unit.label, title=unit.title, reason=str(reason)))
                else:
                    eligible.append(unit)
            shared = overlaps(state, [*running, *eligible])
            return Eligibility(
                eligible=[UnitReference(id=unit.label, title=unit.title) for unit in eligible],
                ineligible=ineligible,
                overlaps=[FileOverlap(milestones=list(pair), files=files) for pair, files in shared.items()],
            )

    def start(self, *, wait: bool = False, confirm: Callable[[str], bool] | None = None) -> ParallelStatus:
        """Queue every open milestone, start as many workers as may run, and refill their slots as they end.

        With `wait` it returns once all is finished. Under `auto_merge: confirm` it then asks `confirm` about each
        milestone that could be merged.
        """
        self._queue(discuss=False)
        if wait:
            self._wait(confirm if self._workspace.preferences.parallel.auto_merge == "confirm" else None)
        else:
            coordinator.keep_supervised(self._workspace)
        return self.status()

    def status(self) -> ParallelStatus:
        return worker_status.status(self._workspace)

    def pause(self, milestone: str | None = None) -> list[str]:
        """Have one worker, or all, halt after the current unit. It gives the milestones that were told."""
        return list(self._signal(milestone, "pause").values())

    def resume(self, milestone: str | None = None) -> list[str]:
        """Carry on with a worker, or with all, after a pause, a stop or an error."""
        self.require_usable()
        told = self._signal(milestone, "resume")
        coordinator.keep_supervised(self._workspace)
        return list(told.values())

    def stop(self, milestone: str | None = None) -> list[str]:
        """End a worker, or all, and their agents with them. Worktrees stay as they are."""
        told, deadline = self._signal(milestone, "stop"), time.monotonic() + _STOP_WAIT
        while left := self._stopping(told):
            if time.monotonic() > deadline:
                self._workspace.notify(f"{', '.join(left)} will stop after the git step that is under way.")
                break
            time.sleep(coordinator.POLL)
        return list(told.values())

    def merge(self, milestone: str | None = None) -> list[MilestoneMerge]:
        """Land finished milestones one at a time, in dependency order. A conflict holds back only what needs it."""
        from gsd_journal.engine.parallel import merge_queue

        landed = merge_queue.land_all(self._workspace, milestone)
        usable = self._workspace.preferences.parallel.enabled and not os.environ.get("GSD_PARALLEL_WORKER")
        if usable and any(each["outcome"] == "merged" for each in landed):
            coordinator.keep_supervised(self._workspace)  # queued milestones may have been waiting for these
        return landed

    def startable(self) -> list[ReadyWork]:
        """What could start now, with no configured step skipped.

        That is the first work in each milestone that nothing is running, the slices that could be planned beside
        it, and the next discussion, which needs a person and which `dispatch` therefore leaves alone.
        """
        with self._workspace.reading() as state:
            return [ReadyWork(id=work.id, kind=work.kind, title=work.title) for work, _ in self._startable(state)]

    def dispatch(self) -> list[ReadyWork]:
        """Start all of `startable` that needs nobody, in the background, and give it. Some may wait for a slot."""
        self.require_usable()
        workspace = self._workspace
        liveness.sweep(workspace)
        with workspace.reading() as state:
            found = [(work, beside) for work, beside in self._startable(state) if work.kind != "discuss-slice"]
        self._queue(discuss=True)
        planners = [(work, beside) for work, beside in found if beside is not None]
        for work, milestone in planners:
            arguments = (milestone, work.uid) if milestone else ()
            coordinator.launch(workspace, "planner", f"{workspace.actor}/planner", "plan", *arguments)
        coordinator.keep_supervised(workspace)
        return [ReadyWork(id=work.id, kind=work.kind, title=work.title) for work, _ in found]

    def _startable(self, state: State) -> list[tuple[Work, str | None]]:
        """Each piece of work and, if a planner would do it rather than a worker, the uid of its milestone."""
        preferences = self._workspace.preferences
        spent = over_budget(state, budget_of(preferences), worker=True)
        found: list[tuple[Work, str | None]] = []
        taken: set[str] = set()
        planners = 0
        for work in available(state, preferences.policy(), local_facts_of(self._workspace, state)):
            if work.kind == "discuss-slice" or (work.uid == PROJECT and not spent):
                found.append((work, ""))
            elif not spent:
                milestone = lineage(state, units(state, [work.uid])[0])[0]
                if not isinstance(milestone, Milestone):  # a quick task, which gets no worker
                    continue
                if milestone.uid not in taken and not self._busy(state, milestone):
                    found.append((work, None))
                elif work.kind in ("research-slice", "plan-slice") and planners < preferences.parallel.max_workers:
                    found.append((work, milestone.uid))
                    planners += 1
                taken.add(milestone.uid)
        return found

    def _busy(self, state: State, milestone: Milestone) -> str | None:
        workspace, name = self._workspace, milestone.label
        if liveness.held(workspace.dirs, "milestone", milestone.uid):
            return f"{name} is already running."
        worker = worker_of(state, milestone.uid)
        remote = worker and workspace.preferences.journal_url and worker.clone not in workspace.journal.streams()
        if worker and remote and worker.status in ("running", "pausing"):
            return f"{name} has a worker on another host. To take it over, run: gsd parallel stop {name}"
        return None

    def _queue(self, discuss: bool) -> None:
        from gsd_journal.domain.runs import worker_events
        from gsd_journal.engine.parallel import merge_queue

        self.require_usable()
        workspace = self._workspace
        merge_queue.require_repository(workspace)

        def decide(context: "Context") -> "Deciding[None]":
            state = context.state
            idle = [unit.uid for unit in state.each(Milestone, status=WORKABLE) if not self._busy(state, unit)]
            if idle:
                require_budget(state, budget_of(workspace.preferences), worker=True)
            for uid in idle:
                own = worker_of(state, uid, workspace.journal.streams())
                if not (own and own.status in ("queued", "running") and own.discuss == discuss):
                    yield from worker_events.queue(uid, discuss)

        if workspace.preferences.parallel.auto_merge == "auto":
            merge_queue.land_all(workspace, None, pushed=False)
        workspace.write(decide)

    def _wait(self, confirm: Callable[[str], bool] | None) -> None:
        from gsd_journal.engine.parallel import merge_queue

        workspace, visitors = self._workspace, Visitors()
        asked: set[str] = set()
        try:
            while True:
                busy = coordinator.supervise(workspace, visitors)
                with workspace.reading() as state:
                    waiting = own_workers(state, workspace.journal.streams(), "paused", *AT_WORK)
                    finished = {unit.label for unit in merge_queue.finished(workspace, state)} if confirm else set()
                if confirm and (name := min(finished - asked, default=None)):
                    asked.add(name)
                    coordinator.keep_supervised(workspace)  # an answer may be a long time coming
                    if confirm(name):
                        merge_queue.land_all(workspace, name)
                elif busy or waiting:
                    time.sleep(coordinator.POLL)
                elif not coordinator.supervise(workspace, visitors):
                    return
        except KeyboardInterrupt:
            coordinator.keep_supervised(workspace)
            workspace.notify("The workers go on in the background. To end them, run: gsd parallel stop")
            raise

    def _signal(self, name: str | None, what: Signal) -> dict[str, str]:
        """Tell the workers, and give the label of each milestone whose worker it meant something to, by uid."""
        from gsd_journal.domain.runs import worker_events

        workspace = self._workspace

        def decide(context: "Context") -> "Deciding[dict[str, str]]":
            state, told = context.state, {}
            for milestone in [find(state, Milestone, name)] if name else list(state.each(Milestone)):
                worker = worker_of(state, milestone.uid)
                own = worker is not None and worker.clone in workspace.journal.streams()
                if worker is None or not (own or (name and worker_status.is_visible(workspace, worker))):
                    if name:
                        listing = Run("gsd parallel status")
                        raise NotFound(f"{milestone.label} has no worker. To see those there are: ", listing)
                    continue
                alive = not own or liveness.held(workspace.dirs, "milestone", milestone.uid)
                pointless = what == "resume" and milestone.closed
                if not pointless and (yield from worker_events.signal(worker, what, alive)):
                    told[milestone.uid] = milestone.label
            return told

        return workspace.write(decide)

    def _stopping(self, told: dict[str, str]) -> list[str]:
        with self._workspace.reading() as state:
            uids = (worker.parent for worker in own_workers(state, self._workspace.journal.streams(), "stopping"))
            return [told[uid] for uid in uids if uid in told and liveness.held(self._workspace.dirs, "milestone", uid)]
