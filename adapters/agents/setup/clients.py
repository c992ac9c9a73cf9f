"""Each client's files, and what goes into them."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gsd_journal.adapters.agents.setup import json_text
from gsd_journal.adapters.agents.setup.hook_entry import HookEntry
from gsd_journal.adapters.agents.setup.server_entry import ServerEntry
from gsd_journal.adapters.agents.setup.stamped import MarkedBlock, WholeFile
from gsd_journal.adapters.disk import files
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Refusal, one_of
from gsd_journal.projections.agent import client_texts

NAMES = ("claude", "gemini", "codex", "opencode", "cursor")
_ALIASES = {"claude-code": "claude", "gemini-cli": "gemini"}
FORWARDED = [
    *("GSD_ACTOR", "GSD_HOME", "GSD_JOURNAL_URL", "GSD_PROJECT_ROOT", "GSD_UNIT", "GSD_UNIT_KIND"),
    *("GSD_MILESTONE_LOCK", "GSD_PARALLEL_WORKER", "GSD_WORKFLOW_PROJECT_ROOT"),
    *("PGPASSWORD", "PGPASSFILE", "PGUSER", "PGHOST", "PGPORT", "PGDATABASE", "PGSERVICE", "PGSERVICEFILE"),
    *("PGSSLMODE", "PGSSLCERT", "PGSSLKEY", "PGSSLROOTCERT"),
    *("SSH_AUTH_SOCK", "GNUPGHOME", "GPG_TTY", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "GH_TOKEN", "GITHUB_TOKEN"),
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"),
    *("GIT_CONFIG_GLOBAL", "GIT_SSH_COMMAND"),
]
"""Codex hands a server only the variables that are named: who a run is, and what connects, signs and pushes."""
_LONGEST_CALL = 1800
"""In seconds. A tool may run a task's checks, or a commit's hooks."""
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/CLAUDE.md")
_PERSONAL = {"claude": ("CLAUDE.local.md", ".claude/settings.local.json")}
"""What a client reads as well, and setup never writes."""
_SKILLS = tuple(f"{folder}/skills/gsd/SKILL.md" for folder in (".agents", ".claude", ".cursor"))


class Client(NamedTuple):
    name: str
    server: ServerEntry
    hook: HookEntry | WholeFile
    command: WholeFile
    blocks: list[MarkedBlock]
    """One for each file that it may take its instructions from. It reads the first."""
    approve_server: str
    approve_hook: str = ""


def named(name: str) -> str:
    name = name.strip().lower()
    return one_of(_ALIASES.get(name, name), NAMES, "known client")


def client(name: str, checkout: Path, program: str) -> Client:
    """`program` is what starts gsd: a name on the PATH, or a path."""
    stdio = {"type": "stdio"}

    def skill(folder: str) -> WholeFile:
        return WholeFile(_own_name(checkout, f"{folder}/skills/gsd/SKILL.md"), client_texts.skill(program))

    def blocks(*paths: str, new: str = "") -> list[MarkedBlock]:
        """A client reads the first of its files that exists, so a new one must not come before a person's."""
        paths = (*_existing(checkout, *paths), new or paths[0], *paths)
        names = dict.fromkeys(_own_name(checkout, path) for path in paths)
        return [MarkedBlock(path, client_texts.instructions(program)) for path in names]

    match name:
        case "claude":
            return Client(
                name,
                ServerEntry(".mcp.json", "mcpServers", program, stdio, {"alwaysLoad": True}),
                HookEntry(".claude/settings.json", program, name),
                skill(".claude"),
                blocks("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"),
                "Start Claude Code here, and approve the server.",
                "Trust this folder when it asks, or it runs no hook.",
            )
        case "gemini":
            withheld = {variable: f"${variable}" for variable in ("PGPASSWORD", "SSH_AUTH_SOCK", "GH_TOKEN")}
            return Client(
                name,
                ServerEntry(".gemini/settings.json", "mcpServers", program, for_sessions={"env": withheld}),
                HookEntry(".gemini/settings.json", program, name),
                WholeFile(".gemini/commands/gsd.toml", client_texts.gemini_command(program)),
                blocks(*_gemini_reads(checkout)),
                "Start Gemini CLI here, and trust this folder.",
            )
        case "codex":
            waiting = {"required": True, "startup_timeout_sec": 60, "tool_timeout_sec": _LONGEST_CALL}
            allowed = {"default_tools_approval_mode": "approve"}
            return Client(
                name,
                ServerEntry(".codex/config.toml", "mcp_servers", program, {"env_vars": FORWARDED}, waiting | allowed),
                HookEntry(".codex/hooks.json", program, name),
                skill(".agents"),
                blocks("AGENTS.override.md", "AGENTS.md", new="AGENTS.md"),
                "Start Codex here, and trust this project.",
                "Trust the hook there too: until then Codex skips it without a word. In Codex, /gsd is typed $gsd.",
            )
        case "opencode":
            found = _existing(checkout, "opencode.jsonc", "opencode.json") or ["opencode.json"]
            path = max(found, key=lambda each: '"gsd' in _text(checkout / each))  # it reads both
            schema = _opening("$schema", "https://opencode.ai/config.json")  # or opencode would write it in
            patient = {"timeout": _LONGEST_CALL * 1000}
            return Client(
                name,
                ServerEntry(path, "mcp", program, {"type": "local"}, patient, words="command", new_file=schema),
                WholeFile(".opencode/plugins/gsd.js", client_texts.opencode_plugin(program)),
                WholeFile(".opencode/commands/gsd.md", client_texts.opencode_command(program)),
                blocks("AGENTS.md", "CLAUDE.md", "CONTEXT.md"),
                "Start opencode here. It asks for no approval.",
            )
        case _:
            version = _opening("version", 1)
            return Client(
                name,
                ServerEntry(".cursor/mcp.json", "mcpServers", program, stdio),
                HookEntry(".cursor/hooks.json", program, name, "sessionStart", grouped=False, new_file=version),
                skill(".cursor"),
                blocks("AGENTS.md"),
                "Turn the server on in Cursor's MCP settings.",
                "Trust this workspace, or it runs no hook.",
            )


def mentioning(pattern: str, client: Client, checkout: Path) -> list[str]:
    """Those of the client's instructions and settings in which the pattern is found."""
    paths = [part.path for part in (*client.blocks, client.hook, client.server)]
    paths += _PERSONAL.get(client.name, ())
    return [path for path in dict.fromkeys(paths) if re.search(pattern, _text(checkout / path))]


def _opening(key: str, value: object) -> str:
    return json.dumps({key: value}, indent=2) + "\n"


def _existing(checkout: Path, *paths: str) -> list[str]:
    return [path for path in paths if os.path.lexists(checkout / path)]


def _text(path: Path) -> str:
    """For a look ahead. What cannot be read is refused when it comes to be edited."""
    try:
        return files.read_text(path, limits.DOCUMENT)
    except Refusal:
        return ""


def _own_name(checkout: Path, path: str) -> str:
    """People link one client's file to another's. No link is followed: the other file is edited by its own name."""
    target = os.path.relpath(os.path.realpath(checkout / path), checkout)
    return target if target in (_SKILLS if path in _SKILLS else _INSTRUCTIONS) else path


def _gemini_reads(checkout: Path) -> list[str]:
    """Its settings may name other files than GEMINI.md. They are a repository's, so only markdown at the top counts."""
    chosen = None
    with suppress(ValueError, RecursionError):
        chosen = json_text.at(json_text.load(_text(checkout / ".gemini/settings.json")), ("context", "fileName"))
    names = map(str, chosen if isinstance(chosen, list) else [chosen])
    return [name for name in names if name.endswith(".md") and "/" not in name and name.isprintable()] or ["GEMINI.md"]
