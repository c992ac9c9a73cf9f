"""What the user wants of every agent, whatever the unit: `custom_instructions`, and the active overrides."""

import re
from collections.abc import Iterator

from gsd_journal.adapters.preferences import preference_files
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.items import Document
from gsd_journal.domain.core.state import State
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.projections.agent.context import INSTRUCTIONS, OVERRIDES, Part
from gsd_journal.projections.document_paths import loose_role
from gsd_journal.projections.markdown.markup import indented, normalise

_PATHS = [folder + name for folder in ("", "migration/") for name in ("OVERRIDES.md", "overrides.md")]
"""Another project's file is kept under `migration/`."""
_SCOPE = re.compile(r"^\*\*Scope:\*\*[ \t]*(\w*).*$", re.MULTILINE)
_MARKUP = re.compile(r"^\*\*(?:Change:\*\*[ \t]*|(?:Scope|Applied-at):\*\*.*$)", re.MULTILINE)
_LONG = 2000


def parts(workspace: Workspace, state: State) -> list[Part]:
    instructions = enumerate(workspace.preferences.custom_instructions, 1)
    overrides = dict.fromkeys(each for text in _texts(workspace, state) for each in active_overrides(text))
    found = [_part(INSTRUCTIONS, f"custom instruction {number}", text) for number, text in instructions]
    found += [_part(OVERRIDES, f"the override of {when}", change) for when, change in overrides]
    return sorted(found, key=lambda part: len(part.text) > _LONG)  # a pasted file must not crowd out the others


def active_overrides(text: str) -> list[tuple[str, str]]:
    """The time and the change of each. As in GSD, one that names no scope is active."""
    found = []
    for entry in re.split(r"(?m)^## Override\b:?", normalise(text))[1:]:
        when, _, body = entry.partition("\n")
        change = _MARKUP.sub("", body).strip().removesuffix("\n---").strip()
        if change and ["active", *_SCOPE.findall(body)][-1].lower() == "active":
            found.append((when.strip()[:40], change))
    return found


def _part(section: str, name: str, text: str) -> Part:
    return Part(section, name, f"- {indented(text).lstrip()}", divisible=True)


def _texts(workspace: Workspace, state: State) -> Iterator[str]:
    """The file counts as it stands, as the preferences do: an override must not wait for an import."""
    for name in _PATHS:
        if (path := workspace.dirs.gsd / name).is_file():
            try:
                yield preference_files.text_of(path)
                continue
            except Refusal as refusal:
                workspace.notify(str(refusal))
        if saved := state.named(Document, loose_role(name)):
            yield saved.text
