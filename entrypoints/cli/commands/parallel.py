"""`gsd parallel`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gsd_journal.domain.core.errors import NeedsAttention, WrongState, in_lines
from gsd_journal.domain.runs.workers import MERGE_SUCCESSES
from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import App, group, subcommand
from gsd_journal.entrypoints.cli.runs import dollars, mark
from gsd_journal.entrypoints.cli.terminal import bar, one_line, paint, share, table

if TYPE_CHECKING:
    from gsd_journal.engine.parallel.api import Eligibility
    from gsd_journal.engine.parallel.worker_status import ParallelStatus, WorkerStatus

command = group("parallel", "Run milestones at the same time, each in its own worktree.", "gsd parallel start")
_COLOURS = {"running": "cyan", "merged": "green", "finished": "green", "conflict": "red", "error": "red", "dead": "red"}
_one_or_all = click.argument("milestone", required=False)


@subcommand("start", "gsd parallel start --yes --wait", of=command)
@click.option("-y", "--yes", is_flag=True, help="Start without asking.")
@click.option("--wait", is_flag=True, help="Stay until all is finished.")
def start(app: App, yes: bool, wait: bool) -> None:
    """Show which milestones are eligible, and start up to parallel.max_workers workers on them."""
    parallel = app.project.parallel
    parallel.require_usable()
    report = parallel.eligibility()
    terminal.show(*_report(report), stream=sys.stderr if app.as_json else None)
    app.confirm("Start the workers?", yes)
    attended = sys.stdin.isatty() and sys.stderr.isatty()
    status = parallel.start(wait=wait, confirm=_ask_to_merge if attended else None)
    app.emit({**report, **status}, ["", *_status(status)])
    # What is still queued may only be waiting for a merge that is the user's to make.
    merges_wait = any(each["state"] == "finished" for each in status["workers"])
    unwell = ("conflict", "error", "stopped", *(() if merges_wait else ("queued",)))
    troubled = [each for each in status["workers"] if each["reason"] and each["state"] in unwell]
    if wait and troubled:
        kind = NeedsAttention if any(each["state"] == "conflict" for each in troubled) else WrongState
        raise kind("\n".join(dict.fromkeys(each["reason"] for each in troubled)))


@subcommand("status", "gsd parallel status", of=command)
def status(app: App) -> None:
    """Show each worker's state, unit, progress and cost."""
    found = app.project.parallel.status()
    app.emit(found, _status(found))


@subcommand("pause", "gsd parallel pause M002", of=command)
@_one_or_all
def pause(app: App, milestone: str | None) -> None:
    """Have a worker, or all, halt once the current unit is done."""
    _told(app, app.project.parallel.pause(milestone), "Pausing after the current unit")


@subcommand("resume", "gsd parallel resume", of=command)
@_one_or_all
def resume(app: App, milestone: str | None) -> None:
    """Carry on with a worker, or with all, after a pause, a stop or an error."""
    _told(app, app.project.parallel.resume(milestone), "Resumed")


@subcommand("stop", "gsd parallel stop", of=command)
@_one_or_all
def stop(app: App, milestone: str | None) -> None:
    """End a worker, or all, at once. Their worktrees stay as they are."""
    _told(app, app.project.parallel.stop(milestone), "Stopped")


@subcommand("merge", "gsd parallel merge\ngsd parallel merge M002", of=command)
@_one_or_all
def merge(app: App, milestone: str | None) -> None:
    """Land finished milestones in dependency order. A conflict holds back only what depends on it."""
    landed = app.project.parallel.merge(milestone)
    lines = [
        f"{mark('passed' if each['outcome'] == 'merged' else '')} {each['id']}  {each['outcome']}" for each in landed
    ]
    app.emit(landed, lines or ["No finished milestone is waiting to be merged."])
    if left := [each for each in landed if each["outcome"] not in MERGE_SUCCESSES]:
        kind = NeedsAttention if any(each["outcome"] == "conflict" for each in left) else WrongState
        raise kind(*in_lines([each["reason"] for each in left]))


def _ask_to_merge(milestone: str) -> bool:
    return click.confirm(f"{milestone} is finished. Merge it?", err=True)


def _told(app: App, milestones: list[str], what: str) -> None:
    text = f"{what}: {', '.join(milestones)}." if milestones else "That applies to no worker. See: gsd parallel status"
    app.emit({"milestones": milestones}, text)


def _report(report: "Eligibility") -> Iterator[str]:
    sections = {
        "Eligible": [(each["id"], one_line(each["title"])) for each in report["eligible"]],
        "Not eligible": [(each["id"], one_line(each["reason"], 400)) for each in report["ineligible"]],
        "File overlap warnings": [
            (" and ".join(each["milestones"]), one_line(", ".join(each["files"]))) for each in report["overlaps"]
        ],
    }
    for heading, rows in sections.items():
        if rows or heading == "Eligible":
            yield paint(f"{heading} ({len(rows)})", "bold")
            yield from (f"  {line}" for line in table(rows))


def _progress(worker: "WorkerStatus") -> str:
    skipped, total = worker["skipped"], worker["progress"]["total"]
    finished = worker["progress"]["done"] - skipped
    return f"{bar(finished, total, skipped=skipped)} {share(finished, total, skipped=skipped)}"


def _status(status: "ParallelStatus") -> Iterator[str]:
    workers = status["workers"]
    if not workers:
        yield "There are no workers. To start some, run: gsd parallel start"
        return
    rows = table(
        (
            paint(each["id"], "bold"),
            paint(each["state"], _COLOURS.get(each["state"], "yellow")),
            _progress(each),
            dollars(each["cost"]),
            ", ".join(work["id"] for work in each["running"]),
            one_line(each["title"], 60),
        )
        for each in workers
    )
    for row, each in zip(rows, workers, strict=True):
        yield row
        yield from (paint(f"  {one_line(line, 400)}", "dim") for line in each["reason"].split("\n")[:10] if line)
    ceiling = status["budget_ceiling"]
    yield f"Workers have spent {dollars(status['cost'])}{'' if ceiling is None else f' of {dollars(ceiling)}'}."
