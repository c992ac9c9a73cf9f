"""`project.tasks`."""

from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Unpack

from gsd_journal.domain.core.items import Claimable, Task, Unit
from gsd_journal.domain.core.state import address, find, settings, units
from gsd_journal.domain.runs.attempts import running
from gsd_journal.engine.plan.units import CompletionFields, Names, Units

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Context, Deciding

CLAIM_TIME = timedelta(minutes=30)


class Tasks(Units[Task]):
    kind = Task

    def add(
        self,
        slice: str,
        title: str,
        *,
        id: str | None = None,
        description: str = "",
        files: Names = (),
        inputs: Names = (),
        outputs: Names = (),
        verify: str = "",
        estimate: str = "",
        depends_on: Names = (),
        details: Mapping[str, str] | None = None,
    ) -> str:
        """Add a task at the end of a slice, and give its address."""
        fields = {
            "title": title,
            "description": description,
            "verify": verify,
            "estimate": estimate,
            "details": details,
        }
        return self._add(slice, fields | self._paths(files, inputs, outputs), id, depends_on)

    def edit(
        self,
        task: str,
        *,
        title: str | None = None,
        description: str | None = None,
        files: Names | None = None,
        inputs: Names | None = None,
        outputs: Names | None = None,
        verify: str | None = None,
        estimate: str | None = None,
        depends_on: Names = (),
        remove_depends_on: Names = (),
        details: Mapping[str, str] | None = None,
    ) -> str:
        """Change what is given. A list replaces the old one, while dependencies are added and removed."""
        fields = {
            "title": title,
            "description": description,
            "verify": verify,
            "estimate": estimate,
            "details": details,
        }
        return self._edit(task, fields | self._paths(files, inputs, outputs), depends_on, remove_depends_on)

    def complete(self, task: str, summary: str = "", **report: Unpack[CompletionFields]) -> str:
        """Finish a task. While an agent is being run on it, this only stages the summary until the checks pass."""
        key_files = self._relative(report.get("key_files"))
        return self._act(task, self.completing, {"summary": summary, **report, "key_files": key_files})

    def completing(self, context: "Context", task: Task, report: Mapping[str, Any]) -> "Deciding[bool]":
        """The rule behind `complete`, for commands that record more with it. It says whether the task completed."""
        from gsd_journal.domain.plan.completion import complete

        yield from self._end_abandoned(context, task)
        yield from complete(context, task, report)
        return units(context.state, [task.uid])[0].closed

    def staged(self, task: str) -> bool:
        """Whether an attempt at the task is under way, so that completing it only stages its summary."""
        with self._workspace.reading() as state:
            return bool(running(state, find(state, Task, task).uid))

    def skip(self, task: str, *, reason: str = "") -> str:
        from gsd_journal.domain.plan.completion import skip

        return self._act(task, skip, reason)

    def block(self, task: str, *, reason: str = "") -> str:
        from gsd_journal.domain.plan.completion import block

        return self._act(task, block, reason)

    def unblock(self, task: str) -> str:
        from gsd_journal.domain.plan.completion import unblock

        return self._act(task, unblock)

    def claim(self, task: str, *, ttl: timedelta = CLAIM_TIME) -> str:
        """Hold a ready task for this actor. Claiming it again renews the claim."""
        from gsd_journal.domain.plan.claims import claim
        from gsd_journal.domain.plan.completion import require_ready

        def action(context: "Context", unit: Task) -> "Deciding[None]":
            require_ready(context.state, unit)
            yield from self._end_abandoned(context, unit)
            yield from claim(context, unit, "execute-task", ttl)

        return self._act(task, action)

    def release(self, unit: str, *, force: bool = False) -> str:
        """Give up a claim on a task, or on whatever else `next` claimed. With `force`, another actor's."""
        from gsd_journal.domain.plan.claims import release

        def rule(context: "Context") -> "Deciding[str]":
            state = context.state
            held: Claimable = settings(state) if unit.upper() == "PROJECT" else find(state, Unit, unit)
            yield from release(context, held, force)
            yield from self._end_abandoned(context, held)
            return address(state, held)

        return self._workspace.execute(rule)

    def _end_abandoned(self, context: "Context", unit: Claimable) -> "Deciding[None]":
        """A run that was killed holds nothing back."""
        if running(context.state, unit.uid):
            from gsd_journal.engine.runs.liveness import end_abandoned

            yield from end_abandoned(self._workspace, context, unit.uid)

    def _paths(self, files: Names | None, inputs: Names | None, outputs: Names | None) -> dict[str, Names | None]:
        return {"files": self._relative(files), "inputs": self._relative(inputs), "outputs": self._relative(outputs)}
