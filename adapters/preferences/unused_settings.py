"""Naming what the preferences files hold and the engine does not act on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.preferences import on_event, preference_files
from gsd_journal.adapters.preferences.forms import Block, Form, line_of, outside, spelt
from gsd_journal.adapters.preferences.keys import (
    APPLIED,
    HOOKS,
    KNOWN,
    MODEL_KINDS,
    MODELS,
    ON_EVENT,
    ONLY_GSD,
    SettingKey,
)
from gsd_journal.adapters.preferences.model import AgentPreferences
from gsd_journal.adapters.preferences.reader import ParsedPreferences, read
from gsd_journal.projections.markdown.markup import normalise

_NAMES_IN_A_NOTE = 8


class Note(NamedTuple):
    path: Path
    line: int
    """0 for the whole file."""
    message: str
    cure: str = ""


def of_project(dirs: ProjectDirs, draft: str = "") -> Iterator[Note]:
    """What goes unused in the user's files and in the project's, but for the wrong values, which are warnings."""
    agent = preference_files.load(dirs, draft).agent
    texts = preference_files.sources(dirs, draft=draft)
    for place, (path, text) in zip(preference_files.places(dirs), texts, strict=True):
        file = read(path, text, lenient=True)
        yield from shadowed(place)
        yield from of_file(path, text, file, agent)
        if file.form and path.parent != dirs.gsd and ("planning_depth",) in file.values:
            line = line_of(file.form, ("planning_depth",))
            yield Note(path, line, "planning_depth is read from a project's file only.", "set it there")


def shadowed(place: Sequence[Path]) -> Iterator[Note]:
    used = preference_files.first_of(place)
    for path in place:
        if path.is_file() and not (used.exists() and path.samefile(used)):
            message = f"This file is ignored, because {used.name if used.parent == path.parent else used} comes first."
            yield Note(path, 0, message, f"move what you need into {used.name}, and delete it")


def of_file(path: Path, text: str, file: ParsedPreferences, agent: AgentPreferences | None = None) -> Iterator[Note]:
    if file.form is None:
        return
    yield from _unused(path, file.form, file.values, agent or AgentPreferences())
    for name, meant in on_event.unmatched(file.values[ON_EVENT]) if ON_EVENT in file.values else ():
        message = f"No event has the type “{name}” of on_event." + f" Did you mean {meant}?" * bool(meant)
        yield Note(path, line_of(file.form, ON_EVENT), message, "name a type as `gsd log --type` takes it")
    for key, count in Counter(spelt(each.key) for each in file.form.settings() if each.value is not None).items():
        if count > 1 and key in APPLIED:
            yield Note(path, line_of(file.form, key), f"{dotted(key)} is given twice, and the last counts.", "keep one")
    if isinstance(file.form, Block) and (ignored := outside(file.form, normalise(text))):
        for names in listed(list(ignored)):
            message = f"Ignored, as only the block at line {file.form.first_line - 1} is read: {names}."
            yield Note(path, min(ignored.values()), message, "move what you need into that block")


def dotted(key: SettingKey) -> str:
    return ".".join(part[:60] for part in key)


def listed(keys: Sequence[SettingKey]) -> Iterator[str]:
    """Their names, a few to a line, so that no line is too long to be shown whole."""
    for start in range(0, len(keys), _NAMES_IN_A_NOTE):
        yield ", ".join(map(dotted, keys[start : start + _NAMES_IN_A_NOTE]))


def says_something(value: Any) -> bool:
    """GSD's template lists every key, and leaves them empty."""
    return any(map(says_something, value.values())) if isinstance(value, dict) else value not in (None, "", [])


def _unused(path: Path, form: Form, values: dict[SettingKey, Any], agent: AgentPreferences) -> Iterator[Note]:
    theirs = []
    for key, value in values.items():
        if key in APPLIED or key == ("version",) or not says_something(value):
            continue
        if (plain := spelt(key))[0] in HOOKS:
            cure = "put a check that must pass in verification_commands or git.pre_merge_check"
            yield Note(path, line_of(form, key), f"{dotted(key)} are not run{_of_hooks(value)}.", cure)
        elif plain == MODELS:
            yield from (Note(path, line_of(form, key), *problem) for problem in _of_models(value, agent))
        elif plain in ONLY_GSD:
            theirs.append(key)
        elif meant := _meant(plain):
            message = f"{dotted(key)} is not a setting, and has no effect. Did you mean {meant}?"
            yield Note(path, line_of(form, key), message, f"write {meant}")
        else:
            message = f"{dotted(key)} is not a setting that gsd knows."
            yield Note(path, line_of(form, key), message, "remove it, unless your agent reads it in $GSD_PREFERENCES")
    for names in listed(theirs):
        yield Note(path, 0, f"These settings of GSD's are not applied: {names}.")


def _of_models(value: Any, agent: AgentPreferences) -> Iterator[tuple[str, str]]:
    if agent.command or not agent.preset:
        why = "agent.command wins over any preset" if agent.command else "no agent.preset is set"
        yield f"models has no effect, as {why}.", "none needed, if your agent reads it in $GSD_PREFERENCES"
    elif not isinstance(value, dict):
        yield "models has no effect, as it names no kind of work.", "write models: {planning: NAME, execution: NAME}"
    else:
        for kind, model in value.items():
            name = model.get("model") if isinstance(model, dict) else model
            if not says_something(model):
                continue
            if spelt((kind,))[0] not in MODEL_KINDS:
                yield f"{dotted((*MODELS, kind))} is not applied.", f"choose from {', '.join(MODEL_KINDS)}"
            elif not (name and isinstance(name, str)):
                yield f"{dotted((*MODELS, kind))} names no model, and has no effect.", "give it a name"


def _of_hooks(value: Any) -> str:
    hooks = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]
    blocking = [str(each.get("name", "one"))[:40] for each in hooks if each.get("criticality") == "blocking"]
    return f", so work goes on without the blocking {', '.join(blocking[:5])}" if blocking else ""


def _meant(key: SettingKey) -> str | None:
    """The key that is nearly this one, or is this one in another group."""
    known = sorted(KNOWN, key=lambda each: (each[:-1] != key[:-1], each not in APPLIED, each))
    if dotted(key) in map(dotted, known):  # typed with its dot
        group, _, name = dotted(key).partition(".")
        return f"{group}: {{{name}: ...}}"
    names = {each[-1].replace("_", ""): each for each in reversed(known)}
    close = get_close_matches(key[-1][:60].rpartition(".")[2].replace("_", ""), names, 1, 0.75 if key[-1][3:] else 0.6)
    return dotted(names[close[0]]) if close else None
