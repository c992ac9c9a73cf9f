"""Reading `.planning/config.json` as preferences."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.preferences.keys import SettingKey
from gsd_journal.adapters.preferences.reader import checked
from gsd_journal.adapters.preferences.unused_settings import says_something
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Refusal

COMMIT_DOCS: SettingKey = ("git", "commit_docs")
_ISOLATIONS = {"none": "none", "milestone": "branch", "phase": "branch"}


def _opposite(value: Any) -> bool:
    return not checked(COMMIT_DOCS, value)


_COUNTERPARTS: dict[str, tuple[SettingKey, Callable[[Any], Any] | None]] = {
    "commit_docs": (COMMIT_DOCS, None),
    "research": (("phases", "skip_research"), _opposite),
    "verifier": (("phases", "skip_uat"), _opposite),
    "skip_discuss": (("phases", "skip_discussion"), None),
    "parallelization": (("parallel", "enabled"), None),
    "parallelization.enabled": (("parallel", "enabled"), None),
    "parallelization.max_concurrent_agents": (("parallel", "max_workers"), None),
    "branching_strategy": (("git", "isolation"), lambda value: _ISOLATIONS.get(str(value))),
    "base_branch": (("git", "main_branch"), None),
}
_OPTIONAL_GROUPS = ("planning", "workflow", "git")
"""GSD takes a key of these groups at the top level too."""


class Config(NamedTuple):
    settings: dict[SettingKey, Any]
    unused: list[SettingKey]
    """The keys that have no counterpart, or a value that their counterpart cannot take."""
    problem: str = ""


def read(path: Path) -> Config:
    try:
        text = files.read_text(path, limits.DOCUMENT)
    except Refusal as refusal:
        return Config({COMMIT_DOCS: False}, [], f"{refusal} It may ask for private plans, so it is taken to.")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):  # a comma too many must not publish the plans
        private = re.search(r"commit_docs\W+false", text)
        return Config({COMMIT_DOCS: False} if private else {}, [], "This is not a JSON object, so it is not applied.")
    config = Config({}, [])
    for key, value in _leaves(data):
        with suppress(KeyError, ValueError):
            ours, translate = _COUNTERPARTS[key[-1] if key[0] in _OPTIONAL_GROUPS else ".".join(key)]
            if (found := translate(value) if translate else value) is not None:
                found = checked(ours, found)
                config.settings[ours] = found and config.settings.get(ours, True) if ours == COMMIT_DOCS else found
                continue
        if key != ("project_code",):  # which the reader of the phases goes by
            config.unused.append(key)
        if value is False and get_close_matches(key[-1].lower(), ["commit_docs"], cutoff=0.85):
            config.settings[COMMIT_DOCS] = False  # nor must a slip in the key
    return config


def project_code(path: Path) -> str:
    """What GSD puts before the number in a phase's folder. `read` names what is wrong with the file."""
    with suppress(Refusal, ValueError, TypeError, KeyError, RecursionError):
        return str(json.loads(files.read_text(path, limits.DOCUMENT))["project_code"] or "")
    return ""


def _leaves(data: dict[str, Any]) -> Iterator[tuple[SettingKey, Any]]:
    for name, value in data.items():
        inside = value.items() if isinstance(value, dict) else ()
        pairs: dict[SettingKey, Any] = {(name, inner): each for inner, each in inside} or {(name,): value}
        for key, each in pairs.items():
            if says_something(each) and not key[-1].startswith("_"):  # those are GSD's own notes
                yield key, each
