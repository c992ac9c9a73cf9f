"""The dashboard's screen and keys. The engine is called in threads, so that a slow merge never freezes the display."""

import os
import signal
import time
from collections.abc import Callable
from functools import wraps
from typing import Literal

from rich.console import RenderableType
from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.notifications import SeverityLevel
from textual.widgets import Footer, OptionList, Static
from textual.widgets.option_list import Option

from gsd_journal.domain.core.errors import Refusal, WrongState
from gsd_journal.domain.runs.workers import MERGE_SUCCESSES
from gsd_journal.engine import Project
from gsd_journal.engine.display.api import Display
from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.dashboard import lines
from gsd_journal.entrypoints.dashboard.question import Question
from gsd_journal.entrypoints.dashboard.rows import Row, rows
from gsd_journal.entrypoints.dashboard.sheet import Sheet
from gsd_journal.entrypoints.dashboard.snapshot import DashboardData, take

Verb = Literal["pause", "resume", "stop", "merge"]
_VERBS: dict[Verb, str] = {
    "pause": "Pause the highlighted milestone's worker, once its current unit is done",
    "resume": "Resume it, after a pause, a stop or an error",
    "stop": "Stop it at once, after asking",
    "merge": "Merge it, after asking",
}
_QUESTIONS = {
    "stop": "Stop {} now? The unit in hand is cut short, and worktrees stay as they are.",
    "merge": "Merge {} into the integration branch?",
}
_TOLD = {"pause": "Pausing after the current unit", "resume": "Resumed", "stop": "Stopped"}


def _guarded(method: Callable[..., None]) -> Callable[..., None]:
    """Have an unexpected error end the dashboard as its return value, since Textual does not hand one over."""

    @wraps(method)
    def guarded(self: "Dashboard", *arguments: object) -> None:
        try:
            method(self, *arguments)
        except Exception as error:
            self.call_later(self.exit, error)

    return guarded


def _while_open(method: Callable[..., None]) -> Callable[..., None]:
    """For what draws. Textual removes the widgets first, and then still delivers the messages that were waiting."""

    @wraps(method)
    def while_open(self: "Dashboard", *arguments: object) -> None:
        if self.is_running:
            method(self, *arguments)

    return while_open


class Dashboard(App[Exception]):
    CSS_PATH = "dashboard.tcss"
    ENABLE_COMMAND_PALETTE = False
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]
    BINDINGS = [
        Binding("d", "dispatch", "Dispatch", tooltip="Start all that is safe to run together"),
        Binding("t", "discuss", "Discuss", tooltip="Talk the next slice through with the interactive agent"),
        *(Binding(verb[0], f"order('{verb}', False)", verb.title(), tooltip=does) for verb, does in _VERBS.items()),
        *(
            Binding(verb[0].upper(), f"order('{verb}', True)", show=False, tooltip=f"{verb.title()} all")
            for verb in _VERBS
        ),
        Binding("enter", "detail", show=False, key_display="Enter", tooltip="Show the highlighted unit whole"),
        Binding("question_mark", "help", "Help", key_display="?", tooltip="Show these keys"),
        Binding("q", "quit", "Quit", tooltip="Leave. Workers go on in the background"),
        Binding("ctrl+c", "quit", show=False),
    ]

    def __init__(self, project: Project, interval: float = 1) -> None:
        super().__init__()
        self.project, self.interval = project, interval
        self._shown: DashboardData | None = None
        self._rows: list[Row] = []
        self._said: set[str] = set()
        self._looking, self._due = False, 0.0
        self.error_console.quiet = not os.environ.get("GSD_DEBUG")  # its tracebacks show every local variable

    @property
    def failure(self) -> Exception | None:
        """The unexpected error that ended it, for the caller to report."""
        return self.return_value or (RuntimeError("the dashboard's display failed") if self.return_code else None)

    def compose(self) -> ComposeResult:
        yield Static(id="headline")
        yield OptionList(id="board", classes="pane")
        yield Static(id="why")
        with Horizontal(id="middle"):
            yield VerticalScroll(Static(), id="workers", classes="pane")
            yield VerticalScroll(Static(), id="startable", classes="pane")
        yield VerticalScroll(Static(), id="events", classes="pane")
        yield Footer()

    def on_mount(self) -> None:
        titles = {"board": "The plan", "workers": "Workers", "events": "Latest events"}
        for name, title in titles.items():
            self.query_one(f"#{name}").border_title = title
        self.query_one("#board").border_subtitle = "Enter: detail · p r s m: this milestone · P R S M: all"
        self.set_interval(self.interval / 5, self._tick)
        self._tick()

    def _tick(self) -> None:
        if not self._looking and time.monotonic() >= self._due:
            self._looking = True
            self._look()

    @work(thread=True)
    @_guarded
    def _look(self) -> None:
        began = time.thread_time()
        try:
            seen: DashboardData | Refusal = take(self.project)
        except Refusal as refusal:  # such as preferences caught in the middle of an edit
            seen = refusal
        # A large project is looked at less often, to leave the processor to the workers.
        self._due = time.monotonic() + max(self.interval, 5 * (time.thread_time() - began))
        self.call_later(self._show, seen, self.project.notices())

    @_guarded
    @_while_open
    def _show(self, seen: DashboardData | Refusal, notices: list[str]) -> None:
        self._looking = False
        for notice in notices:
            if notice not in self._said:
                self._say(notice, "warning")
        self._said = set(notices)
        if isinstance(seen, Refusal):
            self.query_one("#headline", Static).update(Text(lines.plain(str(seen)).plain, "bold red"))
            self._shown = None
        elif seen != self._shown:
            self._shown = seen
            self.query_one("#headline", Static).update(lines.headline(self.project.root.name, seen))
            self.query_one("#workers Static", Static).update(lines.workers(seen.parallel["workers"]))
            self.query_one("#startable").border_title = f"Could start now ({len(seen.startable)})"
            self.query_one("#startable Static", Static).update(lines.startable(seen.startable))
            self.query_one("#events Static", Static).update(lines.events(seen.events))
            self._show_board(list(rows(seen)))

    def _show_board(self, new: list[Row]) -> None:
        """The highlight stays on its unit, or else on the nearest above it, since the keys act on it."""
        board, chosen = self.query_one(OptionList), self._chosen()
        old, self._rows, ids = self._rows, new, [row.id for row in new]
        if ids == [row.id for row in old]:
            for index in (index for index, row in enumerate(new) if row != old[index]):
                board.replace_option_prompt_at_index(index, lines.row(new[index]))
        else:
            board.set_options(Option(lines.row(row)) for row in new)
            wanted = [chosen.id, chosen.id.rpartition("/")[0] or chosen.id, chosen.milestone] if chosen else []
            wanted += [row.id for row in new if row.card and row.card["stage"] not in ("done", "skipped")]
            board.highlighted = next((ids.index(id) for id in (*wanted, *ids) if id in ids), None)
        self.on_option_list_option_highlighted()

    @_while_open
    def on_option_list_option_highlighted(self) -> None:
        chosen = self._chosen()
        empty = Text('There is no milestone yet. Add one with: gsd milestone add "Title"')
        self.query_one("#why", Static).update(lines.why(chosen) if chosen else empty)

    def _chosen(self) -> Row | None:
        index = self.query_one(OptionList).highlighted
        return None if index is None else self._rows[index]

    def on_option_list_option_selected(self) -> None:
        self.action_detail()

    def action_detail(self) -> None:
        if (chosen := self._chosen()) and chosen.id:
            self._open_detail(chosen.id)

    @work(thread=True)
    @_guarded
    def _open_detail(self, id: str) -> None:
        display = Display(self.project)
        try:
            self.call_later(self._cover, lines.detail(display.detail(id), display.output(id)))
        except Refusal as refusal:
            self._say(str(refusal), "error")

    def action_help(self) -> None:
        self._cover(lines.help(each for each in self.BINDINGS if isinstance(each, Binding)))

    @_while_open
    def _cover(self, content: RenderableType) -> None:
        self.push_screen(Sheet(content))

    def action_dispatch(self) -> None:
        def dispatch() -> str:
            started = [work["id"] for work in self.project.parallel.dispatch()]
            return f"Dispatched {terminal.one_line(', '.join(started))}." if started else "Nothing can start just now."

        self._carry_out(dispatch)

    def action_order(self, verb: Verb, everyone: bool) -> None:
        chosen = self._chosen()
        milestone = chosen.milestone if chosen and not everyone else None
        if milestone == "":
            self._say("A quick task has no worker.")
            return

        def answered(yes: bool | None) -> None:
            if yes:
                self._carry_out(lambda: self._merge(milestone) if verb == "merge" else self._signal(verb, milestone))

        if verb in _QUESTIONS:
            whom = milestone or ("every worker" if verb == "stop" else "every finished milestone")
            self.push_screen(Question(_QUESTIONS[verb].format(whom)), answered)
        else:
            answered(True)

    def _signal(self, verb: Verb, milestone: str | None) -> str:
        told = getattr(self.project.parallel, verb)(milestone)
        return f"{_TOLD[verb]}: {', '.join(told)}." if told else f"There is no worker to {verb}."

    def _merge(self, milestone: str | None) -> str:
        landed = self.project.parallel.merge(milestone)
        told = "\n".join(each["reason"] or f"Merged {each['id']}." for each in landed)
        if any(each["outcome"] not in MERGE_SUCCESSES for each in landed):
            raise WrongState(told)
        return told or "No finished milestone is waiting to be merged."

    def action_discuss(self) -> None:
        if not (self._shown and any(work["kind"] == "discuss-slice" for work in self._shown.startable)):
            self._say("No slice is ready to be discussed.")
            return
        # Ctrl-C belongs to the agent meanwhile, but asyncio's own handler would end the dashboard.
        handler = signal.signal(signal.SIGINT, lambda *_: None)
        # With the screen away, notices must be printed, so the discussion gets a project of its own.
        with self.suspend(), Project(self.project.root, on_notice=terminal.warn) as project:
            self._report(lambda: f"{project.agents.discuss()} has its context.")
        signal.signal(signal.SIGINT, handler)

    @work(thread=True)
    def _carry_out(self, action: Callable[[], str]) -> None:
        self._report(action)

    @_guarded
    def _report(self, action: Callable[[], str]) -> None:
        try:
            self._say(action())
        except Refusal as refusal:
            self._say(str(refusal), "error")
        self._due = 0

    def _say(self, message: str, severity: SeverityLevel = "information") -> None:
        seconds = 4 if severity == "information" else 12
        self.notify(terminal.harmless(message[:2000]), severity=severity, timeout=seconds, markup=False)
