"""What a display may ask of a project. It changes things through `Project`, as any caller does."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gsd_journal.adapters.git import revisions
from gsd_journal.domain.core.errors import NotFound
from gsd_journal.domain.core.items import KINDS, Item
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import address_or_project, lookup
from gsd_journal.domain.plan.standing import progress
from gsd_journal.engine.core import as_json
from gsd_journal.engine.core.workspace import now
from gsd_journal.engine.display import commands, detail, filters, lanes, needs, scene
from gsd_journal.engine.display.commands import CommandRow
from gsd_journal.engine.display.filters import Wanted
from gsd_journal.engine.display.lanes import Board, Lane, Room
from gsd_journal.engine.display.parents import Parent, parents
from gsd_journal.engine.display.pulse import Pulse, pulse
from gsd_journal.engine.display.stops import Place, Stops
from gsd_journal.engine.history import diff
from gsd_journal.engine.history.when import time_of
from gsd_journal.engine.project import Project
from gsd_journal.engine.runs import output
from gsd_journal.journal.views.moment import Moment
from gsd_journal.projections.changes import ItemChange
from gsd_journal.projections.html import burn_up

_MOST_BRANCHES, _ATTEMPTS, _TAIL = 50, 3, 16_000


class Standing(NamedTuple):
    """A board, and the moment that it is of."""

    board: Board
    progress: dict[str, dict[str, int]]
    time: str
    place: Place
    after: CommandRow | None
    """In the past, the command that came last."""


class Comparison(NamedTuple):
    """The other moment, and what differs."""

    place: Place
    time: str
    changes: list[ItemChange]


class Display:
    """`at` is a WHEN, and `branch` a revision that is shown as if it were merged. With neither, it is now."""

    def __init__(self, project: Project) -> None:
        self._workspace = project._workspace
        self._stops = Stops()
        self._drawn: tuple[str, burn_up.BurnUp | None] | None = None

    @property
    def last_command(self) -> str:
        """The one that this `Project` has just carried out, for an undo to name."""
        return self._workspace.last_command

    def pulse(self) -> Pulse:
        with self._workspace.reading() as state:
            return pulse(self._workspace, state)

    def matcher(self, text: str, assignee: str, label: str, priority: str) -> Wanted:
        return filters.matcher(self._workspace, text, assignee, label, priority)

    def board(
        self, room: Room, *, within: str = "", wanted: Wanted = None, page: int = 1, at: str = "", branch: str = ""
    ) -> Standing:
        with scene.looking(self._workspace, at, branch) as seen:
            journal, board = self._workspace.journal, lanes.board(seen, room, within, wanted, page)
            place = self._stops.place(journal, seen.position)
            after = commands.at(journal, seen.position) if at else None
            return Standing(board, progress(seen.state), seen.time, place, after)

    def lanes(self, room: Room) -> list[Lane]:
        """Those of the first page, now."""
        with scene.looking(self._workspace) as seen:
            return lanes.board(seen, room, "", None, 1).lanes

    def compare(self, since: str, at: str) -> Comparison:
        """From the earlier of two moments to the later."""
        workspace = self._workspace
        with workspace.reading() as views:
            journal, edge = workspace.journal, scene.edge_at(workspace, since)
            moments = [edge.moment, scene.edge_at(workspace, at).moment if at else Moment()]
            moments.sort(key=lambda moment: -len(moment.later))
            changes = diff.between_moments(views, journal.log, *moments)
            place = self._stops.place(journal, scene.last_position(workspace, edge.moment))
            return Comparison(place, time_of(journal, edge), changes)

    def commands(self, position: int, count: int) -> list[CommandRow]:
        with self._workspace.reading():
            return commands.latest(self._workspace.journal, position, count)

    def detail(self, id: str, *, at: str = "", branch: str = "") -> detail.Detail:
        with scene.looking(self._workspace, at, branch) as seen:
            return detail.detail(seen, id)

    def id_now(self, uid: str) -> str:
        """What an item that a page has shown is called now. A pull may have given its id to another."""
        with self._workspace.reading() as state:
            if item := state.get(uid):
                return address_or_project(state, item)
        raise NotFound("That is no longer in the plan: it was removed or undone, or belongs to another branch.")

    def existing(self, ids: Iterable[str]) -> set[str]:
        """Those that name an item, as a document's may not."""
        with self._workspace.reading() as state:
            return {id for id in ids if lookup(state, id)}

    def parents(self, near: str) -> list[Parent]:
        with self._workspace.reading() as state:
            return parents(state, near)

    def output(self, id: str) -> list[output.AttemptOutput]:
        return output.latest(self._workspace, id, _ATTEMPTS, _TAIL)

    def counts(self) -> needs.Counts:
        with self._workspace.reading() as state:
            return needs.counts(self._workspace, state)

    def needs(self, page: int = 1) -> needs.Needs:
        with self._workspace.reading() as state:
            return needs.needs(self._workspace, state, page)

    def records(self, kind: str, shown: slice) -> tuple[Sequence[as_json.Json], int]:
        """Some of a register's entries, latest first, and how many it has."""
        with self._workspace.reading() as state:
            entries: Sequence[Item] = register(state, KINDS[kind])
            return [as_json.listed(state, each, "") for each in entries[::-1][shown]], len(entries)

    def burn_up(self) -> burn_up.BurnUp | None:
        """It takes every task to draw, so it is kept while a slider moves."""
        with self._workspace.reading() as state:
            beat = pulse(self._workspace, state).project
            if not (self._drawn and self._drawn[0] == beat):
                self._drawn = beat, burn_up.of(state, now())
            return self._drawn[1]

    def branches(self) -> list[str]:
        return revisions.unmerged_branches(self._workspace.dirs.checkout, _MOST_BRANCHES)
