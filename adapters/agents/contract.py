"""The contract with an agent: what it is given, and how its answer is read."""

import json
import os
import re
import shlex
import sys
from typing import Any, NamedTuple

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.adapters.preferences.model import Preferences
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Unavailable
from gsd_journal.domain.runs.attempts import MOST_COST

MISSING = """\
No agent is set up. Put agent.command in the frontmatter of .gsd/PREFERENCES.md, with one of these lines.
Each lets the agent edit files and run commands without asking.

agent:
  # Claude Code
  command: [claude, -p, --output-format, json, --permission-mode, acceptEdits, --allowedTools, Bash]
  # Gemini CLI
  command: [gemini, --output-format, json, --approval-mode, yolo, --skip-trust]
  # Codex
  command: [codex, exec, --sandbox, workspace-write, "-"]
  # Cursor
  command: [agent, --print, --force, --output-format, json]"""
_MAIN = 'import sys; from gsd_journal.entrypoints.cli.main import main; sys.argv[0] = "gsd"; sys.exit(main())'
_BACKWARDS = re.compile(r'"\\*|[{}]')


class AgentAnswer(NamedTuple):
    summary: str = ""
    cost: float = 0
    error: bool = False
    """It says that it failed, whatever its exit code."""


def require_command(settings: Preferences) -> list[str]:
    if not settings.agent.command:
        raise Unavailable(MISSING)
    return settings.agent.command


def environment(dirs: ProjectDirs, unit: str, kind: str) -> dict[str, str]:
    from gsd_journal.adapters.preferences.reader import merged

    values = merged(preference_files.sources(dirs))
    if url := values.get("journal", {}).get("url"):
        values["journal"] = values["journal"] | {"url": _without_password(url)}
    return {
        "GSD_UNIT": unit,
        "GSD_UNIT_KIND": kind,
        "GSD_PROJECT_ROOT": str(dirs.root),
        "GSD_PREFERENCES": json.dumps(values, default=str),
    }


def path_to_gsd(dirs: ProjectDirs) -> str:
    """A PATH on which `gsd` is this program, as prompts assume. On the user's it may be missing, or be GSD Pi's."""
    command = dirs.own.private / "bin" / "gsd"
    script = os.fsencode(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-P", "-c", _MAIN])} "$@"\n')
    if files.read(command) != script or not os.access(command, os.X_OK):
        files.replace(command, script, mode=0o755)
    return os.pathsep.join([str(command.parent), *os.get_exec_path()])


def answer(output: str) -> AgentAnswer:
    """The summary and the cost, if the output ends in a JSON object."""
    values = _last_object(output.rstrip())
    texts = (text for key in ("result", "response") if isinstance(text := values.get(key), str))
    summary = next(filter(None, map(str.strip, texts)), "").encode(errors="replace").decode()
    try:
        cost = float(str(values.get("total_cost_usd")))
    except ValueError:
        cost = 0
    return AgentAnswer(
        summary[: limits.TEXT // 4], cost if 0 <= cost <= MOST_COST else 0, values.get("is_error") is True
    )


def _last_object(text: str) -> dict[str, Any]:
    """Read backwards to the brace that matches the last one, since anything at all may come before it."""
    depth, quoted = 0, False
    for token in _BACKWARDS.finditer(text[::-1] if text.endswith("}") else ""):
        if token[0][0] == '"':
            quoted ^= len(token[0]) % 2 == 1
        elif not quoted:
            depth += 1 if token[0] == "}" else -1
            if depth == 0:
                try:
                    return dict(json.loads(text[-token.end() :]))
                except (ValueError, RecursionError):
                    break
    return {}


def _without_password(url: str) -> str:
    return re.sub(r"(?<=://)([^:/@]*):[^/]*(?=@)|password\s*=\s*(?:'[^']*'|[^&\s]*)", r"\1", url, flags=re.IGNORECASE)
