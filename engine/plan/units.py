"""The use cases that milestones, slices and tasks share."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypedDict, TypeVar

from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.domain.core.errors import one_of
from gsd_journal.domain.core.items import CLOSED, OPEN, Evidence, Milestone, Unit
from gsd_journal.domain.core.state import LEVELS, State, address, children, find, shown_status
from gsd_journal.engine.core import as_json
from gsd_journal.engine.core.workspace import Workspace, now

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Context, Deciding

U = TypeVar("U", bound=Unit)
Names = Sequence[str]


class CompletionFields(TypedDict, total=False):
    """What can be said of finished work, beyond its summary."""

    outcome: dict[str, str]
    """Sections of the summary document, by heading."""
    key_files: list[str]
    key_decisions: list[str]
    evidence: list[Evidence]


class Units(Generic[U]):
    """Rules are imported where they are used, so that listing units does not load pydantic."""

    kind: ClassVar[type[Unit]]

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, within: str | None = None, *, status: str | None = None) -> Sequence[as_json.Json]:
        """Every unit of this kind in order, or those under one unit, or those in one status."""
        if status is not None:
            one_of(status, (*OPEN, *CLOSED), "status")
        with self._workspace.reading() as state:
            time = now()
            tops = [find(state, Unit, within)] if within else state.each(Milestone)
            found = (unit for top in tops for unit in self._under(state, top))
            wanted = (unit for unit in found if status in (None, shown_status(state, unit, time)))
            return [as_json.listed(state, unit, time) for unit in wanted]

    def reopen(self, unit: str, *, reason: str = "", cascade: bool = False) -> str:
        """Open a closed unit again, and give its address. With `cascade`, all that is in it is opened too."""
        from gsd_journal.domain.plan.completion import reopen

        return self._act(unit, reopen, reason, cascade)

    def _under(self, state: State, unit: Unit) -> Iterator[Unit]:
        if isinstance(unit, self.kind):
            yield unit
        else:
            for child in children(state, unit):
                yield from self._under(state, child)

    def _add(
        self, parent: str | None, fields: Mapping[str, Any], label: str | None, depends_on: Names, suffix: str = ""
    ) -> str:
        from gsd_journal.domain.plan.editing import add

        def rule(context: "Context") -> "Deciding[str]":
            above = None if parent is None else find(context.state, LEVELS[LEVELS.index(self.kind) - 1], parent)
            uid = yield from add(context, self.kind, above, fields, label, several(depends_on), suffix)
            added = context.state.get(uid)
            assert added
            return address(context.state, added)

        return self._workspace.execute(rule)

    def _edit(self, unit: str, fields: Mapping[str, Any], depends_on: Names, remove_depends_on: Names) -> str:
        from gsd_journal.domain.plan.editing import edit

        return self._act(unit, edit, fields, several(depends_on), several(remove_depends_on))

    def _act(self, name: str, action: Any, *arguments: Any) -> str:
        """Apply a rule to the named unit, and give the unit's address."""

        def rule(context: "Context") -> "Deciding[str]":
            unit = find(context.state, self.kind, name)
            yield from action(context, unit, *arguments)
            return address(context.state, unit)

        return self._workspace.execute(rule)

    def _relative(self, paths: Names | None) -> Sequence[str] | None:
        return relative(self._workspace.dirs, paths)


def relative(dirs: ProjectDirs, paths: Names | None) -> list[str] | None:
    """Paths inside the project as every clone can read them."""

    def one(path: str) -> str:
        real = Path(os.path.realpath(os.path.dirname(path)), os.path.basename(path)) if os.path.isabs(path) else None
        inside = (real.relative_to(top) for top in (dirs.checkout, dirs.root) if real and real.is_relative_to(top))
        return str(next(inside, path))

    return None if paths is None else [*map(one, several(paths))]


def listing(values: Names | None) -> list[str] | None:
    return None if values is None else several(values)


def several(values: Names) -> list[str]:
    """A string passes for a sequence of strings, even with a type checker, and is meant as one of them."""
    return [values] if isinstance(values, str) else list(values)
