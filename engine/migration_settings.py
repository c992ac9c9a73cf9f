"""The settings that a migration takes over, and its remarks on those that it does not."""

import json
import os
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from gsd_journal.adapters import preferences, preferences_reader, preferences_review
from gsd_journal.adapters.git.questions import ignoring_rule, paths
from gsd_journal.adapters.home import Home
from gsd_journal.adapters.importers import planning_config
from gsd_journal.adapters.importers.found import Haul, Place
from gsd_journal.adapters.importers.planning_config import COMMIT_DOCS
from gsd_journal.adapters.preferences_keys import APPLIED, Key
from gsd_journal.adapters.preferences_review import Note, dotted, listed
from gsd_journal.engine import standing_orders
from gsd_journal.engine.settings_checkup import shown, unused_in_config

_GUARDS: tuple[Key, ...] = (COMMIT_DOCS, ("git", "auto_pr"), ("git", "pr_target_branch"), ("custom_instructions",))
"""What is taken from another project's preferences. The rest may name commands that only fit that project."""
_CEILINGS: tuple[Key, ...] = (("budget_ceiling",), ("parallel", "budget_ceiling"), ("per_unit_cost_cap_usd",))


def take_over(home: Home, haul: Haul, source: Path, names: Container[str], *, founding: bool) -> dict[Key, Any]:
    """What to set in the project's PREFERENCES.md. `names` are the source's files that may be read."""
    current, ours = preferences.load(home), preferences_reader.read(*preferences.sources(home)[1]).values
    notes, wanted, origin = list(preferences_review.of_project(home)), {}, source
    theirs = [source / name for name in preferences.NAMES if name in names]
    if source.name == ".planning" and "config.json" in names:
        origin = source / "config.json"
        config = planning_config.read(origin)
        wanted = config.settings
        notes += unused_in_config(origin, config)
    elif source.name == ".gsd" and source.resolve() != home.gsd and theirs:
        origin = theirs[0]
        wanted, left = _of_another_project(theirs)
        notes += left
    settings = {}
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
    if current.git.commit_docs and COMMIT_DOCS not in settings and _keeps_plans_private(home, haul, source):
        settings[COMMIT_DOCS] = False
        haul.remark(Place(shown(home, source)), "Git ignores these plans, so git.commit_docs is set to false.")
    for note in notes:
        advice = f" {note.cure[0].upper()}{note.cure[1:]}." if note.cure and not note.message.endswith("?") else ""
        haul.remark(Place(shown(home, note.path), note.line), note.message + advice)
    for place, message in _on_the_rest(home, haul, current, founding):
        haul.remark(place, message)
    return settings


def _value_of(current: preferences.Preferences, key: Key) -> Any:
    return getattr(getattr(current, key[0]) if key[1:] else current, key[-1])


def _of_another_project(place: list[Path]) -> tuple[dict[Key, Any], list[Note]]:
    path, text = place[0], preferences.text_of(place[0])
    file = preferences_reader.read(path, text, lenient=True)
    notes = [*preferences_review.shadowed(place), *preferences_review.of_file(path, text, file)]
    notes += [Note(path, 0, problem) for problem in file.dropped]
    given = {key: value for key, value in file.values.items() if key in APPLIED and value != []}
    for names in listed([key for key in given if key not in _GUARDS]):
        notes.append(Note(path, 0, f"Not taken over: {names}.", "copy what you need into .gsd/PREFERENCES.md"))
    return {key: value for key, value in given.items() if key in _GUARDS}, notes


def _keeps_plans_private(home: Home, haul: Haul, source: Path) -> bool:
    """Whether git ignores every document that holds the plan. If it ignores only some, they get a remark."""
    if source.resolve() == home.gsd and ignoring_rule(home.root / ".gsd"):
        return False  # the journal is ignored with them
    found = paths(source, "ls-files", "--others", "--ignored", "--exclude-standard") or ()
    hidden = {os.path.relpath(source / path, home.root) for path in found}
    papers = [paper for paper in haul.papers if not paper.source.upper().endswith("/STATE.MD")]
    whole = source.is_symlink() and ignoring_rule(source)
    ignored = {paper.source for paper in papers if whole or paper.source in hidden}
    plans = [paper for paper in papers if paper.owner] or [paper for paper in papers if paper.read] or papers
    if ignored and all(paper.source in ignored for paper in plans):
        return True
    for path in sorted(ignored):
        message = "Git ignores this, but the journal that gets it is committed. Move it away if it is private."
        haul.remark(Place(path), message)
    return False


def _on_the_rest(
    home: Home, haul: Haul, current: preferences.Preferences, founding: bool
) -> Iterator[tuple[Place, str]]:
    own, project = (Place(shown(home, preferences.first_of(place))) for place in preferences.places(home))
    yield from ((own, warning) for warning in current.warnings)
    for key in _CEILINGS:
        if founding and _value_of(current, key) == 0:
            yield project, f"{dotted(key)}: 0 sets no limit in this project, as it set none in GSD."
    for paper in haul.papers:
        if paper.source.upper().endswith(".GSD/OVERRIDES.MD") and standing_orders.active_overrides(paper.text):
            yield Place(paper.source), "Every agent is given each active override, until its Scope says resolved."
