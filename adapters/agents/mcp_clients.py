"""Adding the MCP server to a client's project settings. The new entry is spliced in, and no other byte changes."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gsd_journal.adapters.disk import files
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Invalid, Taken, Unavailable

NAMES = ("gsd", "gsd-journal")
"""The second is for settings in which GSD Pi's server, or any other, already has the first."""
_FORWARDED = (
    *("GSD_ACTOR", "GSD_HOME", "GSD_JOURNAL_URL", "GSD_PROJECT_ROOT", "GSD_UNIT", "GSD_UNIT_KIND"),
    *("GSD_MILESTONE_LOCK", "GSD_PARALLEL_WORKER", "GSD_WORKFLOW_PROJECT_ROOT"),
)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TOKEN = re.compile(rf"({_STRING})\s*:\s*|{_STRING}|[{{}}\[\]]")


class Client(NamedTuple):
    path: str
    key: str
    entry: Mapping[str, Any]
    """What its format needs beyond the command."""
    next_step: str


_CLAUDE = Client(".mcp.json", "mcpServers", {"type": "stdio"}, "Start Claude Code here, and approve the server.")
_GEMINI = Client(".gemini/settings.json", "mcpServers", {}, "Start Gemini CLI here, and trust this folder.")
CLIENTS = {
    "claude": _CLAUDE,
    "claude-code": _CLAUDE,
    "gemini": _GEMINI,
    "gemini-cli": _GEMINI,
    # Codex hands a server only the variables that are named, and a run tells the server who it is through these.
    "codex": Client(
        ".codex/config.toml", "mcp_servers", {"env_vars": _FORWARDED}, "Start Codex here, and trust this project."
    ),
    "cursor": Client(
        ".cursor/mcp.json", "mcpServers", {"type": "stdio"}, "Turn the server on in Cursor's MCP settings."
    ),
}


class McpInstallation(NamedTuple):
    path: str
    server: str
    changed: bool
    next_step: str


def install(checkout: Path, client_name: str, program: str) -> McpInstallation:
    client = CLIENTS.get(client_name.strip().lower())
    if client is None:
        raise Invalid(f"{client_name!r} is not a known client. Choose from: claude, gemini, codex, cursor.")
    path, toml = checkout / client.path, client.path.endswith(".toml")
    whole = files.read_text(path, limits.DOCUMENT, "utf-8") if path.exists() else ""
    text = whole.removeprefix("\ufeff")
    try:
        servers = _servers(text, client.key, toml)
    except (ValueError, RecursionError) as error:
        raise Invalid(
            f"{client.path} was left as it is, since it cannot be read: {error}. Correct it, and try again."
        ) from None
    if ours := next((name for name, entry in servers.items() if _is_ours(entry, program)), None):
        return McpInstallation(client.path, ours, False, client.next_step)
    name = next((name for name in NAMES if name not in servers), None)
    if name is None:
        raise Taken(f"{client.path} has other servers called {' and '.join(NAMES)}. Rename one, and try again.")
    entry = {"command": program, "args": ["mcp"], **client.entry}
    newline = "\r\n" if "\r\n" in text else "\n"
    edited = (_with_table if toml else _with_member)(text, client.key, name, entry, newline)
    try:
        _servers(edited, client.key, toml)[name]
    except (ValueError, KeyError):
        raise Invalid(
            f"{client.path} was left as it is, since its {client.key} is written in a form that cannot be added to. "
            f"Add a server `{name}` by hand, with the command `{program}` and the argument `mcp`."
        ) from None
    try:
        files.replace(path, (whole.removesuffix(text) + edited).encode())
    except OSError as error:
        raise Unavailable(
            f"{error.filename} cannot be written: {error.strerror}. Put that right, and try again."
        ) from None
    return McpInstallation(client.path, name, True, client.next_step)


def _servers(text: str, key: str, toml: bool) -> dict[str, Any]:
    settings = tomllib.loads(text) if toml else json.loads(_uncommented(text).rstrip() or "{}")
    servers = settings.get(key, {}) if isinstance(settings, dict) else None
    if not isinstance(servers, dict):
        raise ValueError(f"{key} must be a map of servers by name, at the top level")
    return servers


def _is_ours(entry: object, program: str) -> bool:
    """Whether it runs `gsd mcp`, even in a way that someone has since adjusted, such as through `uv run`."""
    if not isinstance(entry, dict) or not isinstance(arguments := entry.get("args"), list):
        return False
    words = [os.path.basename(str(word)) for word in (entry.get("command"), *arguments)]
    if words[-3:-2] == ["-C"]:
        del words[-3:-1]
    return words[-2:] in ([name, "mcp"] for name in ("gsd", "gsdj", os.path.basename(program)))


def _uncommented(text: str) -> str:
    """JSON with spaces in place of its comments, so that every position stays where it is."""
    return _COMMENT.sub(lambda match: match[1] or re.sub(r"[^\r\n]", " ", match[0]), text)


def _with_table(text: str, key: str, name: str, entry: Mapping[str, Any], newline: str) -> str:
    lines = [
        f"[{key}.{name}]",
        *(f"{field} = {json.dumps(value, ensure_ascii=False)}" for field, value in entry.items()),
    ]
    gap = newline * (2 - text.endswith("\n")) if text else ""
    return text + gap + newline.join([*lines, ""])


def _with_member(text: str, key: str, name: str, entry: Mapping[str, Any], newline: str) -> str:
    """The entry goes first in its object, where it needs no comma added after anything that a person wrote."""
    if not _uncommented(text).strip():
        text += f"{newline * bool(text.strip())}{{}}{newline}"
    bare, depth = _uncommented(text), 0
    place, member, level = bare.index("{") + 1, {key: {name: entry}}, 0
    for token in _TOKEN.finditer(bare):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if depth == 1 and token[1] and json.loads(token[1]) == key:
            place, member, level = token.end() + 1, {name: dict(entry)}, 1
    indented = re.search(r'^[ \t]+(?=")', bare, re.MULTILINE)
    step = indented[0] if indented else "  "
    lines = json.dumps(member, indent=step, ensure_ascii=False).split("\n")[1:-1]
    added = "".join(newline + step * level + line for line in lines)
    if not bare[place:].lstrip().startswith("}"):
        added += ","
    elif bare[place] == "}":
        added += newline + step * level
    return text[:place] + added + text[place:]
