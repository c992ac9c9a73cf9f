"""Taking an action from a page, and answering it. A refusal is an answer like any other, so the form stays as typed."""

import json
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import ChangedMeanwhile, Invalid, NeedsAttention, Refusal, TooLarge, explained
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.domain.core.validation import explain
from gsd_journal.engine import Project
from gsd_journal.engine.display.api import Display
from gsd_journal.entrypoints.web.actions import ACTIONS
from gsd_journal.projections.html.templates import harmless

_LARGEST = 8 * limits.MIB
_ARGUMENTS = TypeAdapter(dict[str, Any])


def endpoint(served: Project) -> Callable[[Request], Awaitable[Response]]:
    started_in = Path.cwd()

    async def post(request: Request) -> Response:
        body = bytearray()
        async for piece in request.stream():
            body += piece
            if len(body) > _LARGEST:
                return _refused(TooLarge(f"That is more than the limit of {limits.spell(_LARGEST)}."), [])
        folder = started_in if started_in.is_dir() else served.root  # a worktree goes once it is merged
        return await run_in_threadpool(_carry_out, folder, served.actor, request.path_params["action"], bytes(body))

    return post


def _carry_out(folder: Path, actor: str, name: str, body: bytes) -> Response:
    """Through a connection of its own, so that its notices are its own and a slow hook holds up no page."""
    notices: list[str] = []
    try:
        if name not in ACTIONS:
            raise Invalid("The board has no such action.")
        with Project(folder, actor=actor, on_notice=notices.append) as project:
            arguments, display = _ARGUMENTS.validate_json(body), Display(project)
            if "uid" in arguments:
                arguments["id"] = display.id_now(str(arguments.pop("uid")))
            done = ACTIONS[name](project, **arguments)
            command = display.last_command if done.undoable else ""
    except ValidationError as error:
        return _refused(Invalid(f"This request cannot be read. {explain(error)}"), notices)
    except NeedsAttention as refusal:  # it was recorded, so the form has done its job
        return _reply(200, str(refusal), notices, trouble=True)
    except Exception as error:
        if os.environ.get("GSD_DEBUG") and not isinstance(error, Refusal):
            raise
        return _refused(explained(error), notices)
    return _reply(200, done.message, notices, id=done.id, undo=command)


def _refused(refusal: Refusal, notices: list[str]) -> Response:
    if not isinstance(refusal, ChangedMeanwhile):
        return _reply(400, str(refusal), notices, code=refusal.code)
    theirs = (f"Its {name.replace('_', ' ')} is now: {_text(value)}" for name, value in refusal.now.items())
    message = "\n".join([str(refusal), *theirs])
    if MASK in message:
        message += "\nA secret has been taken out of it. Take that out of yours too."
    return _reply(409, message, notices, code=refusal.code, now=refusal.now)


def _reply(status: int, message: str, notices: list[str], **more: object) -> Response:
    reply = {"message": harmless(message), "notices": list(map(harmless, notices)), **more}
    return Response(json.dumps(reply), status, media_type="application/json")


def _text(value: object) -> str:
    return ("".join(f"\n- {each}" for each in value) if isinstance(value, list) else str(value)) or "(empty)"
