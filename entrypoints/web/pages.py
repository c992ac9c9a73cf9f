"""The pages. Each asks the engine and fills a template, and none changes anything."""

import json
import os
import re
from collections.abc import Callable
from datetime import MAXYEAR, MINYEAR
from functools import partial
from typing import Any

from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from gsd_journal.domain.core.errors import Invalid, NotFound, Refusal, explained, one_of
from gsd_journal.domain.core.items import REGISTERS, UNITS, Unit
from gsd_journal.domain.core.validation import explain
from gsd_journal.domain.plan.schedule import KINDS_OF_WORK
from gsd_journal.engine import Project
from gsd_journal.engine.display.api import Display
from gsd_journal.engine.display.detail import MOST_LISTED
from gsd_journal.engine.display.filters import while_typing
from gsd_journal.engine.display.lanes import QUICK_LANE, Room
from gsd_journal.engine.history.search import SEARCHED
from gsd_journal.entrypoints.verbs import VERBS
from gsd_journal.entrypoints.web import actions, live
from gsd_journal.entrypoints.web.address import Address
from gsd_journal.projections import changes
from gsd_journal.projections.html import burn_up, templates

Values = dict[str, Any]
_FILES = "gsd_journal.entrypoints.web.files"
_RECORDS, _COMMANDS, _HITS = 50, 12, 6
_SCRIPTS = ("morph.js", "board.js")
_FILTERS: dict[str, Callable[..., str]] = {
    "json": json.dumps,
    "number": "{:,.0f}".format,
    "uncoloured": partial(re.compile(r"\x1b\[[\d;]*m").sub, ""),
}
_GLOBALS: Values = {
    "CHART": (burn_up.WIDTH, burn_up.HEIGHT),
    "KINDS_OF_WORK": KINDS_OF_WORK,
    "MOST_LISTED": MOST_LISTED,
    "QUICK_LANE": QUICK_LANE,
    "REGISTERS": REGISTERS,
    "VERBS": VERBS,
    "editable": actions.editable,
    "wording": changes,
}


class Pages:
    def __init__(self, project: Project) -> None:
        self._project, self.display = project, Display(project)
        self._templates = templates.environment(_FILES, **_FILTERS, when=_when)
        self._templates.globals.update(_GLOBALS)

    def routes(self) -> list[Route]:
        pages: dict[str, Callable[..., Values]] = {
            "/": self._board,
            "/time": self._time,
            "/needs": self._needs,
            "/records": self._records,
            "/show/{id:path}": self._item,
            "/output/{id:path}": self._output,
        }
        routes = [Route(path, partial(self._answer, page)) for path, page in pages.items()]
        scripts = [_file(f"/{name}", templates.source(_FILES, name), "text/javascript") for name in _SCRIPTS]
        return [*routes, *scripts, _file("/board.css", templates.style(_FILES, "board.css"), "text/css")]

    def missing(self, request: Request, error: Exception) -> Response:
        def nothing(address: Address) -> Values:
            raise NotFound("The board has no such page.")

        return self._answer(nothing, request)

    def _answer(self, page: Callable[..., Values], request: Request) -> Response:
        """The pulse is taken first, so that a write during the rendering makes the page fetch itself again."""
        here = Address(path="/", token=request.query_params["token"])
        frame = {"name": self._project.root.name, "actor": self._project.actor, "pulse": live.pulse_of(self.display)}
        try:
            here = _address(request)
            values, near = page(here, **request.path_params), request.path_params.get("id", here.within)
            around = {"counts": self.display.counts(), "parents": self.display.parents(near), "near": near}
            return self._render(frame | around | values | {"here": here})
        except Exception as error:
            if os.environ.get("GSD_DEBUG") and not isinstance(error, Refusal):
                raise
            refusal = explained(error)
            trouble = {"template": "trouble", "here": here, "counts": (), "parents": (), "refusal": refusal}
            return self._render(frame | trouble, 404 if isinstance(refusal, NotFound) else 400)

    def _render(self, values: Values, status: int = 200) -> Response:
        template = self._templates.get_template(f"{values['template']}.html.j2")
        return HTMLResponse(templates.harmless(template.render(values, notices=self._project.notices())), status)

    def _board(self, here: Address) -> Values:
        wanted = self.display.matcher(here.q, here.assignee, here.label, here.priority)
        standing = self.display.board(
            Room(), within=here.within, wanted=wanted, page=here.page, at=here.at, branch=here.branch
        )
        others = [kind for kind in SEARCHED if kind != "task"]
        hits = self._project.history.search(while_typing(here.q), kind=others, limit=_HITS) if here.q else []
        linkable = self.display.existing(hit["id"] for hit in hits)
        return {"template": "board", "hits": hits, "linkable": linkable, "marks": {}, **standing._asdict()}

    def _time(self, here: Address) -> Values:
        board = self._board(here)
        since = self.display.compare(here.since, here.at) if here.since and not here.branch else None
        found = self._project.history.review(here.branch) if here.branch else since.changes if since else None
        return board | {
            "template": "time",
            "changes": found,
            "marks": {each["id"]: changes.verb(each) for each in found or () if each["kind"] in UNITS},
            "since": since,
            "chart": self.display.burn_up(),
            "branches": self.display.branches(),
            "commands": self.display.commands(board["place"].position, _COMMANDS) if found is None else [],
        }

    def _needs(self, here: Address) -> Values:
        return {"template": "needs", "needs": self.display.needs(here.page)}

    def _records(self, here: Address) -> Values:
        kind = one_of(here.kind or "decision", [each.kind for each in REGISTERS], "kind of record")
        entries, total = self.display.records(kind, slice((here.page - 1) * _RECORDS, here.page * _RECORDS))
        return {"template": "records", "kind": kind, "entries": entries, "more": total > here.page * _RECORDS}

    def _item(self, here: Address, id: str) -> Values:
        detail = self.display.detail(id, at=here.at, branch=here.branch)
        values, id, now = detail._asdict(), detail.shown["id"], here.present
        if not isinstance(detail.item, Unit):
            guides = now and detail.item.kind in ("decision", "requirement", "rule")
            return values | {"template": "record", "stale": self._project.impact.list(id) if guides else []}
        return values | {
            "template": "unit",
            "story": self._project.history.why(id) if now else None,
            "attempts": self.display.output(id) if now else [],
        }

    def _output(self, here: Address, id: str) -> Values:
        return {"template": "output", "id": id, "attempts": self.display.output(id)}


def _address(request: Request) -> Address:
    try:
        return Address.model_validate({**request.query_params, "path": request.scope["path"]})
    except ValidationError as error:
        raise Invalid(f"This address cannot be read. {explain(error)}") from None


def _file(path: str, text: str, type: str) -> Route:
    """It may be kept, since its address holds a token that no other start of the server has."""
    return Route(path, lambda request: Response(text, 200, {"Cache-Control": "private, max-age=86400"}, type))


def _when(stamp: str, clock: bool = True) -> str:
    """In this machine's zone, which is the browser's too."""
    time = templates.instant(stamp)
    if time is None or time.year in (MINYEAR, MAXYEAR):  # which another zone may have no day for
        return ""
    local = time.astimezone()
    return f"{templates.day(local)}, {local:%H:%M}" if clock else templates.day(local)
