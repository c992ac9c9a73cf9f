"""What a client is to be started for, and how it is given gsd's MCP server."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gsd_journal.adapters.agents.presets.models import Model
from gsd_journal.adapters.agents.setup import clients, server_entry
from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.project_dirs import WORKTREES, ProjectDirs
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Refusal

_LENT = "# gsd put these here for its agent. They are no part of the work.\n/.gitignore\n/{name}\n"


class Start(NamedTuple):
    command: list[str]
    environment: dict[str, str] = {}


class Job(NamedTuple):
    client: str
    dirs: ProjectDirs
    folder: Path
    model: Model | None
    remote_journal: bool

    @property
    def model_flag(self) -> list[str]:
        """One word, so that no name can be taken for another flag."""
        return [f"--model={self.model.name}"] if self.model else []

    @property
    def server(self) -> server_entry.Entry:
        """The entry that `gsd setup` would write. It names `gsd`, which is this program on an agent's PATH."""
        entry = self._entry
        written = entry.add("")
        settings = tomllib.loads(written) if entry.path.endswith(".toml") else json.loads(written)
        return dict(settings[entry.key][server_entry.NAMES[0]])

    @property
    def server_name(self) -> str:
        """The name that the entry has or would get in the project's settings, so that it takes that one's place."""
        entry = self._entry
        for folder in (self.folder, self.dirs.root):
            with suppress(Refusal, OSError, ValueError, RecursionError):  # the client says what is wrong with its file
                text = files.read_text(folder / entry.path, limits.DOCUMENT)
                name = entry.name_in(text) or entry.name_in(entry.add(text)) or ""
                if re.fullmatch(r"\w[\w-]*", name, re.ASCII):  # it is a repository's word, and goes into a command
                    return name
        return server_entry.NAMES[0]

    def lend_settings(self) -> None:
        """For a client that finds servers only in its folder: a worktree that has no settings gets ignored ones."""
        settings = self.folder / self._entry.path
        rules = settings.with_name(".gitignore")
        if WORKTREES in self.folder.parts:
            with suppress(OSError):  # it still has `gsd` in its shell
                if {settings.name, rules.name}.isdisjoint(files.names(settings.parent)):
                    files.write(rules, _LENT.format(name=settings.name).encode())
                    files.write(settings, self._entry.add("").encode())

    @property
    def _entry(self) -> server_entry.ServerEntry:
        return clients.client(self.client, self.folder, "gsd").server
