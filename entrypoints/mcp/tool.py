"""What a tool is, and what it is given when it is called."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, get_type_hints

from gsd_journal.engine import AlreadyDone, Project
from gsd_journal.engine.plan.work_queue import ReadyWork
from gsd_journal.entrypoints.mcp.arguments import A, Arguments

Answer = str | Mapping[str, Any] | Sequence[Any] | None
"""A sentence, or a value to give as JSON."""
Effect = Literal["reads", "writes", "git"]
Claims = dict[tuple[str | None, str | None, bool], ReadyWork]
"""The work that a connection last claimed, by what it asked for. This tells a retry from a new call."""


class Call(NamedTuple):
    project: Project
    claims: Claims
    warn: Callable[[str], None]

    @contextmanager
    def recording(self, unit: str, **sent: object) -> Iterator[None]:
        """Tell a retry, which loses nothing, from a second call with other words, which are not kept."""
        try:
            yield
        except AlreadyDone:
            held = self.project.show(unit)
            if any(value and value != held[name] for name, value in sent.items()):
                self.warn(
                    f"{held['id']} keeps what was said of it before, and this call's text was not recorded. "
                    "To add to it, call gsd_summary_save with SUMMARY."
                )
            raise


class Tool(NamedTuple):
    name: str
    aliases: tuple[str, ...]
    description: str
    arguments: type[Arguments]
    run: Callable[[Call, Any], Answer]
    effect: Effect
    commands: tuple[str, ...]
    """The commands that it stands for, so that a refusal which names one can name the tool too."""
    keeps_prose: bool


TOOLS: list[Tool] = []


def tool(
    name: str, *aliases: str, effect: Effect = "writes", commands: Sequence[str] = (), keeps_prose: bool | None = None
) -> Callable[[Callable[[Call, A], Answer]], Callable[[Call, A], Answer]]:
    """Offer a function as a tool. Its docstring is the description, and the type of `given` the parameters."""

    def register(run: Callable[[Call, A], Answer]) -> Callable[[Call, A], Answer]:
        description, arguments = " ".join((run.__doc__ or "").split()), get_type_hints(run)["given"]
        keeps = effect == "writes" if keeps_prose is None else keeps_prose
        TOOLS.append(Tool(name, aliases, description, arguments, run, effect, tuple(commands), keeps))
        return run

    return register


class OfMilestone(Arguments):
    milestone_id: str

    @property
    def unit(self) -> str:
        return self.milestone_id.strip()


class OfSlice(OfMilestone):
    slice_id: str

    @property
    def unit(self) -> str:
        return within(super().unit, self.slice_id)


class OfTask(OfSlice):
    """A quick task has no milestone or slice, and a whole address says them itself."""

    milestone_id: str = ""
    slice_id: str = ""
    task_id: str

    @property
    def unit(self) -> str:
        name = self.task_id.strip()
        if not (self.milestone_id or self.slice_id) or re.fullmatch(r"[Qq]\d{3,}", name):
            return name
        return within(super().unit, self.task_id)


def within(above: str, name: str) -> str:
    """The address of a unit under another, whether it is called `T01`, `S01/T01` or `M001/S01/T01`."""
    return f"{above}/{label(above, name)}"


def label(above: str, name: str) -> str:
    stated, _, last = name.strip().rpartition("/")
    return last if f"/{above}".lower().endswith(f"/{stated}".lower()) else name.strip()
