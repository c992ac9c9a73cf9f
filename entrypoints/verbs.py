"""The verbs that take only a unit, and perhaps a reason. Each row is a subcommand, and an MCP tool or task action."""

from typing import NamedTuple

from gsd_journal.domain.core.items import UnitKind
from gsd_journal.engine import Project


class UnitVerb(NamedTuple):
    kind: UnitKind
    name: str
    """Also that of its method on `project.tasks`, `slices` or `milestones`."""
    done: str
    """What it makes of the unit."""
    help: str
    example_reason: str = ""
    """Without one, it takes no reason."""
    says: str = ""
    """What is `told`, if not "is" and `done`."""
    tools: tuple[str, ...] = ()
    """Its MCP tool and aliases, if not `gsd_KIND_NAME`. A task's verbs are actions of `gsd_task_action` instead."""

    @property
    def told(self) -> str:
        """What a person is told after the id."""
        return self.says or f"is {self.done}."

    def run(self, project: Project, unit: str, reason: str = "") -> str:
        method = getattr(getattr(project, f"{self.kind}s"), self.name)
        return str(method(unit, reason=reason) if self.example_reason else method(unit))


VERBS = (
    UnitVerb("task", "block", "blocked", "Hold a task back until it is unblocked.", "Needs an API key"),
    UnitVerb("task", "unblock", "unblocked", "Let a blocked task go on.", says="is no longer blocked."),
    UnitVerb("task", "park", "parked", "Put a task off. A quick one goes to the inbox.", "After the launch"),
    UnitVerb("task", "unpark", "unparked", "Take up a parked task, or one in the inbox.", says="is no longer parked."),
    UnitVerb("task", "skip", "skipped", "Close a task without doing it.", "Covered by T01"),
    UnitVerb(
        "slice",
        "skip",
        "skipped",
        "Close a slice and its open tasks without doing them.",
        "Not needed for launch",
        tools=("gsd_skip_slice", "gsd_slice_skip"),
    ),
    UnitVerb(
        "milestone",
        "park",
        "parked",
        "Put a milestone off. None of its work is offered until it is unparked.",
        "Waiting for legal",
    ),
    UnitVerb("milestone", "unpark", "unparked", "Take a parked milestone up again.", says="is no longer parked."),
    UnitVerb(
        "milestone",
        "discard",
        "discarded",
        "Give a milestone up. It keeps its id and documents, and can be reopened.",
        "No longer wanted",
    ),
)
