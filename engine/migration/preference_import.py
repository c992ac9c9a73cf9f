"""The settings that a migration takes over, and its remarks on those that it does not."""

import json
import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any

from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.git.queries import ignoring_rule, paths
from gsd_journal.adapters.importers.gsd_v1 import planning_config
from gsd_journal.adapters.importers.gsd_v1.planning_config import COMMIT_DOCS
from gsd_journal.adapters.importers.model import FileLine, FoundProject
from gsd_journal.adapters.preferences import mending, preference_files, reader, unused_settings
from gsd_journal.adapters.preferences.keys import APPLIED, SettingKey
from gsd_journal.adapters.preferences.model import Preferences
from gsd_journal.adapters.preferences.unused_settings import Note, dotted, listed
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine.health.preference_checks import shown, unused_in_config
from gsd_journal.engine.migration.preview import MigrationPlan
from gsd_journal.engine.records import user_instructions

_GUARDS: tuple[SettingKey, ...] = (
    COMMIT_DOCS,
    ("git", "auto_pr"),
    ("git", "pr_target_branch"),
    ("custom_instructions",),
)
"""What is taken from another project's preferences. The rest may name commands that only fit that project."""
_CEILINGS: tuple[SettingKey, ...] = (("budget_ceiling",), ("parallel", "budget_ceiling"), ("per_unit_cost_cap_usd",))


def mend(dirs: ProjectDirs, plan: MigrationPlan) -> Preferences:
    """Plan for a PREFERENCES.md that cannot be read, and give the preferences as they will be then."""
    path = preference_files.file_in(dirs.gsd)
    plan.preferences, notes, maybe_private = mending.mend(path)
    if maybe_private:
        plan.settings[COMMIT_DOCS] = False
        notes += (Note(path, 0, "That may ask for private plans, so git.commit_docs is set to false."),)
    _remark(dirs, plan.found_project, notes)
    return preference_files.load(dirs, plan.preferences)


def take_over(dirs: ProjectDirs, plan: MigrationPlan, source: Path, names: Container[str], *, founding: bool) -> None:
    """Plan what to set in the project's PREFERENCES.md. `names` are the source's files that may be read."""
    current, found_project, settings = mend(dirs, plan), plan.found_project, plan.settings
    ours = reader.read(*preference_files.sources(dirs, draft=plan.preferences)[1]).values
    notes, wanted, origin = list(unused_settings.of_project(dirs, plan.preferences)), {}, source
    theirs = [source / name for name in preference_files.NAMES if name in names]
    if source.name == ".planning" and "config.json" in names:
        origin = source / "config.json"
        config = planning_config.read(origin)
        wanted = config.settings
        notes += unused_in_config(origin, config)
    elif source.name == ".gsd" and source.resolve() != dirs.gsd and theirs:
        origin = theirs[0]
        wanted, left = _of_another_project(theirs)
        notes += left
    for key, value in wanted.items():
        if value == _value_of(current, key) or (key == COMMIT_DOCS and value):  # nothing here makes plans public
            continue
        setting = f"{dotted(key)}: {json.dumps(value, ensure_ascii=False)}"
        if key == ("custom_instructions",):
            value = list(dict.fromkeys([*ours.get(key, []), *value]))
        elif key in ours and key != COMMIT_DOCS:
            notes.append(Note(origin, 0, f"{setting} is not taken over, as this project has a value of its own."))
            continue
        settings[key] = value
        notes.append(Note(origin, 0, f"Taken over into the project's preferences, as {setting}"))
    if current.git.commit_docs and COMMIT_DOCS not in settings and _keeps_plans_private(dirs, found_project, source):
        settings[COMMIT_DOCS] = False
        found_project.remark(
            FileLine(shown(dirs, source)), "Git ignores these plans, so git.commit_docs is set to false."
        )
    _remark(dirs, found_project, notes)
    for place, message in _on_the_rest(dirs, found_project, current, founding):
        found_project.remark(place, message)


def _remark(dirs: ProjectDirs, found_project: FoundProject, notes: Iterable[Note]) -> None:
    for note in notes:
        advice = f" {note.cure[0].upper()}{note.cure[1:]}." if note.cure and not note.message.endswith("?") else ""
        found_project.remark(FileLine(shown(dirs, note.path), note.line), note.message + advice)


def _value_of(current: Preferences, key: SettingKey) -> Any:
    return getattr(getattr(current, key[0]) if key[1:] else current, key[-1])


def _of_another_project(place: list[Path]) -> tuple[dict[SettingKey, Any], list[Note]]:
    try:
        path, text = place[0], preference_files.text_of(place[0])
    except Refusal as refusal:
        return {COMMIT_DOCS: False}, [Note(place[0], 0, f"{refusal} It may ask for private plans, so it is taken to.")]
    file = reader.read(path, text, lenient=True)
    notes = [*unused_settings.shadowed(place), *unused_settings.of_file(path, text, file)]
    notes += [Note(path, 0, problem) for problem in file.dropped]
    given = {key: value for key, value in file.values.items() if key in APPLIED and value != []}
    for names in listed([key for key in given if key not in _GUARDS]):
        notes.append(Note(path, 0, f"Not taken over: {names}.", "copy what you need into .gsd/PREFERENCES.md"))
    return {key: value for key, value in given.items() if key in _GUARDS}, notes


def _keeps_plans_private(dirs: ProjectDirs, found_project: FoundProject, source: Path) -> bool:
    """Whether git ignores every document that holds the plan. If it ignores only some, they get a remark."""
    if source.resolve() == dirs.gsd and ignoring_rule(dirs.root / ".gsd"):
        return False  # the journal is ignored with them
    found = paths(source, "ls-files", "--others", "--ignored", "--exclude-standard") or ()
    hidden = {os.path.relpath(source / path, dirs.root) for path in found}
    documents = [each for each in found_project.documents if not each.source.upper().endswith("/STATE.MD")]
    whole = source.is_symlink() and ignoring_rule(source)
    ignored = {each.source for each in documents if whole or each.source in hidden}
    plans = [each for each in documents if each.owner] or [each for each in documents if each.read] or documents
    if ignored and all(each.source in ignored for each in plans):
        return True
    for path in sorted(ignored):
        message = "Git ignores this, but the journal that gets it is committed. Move it away if it is private."
        found_project.remark(FileLine(path), message)
    return False


def _on_the_rest(
    dirs: ProjectDirs, found_project: FoundProject, current: Preferences, founding: bool
) -> Iterator[tuple[FileLine, str]]:
    own, project = (FileLine(shown(dirs, preference_files.first_of(place))) for place in preference_files.places(dirs))
    yield from ((own, warning) for warning in current.warnings)
    for key in _CEILINGS:
        if founding and _value_of(current, key) == 0:
            yield project, f"{dotted(key)}: 0 sets no limit in this project, as it set none in GSD."
    for each in found_project.documents:
        if each.source.upper().endswith(".GSD/OVERRIDES.MD") and user_instructions.active_overrides(each.text):
            yield FileLine(each.source), "Every agent is given each active override, until its Scope says resolved."
