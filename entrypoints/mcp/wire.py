"""The lines that a client sends, less those too large to decode. The SDK decodes a line before any tool sees it."""

import json
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import IO

import anyio
from mcp import types
from mcp.shared.message import SessionMessage

from gsd_journal.domain.core.values import TOO_MANY_VALUES, too_many_json_values

_ID = r'"id"\s*:\s*(-?(?:0|[1-9]\d{0,18})|"[\w .:/-]*")'
_FIRST_ID = re.compile(rf"\s*\{{[^{{\[]*?{_ID}")
_LAST_ID = re.compile(rf"{_ID}[^}}\]]*\}}\s*\Z")
_ENVELOPE = 1000


@contextmanager
def private_stdin() -> Iterator[IO[str]]:
    """Standard input on a descriptor of its own, so that neither a hook nor a worker can read the wire."""
    with open(os.dup(0), encoding="utf-8", errors="replace") as wire, open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
        try:
            yield wire
        finally:
            os.dup2(wire.fileno(), 0)


class Lines(anyio.AsyncFile[str]):
    def __init__(self, wire: IO[str], reply: Callable[[SessionMessage], Awaitable[None]]) -> None:
        super().__init__(wire)
        self._reply = reply

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await self.readline():
            if too_many_json_values(line):
                await self._reply(_refusal(line))
            else:
                yield line


def _refusal(line: str) -> SessionMessage:
    """The request's id stands before its parameters or after them, so it is found without decoding those."""
    found = _FIRST_ID.match(line[:_ENVELOPE]) or _LAST_ID.search(line[-_ENVELOPE:])
    message = f"The call {TOO_MANY_VALUES}. Nothing was recorded: split it, and send each part."
    error = types.ErrorData(code=types.INVALID_PARAMS, message=message)
    return SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=json.loads(found[1]) if found else None, error=error))
