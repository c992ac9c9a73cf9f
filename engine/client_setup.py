"""Setting a coding agent's client up for the project, and taking that out again."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gsd_journal.adapters.agents.setup import clients
from gsd_journal.adapters.agents.setup.edits import Edits
from gsd_journal.adapters.agents.setup.part import Part
from gsd_journal.adapters.agents.setup.preference import Preference
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.importers.trackers.locations import TOOLS
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.adapters.preferences.reader import read
from gsd_journal.domain.records.migration_origin import origin
from gsd_journal.engine.core.workspace import Workspace


class McpInstallation(NamedTuple):
    path: str
    server: str
    changed: bool
    next_step: str


class ClientSetup(NamedTuple):
    client: str
    changed: list[str]
    """The files that were made, edited or deleted."""
    notes: list[str]
    """What was left as a person has it, and what will not work as one might expect."""
    next_steps: list[str]
    """What only the user can do, such as trusting the hook."""


def install_mcp(dirs: ProjectDirs, name: str, program: str) -> McpInstallation:
    client, edits = clients.client(clients.named(name), dirs.checkout, program), Edits(dirs)
    server = client.server._replace(plain=True)
    edits.add([server], for_good=True)
    called = server.name_in(edits.text(server))
    assert called
    return McpInstallation(server.path, called, bool(edits.save()), client.approve_server)


def set_up(workspace: Workspace, name: str, program: str) -> ClientSetup:
    dirs, name = workspace.dirs, clients.named(name)
    with workspace.reading() as state:
        agent, came = workspace.preferences.agent, origin(state)
    client, edits = clients.client(name, dirs.checkout, program), Edits(dirs)
    checks, preset = _checks(dirs), _preset(dirs, name)
    earlier = preset.held_in(edits.text(preset))
    declined = read(*preference_files.sources(dirs)[0], lenient=True).values.get(checks.key) is False
    edits.add([*_own_parts(client), client.blocks[0], *([] if declined else [checks]), preset])
    if declined:
        edits.notes.append("verification_on_complete is not turned on, since your own preferences turn it off.")
    if earlier not in (None, preset.held_in(edits.text(preset))):
        edits.notes.append(f"agent.preset was {earlier}, and is now {name}.")
    if agent.command:
        edits.notes.append("agent.command is set, and wins over agent.preset. Take it out to run the preset.")
    edits.notes += _old_trackers(dirs, client, came.sources.values() if came else ())
    changed = edits.save()
    steps = [client.approve_server, client.approve_hook]
    if changed and dirs.git_dir:
        steps.append("Commit these files, since a worktree has only what is committed.")
    return ClientSetup(name, changed, edits.notes, list(filter(None, steps)))


def take_out(dirs: ProjectDirs, name: str, program: str) -> ClientSetup:
    """What another client still uses stays."""
    name, edits = clients.named(name), Edits(dirs)
    every = {each: clients.client(each, dirs.checkout, program) for each in clients.NAMES}
    client, preset = every.pop(name), _preset(dirs, name)
    others = [other for other in every.values() if edits.holds(other.hook) or edits.holds(other.server)]
    in_use = {part.path: other.name for other in others for part in (other.command, other.blocks[0])}
    parts = [*_own_parts(client), *client.blocks]
    shared = [part.path for part in (client.command, client.blocks[0]) if part.path in in_use and edits.holds(part)]
    if edits.holds(client.hook):
        edits.notes += [f"{path} stays as it is, since {in_use[path]} uses it." for path in shared]
    edits.remove([part for part in parts if part.path not in in_use])
    if not others:
        edits.remove([_checks(dirs), preset])
    elif edits.holds(preset) and preset.held_in(edits.text(preset)) == name:
        edits.add([_preset(dirs, others[0].name)], for_good=True)
        edits.notes.append(f"agent.preset was {name}, and is now {others[0].name}.")
    return ClientSetup(name, edits.save(), edits.notes, [])


def _old_trackers(dirs: ProjectDirs, client: clients.Client, sources: Iterable[str]) -> Iterator[str]:
    """An agent that is told of two trackers records its work in either."""
    migrated = {source.rpartition("/")[2] for source in sources}
    for tool in (tool for name, tool in TOOLS.items() if name in migrated):
        if paths := clients.mentioning(tool.in_use, client, dirs.checkout):
            yield f"Agents are still told of {tool.title} in {', '.join(paths)}. Take that out to finish the move."


def _own_parts(client: clients.Client) -> list[Part]:
    return [client.server, client.hook, client.command]


def _checks(dirs: ProjectDirs) -> Preference:
    return Preference(str(preference_files.file_in(dirs.gsd)), ("verification_on_complete",), True)


def _preset(dirs: ProjectDirs, name: str) -> Preference:
    return Preference(str(preference_files.file_in(dirs.gsd)), ("agent", "preset"), name, replaces=clients.NAMES)
