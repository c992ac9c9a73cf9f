"""Which of GSD's `models` does each kind of work."""

from collections.abc import Mapping
from typing import NamedTuple

from gsd_journal.adapters.agents.presets.events import Event

_KEYS = {
    "describe-codebase": ("research",),
    "research-project": ("research",),
    "research-slice": ("research",),
    "plan-project": ("planning",),
    "plan-requirements": ("planning",),
    "plan-milestone": ("planning",),
    "plan-slice": ("planning",),
    "execute-task": ("execution",),
    "run-uat": ("uat", "completion", "validation"),
    "reassess-roadmap": ("validation", "planning"),
    "validate-milestone": ("validation", "completion"),
}
"""Of each kind's keys, the first that is set counts."""


class Model(NamedTuple):
    name: str
    provider: str = ""


def model_for(models: Mapping[str, object], kind: str) -> Model | None:
    """A choice is a name, or a map with `model`. One of any other shape is as good as none."""
    for choice in (Event(models.get(key)) for key in _KEYS.get(kind, ())):
        if name := (choice.text or choice["model"].text).strip():
            return Model(name, choice["provider"].text.strip())
    return None
