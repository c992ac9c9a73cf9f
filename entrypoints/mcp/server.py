"""The protocol: the tool list, and calls in the order they arrive, over stdio."""

import os
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from gsd_journal.domain.core.text import storable
from gsd_journal.entrypoints.mcp.arguments import TEXT
from gsd_journal.entrypoints.mcp.connection import ClientConnection
from gsd_journal.entrypoints.mcp.draining import Drain, Incoming
from gsd_journal.entrypoints.mcp.tool import Tool
from gsd_journal.entrypoints.mcp.tools import BY_NAME, CORE, TOOLS
from gsd_journal.entrypoints.mcp.wire import Lines, private_stdin

_TAKE_WORK = "take work with gsd_next (claim), read gsd_context, do it, and record it with the tool named."
_IN_A_RUN = "do only the unit in your prompt, and record it with these tools."
_INSTRUCTIONS = """\
The project's plan and record: {point}
A milestone (M001) holds slices (M001/S01), which hold tasks (M001/S01/T01).
Files under .gsd/ are generated: change them through these tools. Calls are safe to retry.
If you work in another checkout than the one you started in, pass its absolute path as projectDir."""
_BEYOND_THE_CORE = "\nFor what no tool here does, use the command: gsd --help."
_CORE_PROSE = ("narrative", "notes")


def instructions(*, core: bool) -> str:
    """Codex shows only the first line."""
    return _INSTRUCTIONS.format(point=_IN_A_RUN if os.environ.get("GSD_UNIT") else _TAKE_WORK) + _BEYOND_THE_CORE * core


def listing(*, core: bool) -> list[types.Tool]:
    return [described(BY_NAME[name], brief=True) for name in CORE] if core else list(map(described, TOOLS))


def described(tool: Tool, *, brief: bool = False) -> types.Tool:
    """A `brief` one asks for no more prose than one account of the work. All that is sent is still kept."""
    schema = tool.arguments.listing()
    for name in tool.arguments.sections.keys() - _CORE_PROSE if brief else ():
        del schema["properties"][name]
    schema["properties"]["projectDir"] = TEXT
    hints = types.ToolAnnotations(read_only_hint=True) if tool.effect == "reads" else None
    return types.Tool(name=tool.name, description=tool.description, input_schema=schema, annotations=hints)


def build(connection: ClientConnection, *, core: bool = False) -> Server[Any]:
    turn, turn_at_git = anyio.Lock(), anyio.Lock()

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing(core=core))

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        call = partial(connection.call, params.name, params.arguments or {})
        # Agents send several calls at once, and mean them in order. But hooks can be slow, so a call that runs git
        # steps aside once its turn has come, into a queue of its own.
        slow = params.name in BY_NAME and BY_NAME[params.name].effect == "git"
        async with turn:
            reply = None if slow else await anyio.to_thread.run_sync(call)
        if reply is None:
            async with turn_at_git:
                reply = await anyio.to_thread.run_sync(call)
        texts = [reply.text, *(f"Note: {notice}" for notice in reply.notices)]
        content = [types.TextContent(text=storable(text)) for text in texts]
        return types.CallToolResult(content=[*content], is_error=reply.failed)

    return Server(
        "gsd-journal",
        version=version("gsd-journal"),
        instructions=instructions(core=core),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve(folder: Path, *, core: bool = False) -> None:
    """Answer until the client closes stdin, and then what it had asked by then."""

    async def run(wire: IO[str]) -> None:
        server, drain = build(connection, core=core), Drain()
        to_server, requests = anyio.create_memory_object_stream[Incoming]()
        replies, from_server = anyio.create_memory_object_stream[SessionMessage]()
        lines = Lines(wire, replies.send)
        # The SDK moves stdout to a private descriptor, so neither a hook nor a worker can write to the wire.
        async with stdio_server(lines) as (incoming, outgoing), incoming, outgoing, anyio.create_task_group() as relays:
            relays.start_soon(drain.requests, incoming, to_server)
            relays.start_soon(drain.replies, from_server, outgoing.send)
            await server.run(requests, replies, server.create_initialization_options())

    connection = ClientConnection(folder, core=core)
    try:
        with private_stdin() as wire:
            anyio.run(run, wire)
    except* (BrokenPipeError, anyio.BrokenResourceError):  # the client has gone, and reads no more replies
        pass
