"""What `doctor` says of the preferences: every setting that has no effect."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.importers.gsd_v1 import planning_config
from gsd_journal.adapters.importers.gsd_v1.planning_config import COMMIT_DOCS, Config
from gsd_journal.adapters.preferences import preference_files, reader, unused_settings
from gsd_journal.adapters.preferences.unused_settings import Note, dotted, listed
from gsd_journal.domain.records.migration_origin import origin
from gsd_journal.engine.core import server_consent
from gsd_journal.engine.core.findings import Finding
from gsd_journal.engine.core.workspace import Workspace


def findings(workspace: Workspace) -> Iterator[Finding]:
    dirs, current = workspace.dirs, workspace.preferences
    for warning in current.warnings:
        yield Finding("preferences", warning, "correct that file", fault=False)
    for note in (*unused_settings.of_project(dirs), *_of_config(workspace)):
        place = shown(dirs, note.path) + (f", line {note.line}" if note.line else "")
        yield Finding("preferences", f"{place}: {note.message}", note.cure or "none needed", fault=False)
    if server_consent.awaited(dirs, current):
        message = "This clone has not agreed to the server in journal.url. It was not checked, and writes are refused."
        yield Finding("preferences", message, "gsd journal connect, if you trust it", fault=False)
    if current.git.auto_pr and current.git.isolation == "none":
        message = "git.auto_pr opens no pull request for work that has no branch of its own."
        yield Finding("preferences", message, "set git.isolation to branch or worktree", fault=False)


def shown(dirs: ProjectDirs, path: Path) -> str:
    """A path as the user would type it in the project's root."""
    if path.parent == dirs.gsd:
        return f".gsd/{path.name}"
    return str(path) if path in preference_files.places(dirs)[0] else os.path.relpath(path, dirs.root)


def unused_in_config(path: Path, config: Config) -> Iterator[Note]:
    if config.problem:
        yield Note(path, 0, config.problem, "set what you need in .gsd/PREFERENCES.md")
    for names in listed(config.unused):
        yield Note(path, 0, f"These settings of GSD's are not applied: {names}.")


def _of_config(workspace: Workspace) -> Iterator[Note]:
    """The migration took its settings over once. An earlier release took none, and it may have changed since."""
    dirs = workspace.dirs
    path = dirs.root / ".planning" / "config.json"
    with workspace.reading() as state:
        came = origin(state)
    if not (came and ".planning" in came.sources.values() and path.is_file()):
        return
    config, ours = planning_config.read(path), reader.read(*preference_files.sources(dirs)[1]).values
    yield from unused_in_config(path, config)
    for (group, name), value in config.settings.items():
        in_force = getattr(getattr(workspace.preferences, group), name)
        if value != in_force and (group, name) not in ours and not ((group, name) == COMMIT_DOCS and value):
            setting = f"{dotted((group, name))}: {json.dumps(value)}"
            yield Note(path, 0, f"It asks for {setting}, which is not in force.", "set it in .gsd/PREFERENCES.md")
