"""The protocol: the tool list, and calls in the order they arrive, over stdio."""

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

from gsd_journal.entrypoints.mcp.arguments import TEXT
from gsd_journal.entrypoints.mcp.connection import ClientConnection
from gsd_journal.entrypoints.mcp.draining import Drain, Incoming
from gsd_journal.entrypoints.mcp.tool import Tool
from gsd_journal.entrypoints.mcp.tools import BY_NAME, TOOLS
from gsd_journal.entrypoints.mcp.wire import Lines, private_stdin

INSTRUCTIONS = """\
The project's plan and record. A milestone (M001) holds slices (M001/S01), which hold tasks (M001/S01/T01).
Call gsd_next with claim, then gsd_context for that unit; do the work; record it with the tool named.
Files under .gsd/ are generated: change them through these tools. Calls are safe to retry.
If you work in another checkout than the one you started in, pass its absolute path as projectDir."""


def described(tool: Tool) -> types.Tool:
    schema = tool.arguments.listing()
    schema["properties"]["projectDir"] = TEXT
    hints = types.ToolAnnotations(read_only_hint=True) if tool.effect == "reads" else None
    return types.Tool(name=tool.name, description=tool.description, input_schema=schema, annotations=hints)


def build(connection: ClientConnection) -> Server[Any]:
    turn, turn_at_git = anyio.Lock(), anyio.Lock()

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[described(tool) for tool in TOOLS])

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
        content = [types.TextContent(text=text.encode(errors="replace").decode()) for text in texts]
        return types.CallToolResult(content=[*content], is_error=reply.failed)

    return Server(
        "gsd-journal",
        version=version("gsd-journal"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve(folder: Path) -> None:
    """Answer until the client closes stdin, and then what it had asked by then."""

    async def run(wire: IO[str]) -> None:
        server, drain = build(connection), Drain()
        to_server, requests = anyio.create_memory_object_stream[Incoming]()
        replies, from_server = anyio.create_memory_object_stream[SessionMessage]()
        lines = Lines(wire, replies.send)
        # The SDK moves stdout to a private descriptor, so neither a hook nor a worker can write to the wire.
        async with stdio_server(lines) as (incoming, outgoing), incoming, outgoing, anyio.create_task_group() as relays:
            relays.start_soon(drain.requests, incoming, to_server)
            relays.start_soon(drain.replies, from_server, outgoing.send)
            await server.run(requests, replies, server.create_initialization_options())

    connection = ClientConnection(folder)
    try:
        with private_stdin() as wire:
            anyio.run(run, wire)
    except* (BrokenPipeError, anyio.BrokenResourceError):  # the client has gone, and reads no more replies
        pass
