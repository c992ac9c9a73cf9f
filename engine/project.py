"""The public face of the engine. Each subject is loaded when it is first used, to keep a command's start short."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import timedelta
from functools import cached_property
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gsd_journal.adapters.disk.project_dirs import locate
from gsd_journal.domain.core.errors import Invalid, Unavailable
from gsd_journal.domain.core.items import Item
from gsd_journal.domain.core.state import State, came_as, find, lookup, sharing_old_id
from gsd_journal.engine.core import as_json
from gsd_journal.engine.core.as_json import Json
from gsd_journal.engine.core.open_journal import Notify, Progress
from gsd_journal.engine.core.workspace import Workspace, now

if TYPE_CHECKING:
    from threading import Event

    from gsd_journal.domain.plan.whole_plan import PlanChanges
    from gsd_journal.engine.audit.gate import Audit
    from gsd_journal.engine.audit.redaction import Redaction
    from gsd_journal.engine.client_setup import ClientSetup, McpInstallation
    from gsd_journal.engine.core.findings import Finding
    from gsd_journal.engine.git.api import Worktrees
    from gsd_journal.engine.history.adopting import Adoption
    from gsd_journal.engine.history.api import History
    from gsd_journal.engine.migration.api import Migration
    from gsd_journal.engine.parallel.api import Parallel
    from gsd_journal.engine.plan.board import BoardCard
    from gsd_journal.engine.plan.milestones import Milestones
    from gsd_journal.engine.plan.slices import Slices
    from gsd_journal.engine.plan.status import ProjectStatus
    from gsd_journal.engine.plan.tasks import Tasks
    from gsd_journal.engine.plan.work_queue import ReadyWork
    from gsd_journal.engine.plan.workflow import Workflow
    from gsd_journal.engine.records.codebase import Codebase
    from gsd_journal.engine.records.context import Briefing
    from gsd_journal.engine.records.impact import Impact
    from gsd_journal.engine.records.registers import Decisions, Documents, KnowledgeBase, Requirements
    from gsd_journal.engine.records.reports import Reports
    from gsd_journal.engine.runs.api import Agents
    from gsd_journal.journal.views.moment import When


def workspace_at(
    folder: Path, actor: str | None = None, on_notice: Notify | None = None, on_progress: Progress | None = None
) -> Workspace:
    """The one place where the core, which knows no feature, is told how git steps are resumed after a write."""

    def resume_steps(workspace: Workspace) -> None:
        from gsd_journal.engine.git.pending_steps import resume

        resume(workspace)

    return Workspace(locate(folder), actor, on_notice, on_progress, resume_steps)


def _subject(module: str, name: str) -> Any:
    """An attribute that imports this class of the engine when it is first used, and makes one on the workspace."""
    return cached_property(lambda self: getattr(import_module(f"gsd_journal.engine.{module}"), name)(self._workspace))


class Project:
    """The project that a folder is in. A method either does all that it says or raises `Refusal`.

    It may be kept open: every call first takes in what other processes, git and editors have done.
    """

    milestones: "Milestones" = _subject("plan.milestones", "Milestones")
    slices: "Slices" = _subject("plan.slices", "Slices")
    tasks: "Tasks" = _subject("plan.tasks", "Tasks")
    decisions: "Decisions" = _subject("records.registers", "Decisions")
    requirements: "Requirements" = _subject("records.registers", "Requirements")
    knowledge: "KnowledgeBase" = _subject("records.registers", "KnowledgeBase")
    documents: "Documents" = _subject("records.registers", "Documents")
    impact: "Impact" = _subject("records.impact", "Impact")
    history: "History" = _subject("history.api", "History")
    worktrees: "Worktrees" = _subject("git.api", "Worktrees")
    migration: "Migration" = _subject("migration.api", "Migration")
    reports: "Reports" = _subject("records.reports", "Reports")
    codebase: "Codebase" = _subject("records.codebase", "Codebase")
    agents: "Agents" = _subject("runs.api", "Agents")
    parallel: "Parallel" = _subject("parallel.api", "Parallel")
    workflow: "Workflow" = _subject("plan.workflow", "Workflow")

    def __init__(
        self,
        path: str | PathLike[str] = ".",
        *,
        actor: str | None = None,
        on_notice: Callable[[str], None] | None = None,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> None:
        try:
            folder = Path(path).resolve()
        except FileNotFoundError:  # as after merging the worktree that one stood in
            raise Unavailable("The current folder no longer exists. Go back to the project's root with cd.") from None
        if not folder.is_dir():
            raise Invalid(f"{path} is not a folder. Check the path.")
        self._workspace = workspace_at(folder, actor, on_notice, on_progress)

    @classmethod
    def open(cls, path: str | PathLike[str] = ".", **options: Any) -> Self:
        """As `Project(path)`, but refuse at once if there is no project."""
        project = cls(path, **options)
        with project._workspace.reading():
            return project

    @classmethod
    def init(cls, path: str | PathLike[str] = ".", *, layout: str | None = None, **options: Any) -> Self:
        """Start a project, at the top of the repository if there is one. It is safe to repeat."""
        project = cls(path, **options)
        project.set_up(layout=layout)
        return project

    def set_up(self, *, layout: str | None = None) -> bool:
        """What `init` does. It says whether the project is new."""
        from gsd_journal.engine.init import initialise

        return initialise(self._workspace, layout)

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def root(self) -> Path:
        return self._workspace.dirs.root

    @property
    def actor(self) -> str:
        return self._workspace.actor

    def notices(self) -> list[str]:
        """The warnings given since this was last asked."""
        return self._workspace.take_notices()

    def status(self, *, at: "When" = None) -> "ProjectStatus":
        """Where the project stands or, in a milestone's worktree, that milestone."""
        from gsd_journal.engine.plan import status

        if at is None:
            return status.at_present(self._workspace)
        with self._state(at) as state:
            then = status.of(state, self._workspace.preferences.policy(), "")
        return then | {"notices": self._workspace.take_notices()}

    def show(self, id: str, *, at: "When" = None) -> Json:
        with self._state(at) as state:
            if not (item := lookup(state, id)) and (namesakes := came_as(state, id)):
                self._workspace.notify(f"{sharing_old_id(state, id, namesakes)} This is the first.")
                item = namesakes[0]
            return as_json.whole(state, item or find(state, Item, id), now())

    def export(self, *, at: "When" = None) -> Json:
        with self._state(at) as state:
            return as_json.export(state)

    def ready(
        self, scope: str | None = None, *, kind: str | None = None, limit: int | None = None, mine: bool = False
    ) -> list["ReadyWork"]:
        """The unclaimed work whose dependencies are met, most pressing first. In a milestone's worktree, its own.

        It holds no task that is assigned to somebody else and, with `mine`, only those assigned to this actor.
        """
        from gsd_journal.engine.plan.work_queue import ready

        return ready(self._workspace, scope, kind, limit, mine)

    def next(
        self,
        scope: str | None = None,
        *,
        kind: str | None = None,
        claim: bool = False,
        ttl: timedelta | None = None,
        mine: bool = False,
    ) -> "ReadyWork | None":
        """The first of `ready`. With `claim` it is taken in the same step, so that no two callers get one unit."""
        from gsd_journal.engine.plan.work_queue import take_next

        return take_next(self._workspace, scope, kind, claim, ttl, mine)

    def plan(
        self, plan: str | Mapping[str, Any], *, prune: bool = False, dry_run: bool = False, name: str = "The plan"
    ) -> "PlanChanges":
        """Apply a plan, given as YAML or JSON text or as plain data, in one command."""
        from gsd_journal.adapters.input import plan_file
        from gsd_journal.domain.plan.whole_plan import apply

        parsed = plan_file.parse(plan, name) if isinstance(plan, str) else plan_file.from_data(dict(plan))
        return self._workspace.execute(lambda context: apply(context, parsed, prune), dry_run=dry_run)

    def move(self, unit: str, *, before: str | None = None, to: str | None = None) -> str:
        """Put a unit before one of its siblings, or in another unit, and give its id. Its old one still finds it.

        A slice goes `to` a milestone, and a task to a slice, to `quick` or to `inbox`.
        """
        from gsd_journal.engine.plan.reshaping import move

        return move(self._workspace, unit, to, before)

    def note(self, id: str, text: str) -> str:
        """Comment on a unit, a decision or a requirement. Whoever works on that next finds it in their context."""
        from gsd_journal.domain.records.comments import note
        from gsd_journal.engine.core.item_commands import act_on

        return act_on(self._workspace, Item, id, note, text)

    def ask(self, unit: str, question: str) -> str:
        """Hold a unit, or `PROJECT`, until a person answers. Neither it nor what waits for it is handed out."""
        from gsd_journal.engine.plan.questions import ask

        return ask(self._workspace, unit, question)

    def answer(self, unit: str, text: str, *, question: str | None = None) -> str:
        """Answer a unit's open question, or only this `question`. Its context holds the answer from then on."""
        from gsd_journal.engine.plan.questions import answer

        return answer(self._workspace, unit, text, question)

    def board(self) -> list["BoardCard"]:
        """Each milestone, and each slice of an open one, with its stage, progress and cost."""
        from gsd_journal.engine.plan.board import board

        return board(self._workspace)

    def context(self, unit: str, *, max_tokens: int | None = None) -> "Briefing":
        """What an agent needs to work on a unit, or on `PROJECT`, most needed first and within a token budget."""
        from gsd_journal.engine.records.context import gather

        return gather(self._workspace, unit, max_tokens)

    def prime(self, *, program: str = "gsd") -> "Briefing":
        """What a session that has just begun needs, in at most 1,500 tokens. `program` is what it types for gsd."""
        from gsd_journal.engine.records.prime import prime

        return prime(self._workspace, self.status(), program)

    def set_up_client(self, client: str, *, program: str = "gsd") -> "ClientSetup":
        """Set up `claude`, `gemini`, `codex`, `opencode` or `cursor` in this checkout. It is safe to repeat."""
        from gsd_journal.engine.client_setup import set_up

        return set_up(self._workspace, client, program)

    def remove_client(self, client: str, *, program: str = "gsd") -> "ClientSetup":
        """Take out what `set_up_client` added, and nothing else."""
        from gsd_journal.engine.client_setup import take_out

        return take_out(self._workspace.dirs, client, program)

    def install_mcp(self, client: str, *, program: str = "gsd") -> "McpInstallation":
        """Add only the MCP server, with all its tools, to this checkout's settings for a client."""
        from gsd_journal.engine.client_setup import install_mcp

        return install_mcp(self._workspace.dirs, client, program)

    def watch(self, stop: "Event | None" = None) -> Iterator[list[Json]]:
        """Import Rules as they are saved, until `stop` is set. It yields the events of each import; first, none."""
        from gsd_journal.engine.records.watch import watch

        return watch(self._workspace, stop)

    def replay(self) -> int:
        """Rebuild every view and file from the journal, and give the number of events."""
        from gsd_journal.engine.health.recovery import replay

        return replay(self._workspace)

    def recover(self, *, skip: bool = False) -> list[str]:
        """Restore a lost or damaged database and finish interrupted git steps. It says what it did.

        With `skip`, the git steps that failed are given up instead of being tried again.
        """
        from gsd_journal.engine.health.recovery import recover

        return recover(self._workspace, skip=skip)

    def doctor(self) -> list["Finding"]:
        """Check the journal, the views, the files, git and the workers, and change nothing."""
        from gsd_journal.engine.health.doctor import examine

        return examine(self._workspace)

    def audit(self, *, base: str | None = None, signed: bool = False) -> "Audit":
        """Check this checkout's journal and documents, or what has changed in them since `base`. It writes nothing."""
        from gsd_journal.engine.audit.gate import audit

        return audit(self._workspace.dirs.checkout, base, signed=signed)

    def redact(self, text: str, *, dry_run: bool = False) -> "Redaction":
        """Mask a secret wherever the journal holds it, for good, and say which commits still do."""
        from gsd_journal.engine.audit.redaction import redact

        return redact(self._workspace, text, dry_run=dry_run)

    def purge_rules(self, text: str) -> list[str]:
        """The lines with which git-filter-repo takes a redacted text out of git's history. They spell the text out."""
        from gsd_journal.engine.audit.redaction import purge_rules

        return purge_rules(self._workspace, text)

    def connect_journal(self) -> str:
        """Agree, for this clone, to the server that the project's `journal.url` names, and give that URL."""
        from gsd_journal.engine.core.server_commands import connect

        return connect(self._workspace)

    def adopt(
        self,
        revision: str | None = None,
        *,
        all: bool = False,
        actor: str | None = None,
        commands: Sequence[str] = (),
        dry_run: bool = False,
    ) -> "Adoption":
        """Take in the commands that a revision holds, without its code, or `all` that are set aside.

        `actor` and the ids in `commands` choose among the revision's, or without one among those that are set aside.
        """
        from gsd_journal.engine.history.adopting import adopt

        named = [commands] if isinstance(commands, str) else commands
        return adopt(self._workspace, revision, all, actor, named, dry_run)

    def trunk(self, branch: str | None = None) -> str | None:
        """This clone's trunk, after making it this branch if one is given. A clone of one other branch has none."""
        from gsd_journal.engine.core.branches.adoption import choose_trunk

        return choose_trunk(self._workspace, branch)

    def move_journal(self, destination: str) -> int:
        """Move the live journal to a PostgreSQL URL, or back to `local`, and give the number of events."""
        from gsd_journal.engine.core.server_commands import move

        return move(self._workspace, destination)

    def _state(self, at: "When") -> AbstractContextManager[State]:
        if at is None:
            return self._workspace.reading()
        from gsd_journal.engine.history.time_travel import state_at

        return state_at(self._workspace, at)


def for_one_command(project: Project) -> Project:
    """For an entry point that opens a project for each command, whose ids were all typed before that."""
    project._workspace.for_one_command = True
    return project
