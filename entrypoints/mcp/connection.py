"""One client's connection: from a tool's name and arguments to the text that the agent reads."""

import json
import os
import traceback
from collections import defaultdict
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from gsd_journal.domain.core.errors import Invalid, NotFound, TooLarge, unusable
from gsd_journal.domain.core.validation import validated
from gsd_journal.domain.core.values import TOO_MANY_VALUES, BadValue
from gsd_journal.engine import AlreadyDone, NeedsAttention, Project, Refusal
from gsd_journal.engine.project import for_one_command
from gsd_journal.entrypoints.mcp.arguments import too_large
from gsd_journal.entrypoints.mcp.tool import Call, Claims, Tool
from gsd_journal.entrypoints.mcp.tools import BY_NAME, CORE, NOT_OFFERED, TOOLS


class Reply(NamedTuple):
    text: str
    notices: list[str]
    failed: bool = False


class ClientConnection:
    """The project is opened afresh for each call, so it may be made, moved or merged while the server runs."""

    def __init__(self, folder: Path, *, core: bool = False) -> None:
        self._listed = [tool for tool in TOOLS if not core or tool.name in CORE]
        fence = os.environ.get("GSD_WORKFLOW_PROJECT_ROOT")
        self._fence = Path(fence).resolve() if fence else None
        self._folder = folder.resolve()
        with Project(self._folder) as project:
            self._root, self.actor = project.root, f"{project.actor}/mcp-{os.urandom(3).hex()}"
        if self._fence and not self._allows(self._folder, self._root):
            self._folder = self._root = self._fence
        self._claims: dict[Path, Claims] = defaultdict(dict)

    def call(self, name: str, arguments: Mapping[str, Any]) -> Reply:
        """Carry out one call. Whatever goes wrong is a reply too."""
        notices: list[str] = []
        try:
            return Reply(self._answer(_tool(name), dict(arguments), notices.append), notices)
        except AlreadyDone as repeated:
            return Reply("Nothing changed: " + _with_tools(repeated, self._listed), notices)
        except NeedsAttention as halted:
            return Reply("A git step needs attention. " + _with_tools(halted, self._listed), notices, failed=True)
        except Refusal as refusal:
            return Reply(_with_tools(refusal, self._listed), notices, failed=True)
        except OSError as error:
            return Reply(str(unusable(error)), notices, failed=True)
        except Exception as error:
            traceback.print_exc()  # stderr is the client's log of this server
            return Reply(f"gsd failed unexpectedly ({error!r:.300}). Call gsd_doctor.", notices, failed=True)

    def _answer(self, tool: Tool, arguments: dict[str, Any], warn: Callable[[str], None]) -> str:
        places = [arguments.pop(name, None) for name in ("projectDir", "project_dir")]
        given = _parsed(tool, arguments)
        if not tool.keeps_prose and given.model_extra:
            warn(f"{tool.name} has no use for: {', '.join(given.model_extra)}.")
        folder = self._place(next(filter(None, places), None), warn)
        with for_one_command(Project(folder, actor=self.actor, on_notice=warn)) as project:
            if not self._allows(folder, project.root):
                raise Invalid(
                    f"{folder} is outside {self._fence}, to which this server is confined. Leave projectDir out."
                )
            answer = tool.run(Call(project, self._claims[project.root], warn), given)
        return (
            answer
            if isinstance(answer, str)
            else json.dumps(answer, ensure_ascii=False, separators=(",", ":"), default=str)
        )

    def _place(self, asked: object, warn: Callable[[str], None]) -> Path:
        if asked is not None:
            if not isinstance(asked, str) or not os.path.isdir(self._folder / os.path.expanduser(asked)):
                raise Invalid(f"projectDir {asked!r:.300} is not a folder. Give an absolute path, or leave it out.")
            return (self._folder / os.path.expanduser(asked)).resolve()
        if self._folder.is_dir():
            return self._folder
        warn(f"{self._folder} no longer exists, so this ran in {self._root}.")
        return self._root

    def _allows(self, folder: Path, root: Path) -> bool:
        """A worktree of the permitted project may stand anywhere."""
        return self._fence is None or folder.is_relative_to(self._fence) or root.is_relative_to(self._fence)


def _tool(name: str) -> Tool:
    if name in BY_NAME:
        return BY_NAME[name]
    if name in NOT_OFFERED:
        raise NotFound(f"{name} is not offered here. {NOT_OFFERED[name]}")
    close = get_close_matches(name[:100], [tool.name for tool in TOOLS], n=3)
    raise NotFound(f"There is no tool {name[:100]}." + (f" Did you mean {' or '.join(close)}?" if close else ""))


def _parsed(tool: Tool, arguments: Mapping[str, Any]) -> Any:
    if too_large(arguments):
        raise TooLarge(f"The call {TOO_MANY_VALUES}. Nothing was recorded: split it and call {tool.name} again.")
    try:
        return validated(tool.arguments, arguments)
    except BadValue as error:
        place, problem = error.place, error.problem
        name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")
        raise Invalid(f"{name[:200]} {problem}. Nothing was recorded: correct it and call {tool.name} again.") from None


def _with_tools(refusal: Refusal, listed: list[Tool]) -> str:
    """The engine names its way out as a command. An agent may have no shell, so it is told the tool as well."""
    named = [
        f"{tool.name} does what `gsd {command}` does."
        for tool in listed
        for command in tool.commands
        if any(f" gsd {command} " in f" {advised} " for advised in refusal.next)
    ]
    return "\n".join([str(refusal), *named])
