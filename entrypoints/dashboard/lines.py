"""How each pane reads. It is all built from `Text`, so that nothing a user wrote is ever taken for markup."""

from collections.abc import Iterable, Sequence

from rich.table import Table
from rich.text import Text
from textual.binding import Binding

from gsd_journal.adapters.input.dates import local
from gsd_journal.domain.plan.schedule import STAGE_OF
from gsd_journal.domain.runs.workers import AT_WORK
from gsd_journal.engine import AttemptOutput, BoardCard, DoneCount, LogEntry, ReadyWork, WorkerStatus
from gsd_journal.engine.display.detail import Detail
from gsd_journal.entrypoints.cli import items, terminal
from gsd_journal.entrypoints.dashboard.rows import Row
from gsd_journal.entrypoints.dashboard.snapshot import DashboardData

_DOING = {
    "discuss": "discussing",
    "research": "researching",
    "plan": "planning",
    "execute": "executing",
    "close": "closing",
    "uat": "testing",
    "reassess": "reassessing",
    "merge": "merging",
}
_STYLES = {
    **dict.fromkeys(("running", "in progress", *_DOING.values()), "bold cyan"),
    **dict.fromkeys(("done", "merged", "finished"), "green"),
    **dict.fromkeys(("blocked", "conflict", "error", "dead"), "bold red"),
    **dict.fromkeys(("parked", "pausing", "paused", "stopping", "stopped", "to discuss", "to merge"), "yellow"),
    **dict.fromkeys(("waiting", "skipped", "discarded", "queued"), "dim"),
}
_BAR, _MOST_STARTABLE, _LAST_PRINTED, _LONGEST_DETAIL = 10, 50, 20, 100_000


def plain(text: str, style: str = "") -> Text:
    """Anybody's text, on one line."""
    return Text(terminal.harmless(" ".join(text[:1000].split())), style, no_wrap=True, overflow="ellipsis")


def headline(name: str, snapshot: DashboardData) -> Text:
    cards, status = [card for card in snapshot.milestones if card["status"] != "skipped"], snapshot.parallel
    done, total = sum(card["tasks"]["done"] for card in cards), sum(card["tasks"]["total"] for card in cards)
    busy = sum(worker["state"] in AT_WORK for worker in status["workers"])
    skipped = sum(card["skipped"] for card in cards)
    tasks = terminal.share(done - skipped, total, " tasks", skipped=skipped)
    parts = [plain(name, "bold"), Text(tasks), Text(f"{busy}/{status['max_workers']} workers")]
    parts.append(Text(f"${status['total_cost']:,.2f} spent"))
    if (ceiling := status["budget_ceiling"]) is not None:
        left = ceiling - status["cost"]
        parts.append(Text(f"${left:,.2f} left for workers") if left > 0 else Text("budget used up", "bold red"))
    return Text("  ·  ", no_wrap=True, overflow="ellipsis").join(parts)


def row(shown: Row) -> Table | Text:
    if shown.card:
        return _unit_row(shown.card, shown.worker)
    if not (task := shown.task):
        return Text(shown.heading, "bold") if shown.heading else plain(shown.remark, "dim")
    *above, label = task["id"].split("/")
    title = Text.assemble(
        "  " * max(len(above), 1), terminal.STATUS[task["status"]], f" {label} ", plain(task["title"])
    )
    grid = _grid(True)
    grid.add_column(width=11, no_wrap=True)
    grid.add_column(width=_BAR + 17, no_wrap=True, overflow="ellipsis")
    word = task["status"] if task["status"] in ("blocked", "parked") else task["column"].replace("doing", "in progress")
    grid.add_row(title, _word(word), plain(task["why"], "dim"))
    return grid


def _unit_row(card: BoardCard, worker: WorkerStatus | None) -> Table:
    *above, label = card["id"].split("/")
    stage = _stage(card, worker)
    glyph, colour = terminal.STATUS["active" if card["busy"] else card["status"]]
    weight = "dim" if stage in ("done", "skipped") else "" if above else "bold"
    title = Text.assemble("  " * len(above), (glyph, colour), " ", (f"{label} ", weight), plain(card["title"], weight))
    grid = Table.grid(expand=True, padding=(0, 1))
    grid.add_column(ratio=1, no_wrap=True, overflow="ellipsis")
    if skipped := card["skipped"]:
        grid.add_column(no_wrap=True)
    grid.add_column(width=11, no_wrap=True)
    grid.add_column(width=_BAR + 8, no_wrap=True)
    grid.add_column(width=8, no_wrap=True, justify="right")
    aside = [Text(f"{skipped:,} skipped", "dim")] if skipped else []
    grid.add_row(title, *aside, _word(stage), _bar(card["tasks"], skipped), _dollars(card["cost"]))
    return grid


def _stage(card: BoardCard, worker: WorkerStatus | None) -> str:
    """A worker that has halted says more of its milestone than the work that is next."""
    state, stage = worker["state"] if worker else "", card["stage"]
    if state in ("conflict", "error", "dead", "paused", "stopped"):
        return state
    return stage if stage not in _DOING else _DOING[stage] if card["busy"] else f"to {stage.replace('uat', 'test')}"


def why(shown: Row) -> Text:
    if task := shown.task:
        return Text(plain(f"{task['id']}: {task['why'] or task['title']}").plain)
    if not (card := shown.card):
        return Text()
    return Text(
        plain((shown.worker and shown.worker["reason"]) or card["why"] or f"{card['id']}: {card['title']}").plain
    )


def detail(found: Detail, attempts: Sequence[AttemptOutput]) -> Text:
    """What `gsd show` prints, with what holds it up, what is in it, what was last printed, and its events."""
    inside = [{"id": each.unit.label, "status": each.status, "title": each.unit.title} for each in found.below]
    said = list(items.whole(found.shown | {"waiting": found.why}))
    said += ["", *items.rows(inside)] if inside else []
    for each in attempts[:1]:
        said += ["", terminal.paint(f"{each['id']}, attempt {each['attempt']}: {each['outcome']}", "bold")]
        said += (each["stdout"] + each["stderr"] + each["checks"]).rstrip().split("\n")[-_LAST_PRINTED:]
    said += ["", terminal.paint("History", "bold")]
    for entry in (each.entry for each in found.history):
        told = f"{terminal.one_line(entry['text'])}{' (undone)' * entry['undone']}"
        said.append(f"  {terminal.paint(local(entry['time']), 'dim')} {terminal.one_line(entry['actor'], 24)} {told}")
    return Text.from_ansi(terminal.finished("\n".join(said)[:_LONGEST_DETAIL], colour=True))


def help(bindings: Iterable[Binding]) -> Table:
    grid = Table.grid(padding=(0, 2))
    for binding in (each for each in bindings if each.tooltip):
        grid.add_row(Text(binding.key_display or binding.key, "bold yellow"), Text(binding.tooltip))
    grid.add_row(Text("↑ ↓ Tab", "bold yellow"), Text("Move and scroll, and go to the next pane"))
    return grid


def workers(statuses: Sequence[WorkerStatus]) -> Table | Text:
    """Those at work come first, and those that are merged last."""
    grid = _grid(False, False, True, False)
    for each in sorted(statuses, key=lambda each: (not each["running"], each["state"] == "merged")):
        units = ", ".join(work["id"].partition("/")[2] or STAGE_OF.get(work["kind"], "") for work in each["running"])
        doing = plain(units) if units else plain(each["reason"], "dim")
        grid.add_row(plain(each["id"], "bold"), _word(each["state"]), doing, _dollars(each["cost"]))
    return grid if statuses else Text("None. Press d to dispatch.", "dim")


def startable(works: Sequence[ReadyWork]) -> Table | Text:
    """Each with the key that starts it."""
    grid = _grid(False, False, False, True)
    for work in sorted(works, key=lambda work: work["kind"] != "discuss-slice")[:_MOST_STARTABLE]:
        key = Text("t" if work["kind"] == "discuss-slice" else "d", "bold yellow")
        stage = STAGE_OF[work["kind"]]
        grid.add_row(key, plain(stage), plain(work["id"], "bold"), plain(work["title"], "dim"))
    return grid if works else Text("Nothing just now.", "dim")


def events(entries: Sequence[LogEntry]) -> Table:
    """The latest first."""
    grid = _grid(False, True, False)
    for entry in reversed(entries):
        text = plain(entry["text"], "strike dim" if entry["undone"] else "")
        told = Text.assemble(plain(entry["id"], "bold"), " ", text) if entry["id"] else text
        actor = plain(terminal.one_line(entry["actor"], 24), "dim")
        grid.add_row(plain(local(entry["time"])[-8:], "dim"), told, actor)
    return grid


def _grid(*stretching: bool) -> Table:
    grid = Table.grid(expand=True, padding=(0, 1))
    for stretches in stretching:
        grid.add_column(ratio=1 if stretches else None, no_wrap=True, overflow="ellipsis")
    return grid


def _word(word: str) -> Text:
    return plain(word, _STYLES.get(word, ""))


def _bar(count: DoneCount, skipped: int) -> Text:
    if not count["total"]:
        return Text()
    finished = count["done"] - skipped
    full, closed = (_BAR * each // count["total"] for each in (finished, count["done"]))
    rest = "╍" * (closed - full) + "─" * (_BAR - closed)
    return Text.assemble(("━" * full, "green"), (rest, "dim"), f" {finished}/{count['total']}")


def _dollars(amount: float) -> Text:
    return Text(f"${amount:,.2f}" if amount else "")
