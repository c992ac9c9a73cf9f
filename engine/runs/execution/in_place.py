"""Executing one task in its milestone's checkout, and committing it there."""

from gsd_journal.adapters.git import trees
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Task
from gsd_journal.domain.core.state import find
from gsd_journal.domain.plan.schedule import Work
from gsd_journal.domain.plan.waves import written_by
from gsd_journal.domain.runs.attempts import streak
from gsd_journal.engine.git import hook_refusals, lifecycle
from gsd_journal.engine.git.repository import Repository, named
from gsd_journal.engine.runs.attempt import AttemptRun, Delivery, TaskRun, Workplace, run_attempts
from gsd_journal.engine.runs.checks.code_tree import tree_of
from gsd_journal.engine.runs.checks.verifier import Verifier
from gsd_journal.engine.runs.execution import hooks, shared_checks
from gsd_journal.engine.runs.execution.prior_changes import PriorChanges
from gsd_journal.engine.runs.runner import Runner


def run(runner: Runner, work: Work, place: Workplace) -> None:
    shared_checks.require_passing(runner, work, place)
    runner.passing.discard(place.folder)
    if _passes(runner, work, place):
        runner.passing.add(place.folder)


def _passes(runner: Runner, work: Work, place: Workplace) -> bool:
    workspace, verifier = runner.workspace, Verifier(runner, work.uid, place.folder)
    if not workspace.dirs.git_dir:
        return run_attempts(runner, work, place, TaskRun(verifier, AttemptRun.complete))["outcome"] == "passed"
    with workspace.reading() as state:
        planned, resuming = written_by(find(state, Task, work.id)), bool(streak(state, work.uid, work.kind))
    leftovers = PriorChanges(workspace, work.uid, place.folder, planned, resuming)
    if leftovers.doubtful:
        workspace.notify(
            f"A run of {work.id} was killed, so gsd cannot tell who changed {named(sorted(leftovers.doubtful))}. "
            "The task's commit will take all of that. To keep your own changes out, stop this run and move them away."
        )
    git = (repository := Repository(workspace)).around(place.folder)
    base = git.commit_at("HEAD")

    def deliver(attempt: AttemptRun, delivery: Delivery) -> None:
        """The completion and the request for its commit are one command, so a kill cannot part them."""
        own = repository.for_event(each.path for each in trees.differences(git, base, "HEAD")) if base else []
        # The agent's own commits may have gone round the hook. They name no task, so the summary must, for `why`.
        said = (
            base and own and hook_refusals.of_changes(workspace, git, base, tree_of(workspace, place.folder), {"": own})
        )
        if said:
            raise hooks.refusal(runner, attempt.uid, said[""])
        for remark in leftovers.remarks(own, bool(delivery.checks)):
            workspace.notify(f"In {work.id}, {remark}.")
            delivery.remarks.append(remark)

        def completing(context: Context, changed: list[str]) -> Deciding[bool]:
            files = delivery.report.get("key_files") or changed
            delivery.report["key_files"] = list(dict.fromkeys([*files, *own]))
            return attempt.completing(context, delivery)

        with hooks.sending_back_commits(runner, work.id.partition("/")[0], telling=False):
            lifecycle.commit_task(
                workspace,
                work.id,
                checkout=place.folder,
                leave=leftovers.untouched(),
                first=completing,
            )
            runner.hook_failures.clear()

    passed = False
    try:
        passed = run_attempts(runner, work, place, TaskRun(verifier, deliver))["outcome"] == "passed"
    finally:
        leftovers.forget() if passed else leftovers.set_aside()
    return passed
