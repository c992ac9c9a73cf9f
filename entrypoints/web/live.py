"""Telling a page that there is something new, as server-sent events. The page then fetches itself again."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from gsd_journal.adapters.disk.fingerprints import checksum
from gsd_journal.domain.core.errors import explained
from gsd_journal.engine.display.api import Display
from gsd_journal.engine.display.pulse import Pulse

_POLL_SECONDS = 0.2


def pulse_of(display: Display) -> Pulse:
    """A project that cannot be read has one too, so that its page recovers when that is put right."""
    try:
        return display.pulse()
    except Exception as error:
        return Pulse(checksum(ascii(str(explained(error))).encode()))


def endpoint(display: Display, stopping: Callable[[], bool]) -> Callable[[Request], Response]:
    async def changes() -> AsyncIterator[str]:
        told = None
        yield "retry: 1000\n\n"
        while not stopping():
            if (now := await run_in_threadpool(pulse_of, display)) != told:
                yield f"data: {json.dumps(now._asdict())}\n\n"
            told = now
            await asyncio.sleep(_POLL_SECONDS)

    return lambda request: StreamingResponse(changes(), media_type="text/event-stream")
