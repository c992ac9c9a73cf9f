"""Tools that start a milestone in its checkout, and look after worktrees and the workers in them."""

from typing import Annotated, Literal

from gsd_journal.domain.core.errors import Invalid, NeedsAttention, in_lines
from gsd_journal.domain.runs.workers import MERGE_SUCCESSES
from gsd_journal.engine.git.results import InReview
from gsd_journal.entrypoints.mcp.arguments import Arguments, Word
from gsd_journal.entrypoints.mcp.tool import Answer, Call, OfMilestone, tool


@tool("gsd_milestone_start", "gsd_start_milestone", effect="git", commands=["milestone start"])
def start_milestone(call: Call, given: OfMilestone) -> Answer:
    """Begin a milestone, and give its checkout. Work there, and pass it as projectDir."""
    started = call.project.milestones.start(given.unit)
    return {"id": started.id, "checkout": started.path, "branch": started.branch, "isolation": started.isolation}


class WorktreeAction(Arguments):
    synonyms = {"milestone_id": "name"}
    action: Annotated[Literal["list", "add", "path", "merge", "push", "clean", "remove", "commit", "sync"], Word]
    name: str = ""
    force: bool = False
    pull_request: bool = False

    @property
    def named(self) -> str:
        if not self.name:
            raise Invalid(f"name is required to {self.action}. Give a milestone's id, or a name from the action list.")
        return self.name


@tool("gsd_worktree", effect="git", commands=["worktree", "commit", "sync"])
def worktree(call: Call, given: WorktreeAction) -> Answer:
    """name is a milestone's id or your own. merge lands one and removes it. clean removes the merged. sync also
    pulls. remove with force discards unmerged work."""
    worktrees = call.project.worktrees
    match given.action:
        case "list":
            return [each._asdict() for each in worktrees.list()]
        case "add":
            return {"name": given.name, "checkout": worktrees.add(given.named)}
        case "path":
            return {"name": given.name, "checkout": worktrees.path(given.named)}
        case "merge":
            landed = worktrees.merge(given.name or None)
            return landed._asdict() | ({"in_review": True} if isinstance(landed, InReview) else {})
        case "push":
            return worktrees.push(given.name or None, pull_request=given.pull_request)._asdict()
        case "clean":
            return [each._asdict() for each in worktrees.clean()]
        case "commit":
            return {"commit": worktrees.commit_planning()}
        case "sync":
            done = worktrees.sync()
            return done._asdict() | {"worktrees": [each._asdict() for each in done.worktrees]}
        case "remove":
            return worktrees.remove(given.named, force=given.force)._asdict()


class ParallelAction(Arguments):
    action: Annotated[Literal["eligibility", "start", "status", "pause", "resume", "stop", "merge"], Word]
    milestone_id: str | None = None


@tool("gsd_parallel", effect="git", commands=["parallel"])
def parallel(call: Call, given: ParallelAction) -> Answer:
    """Background workers that run milestones unattended, at the user's cost: show the user eligibility before start.
    pause, resume, stop and merge take one milestone, or all."""
    parallel, milestone = call.project.parallel, given.milestone_id
    match given.action:
        case "eligibility":
            return parallel.eligibility()
        case "start":
            if milestone:
                raise Invalid(
                    "start takes every eligible milestone. Leave milestoneId out, and park those that must wait."
                )
            parallel.require_usable()
            return {**parallel.eligibility(), **parallel.start()}
        case "status":
            return parallel.status()
        case "pause":
            return {"milestones": parallel.pause(milestone)}
        case "resume":
            return {"milestones": parallel.resume(milestone)}
        case "stop":
            return {"milestones": parallel.stop(milestone)}
        case "merge":
            landed = parallel.merge(milestone)
            if any(each["outcome"] not in MERGE_SUCCESSES for each in landed):
                raise NeedsAttention(*in_lines([each["reason"] or f"{each['id']} is merged." for each in landed]))
            return landed
