"""Opening the interactive agent on the next slice that has not been discussed."""

from datetime import timedelta

from gsd_journal.adapters.disk import files
from gsd_journal.domain.core.errors import AlreadyDone, Run, WrongState
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Slice, Task
from gsd_journal.domain.core.state import address, document, find
from gsd_journal.domain.plan.readiness import obstacle
from gsd_journal.domain.plan.schedule import Work, ready
from gsd_journal.domain.runs.guardrails import achieved
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git.shell import run_interactive
from gsd_journal.engine.runs import liveness, output
from gsd_journal.engine.runs.agent_documents import AgentDocuments
from gsd_journal.engine.runs.attempt import AttemptRun, Workplace
from gsd_journal.engine.runs.runner import Runner

_LEASE = timedelta(hours=4)


def discuss(workspace: Workspace, name: str | None) -> str:
    dirs, work = workspace.dirs, _next(workspace, name)
    command = workspace.preferences.agent.interactive
    attempt = AttemptRun(Runner(workspace), work, Workplace(dirs.root, "root"))

    def decide(context: Context) -> Deciding[bool]:
        done = achieved(context.state, work)
        yield from attempt.ending(context, *(() if done else ("failed", "the discussion recorded no context")))
        return done

    with liveness.attempting(workspace, attempt.uid) as lock:
        attempt.begin(_LEASE, forced=True)
        written, prompt = AgentDocuments(workspace, work, dirs.root), output.place_for(dirs, attempt.uid, "prompt")
        files.write(prompt, attempt.prompt(written, []).encode(errors="replace"))
        workspace.notify(f"Discussing {work.id}. To begin, ask the agent to follow {dirs.shown(prompt)}")
        run_interactive(command, dirs.root, attempt.environment() | {"GSD_PROMPT_FILE": str(prompt)}, lock)
        written.take_in()
        if not workspace.write(decide):
            problem = f"The discussion left no context for {work.id}, so it is still open. Run it again, or: "
            raise WrongState(problem, Run(f"gsd doc save context {work.id} --file FILE"))
    return work.id


def _next(workspace: Workspace, name: str | None) -> Work:
    policy = workspace.preferences.policy()._replace(discuss=True)
    with workspace.reading() as state:
        work = next((each for each in ready(state, policy) if each.kind == "discuss-slice"), None)
        asked = find(state, Slice, name) if name else None
        if work and (asked is None or asked.uid == work.uid):
            return work
        if asked is None:
            raise AlreadyDone("No slice is ready to be discussed. To see what is next, run: ", Run("gsd next --all"))
        name = address(state, asked)
        if asked.closed or state.tally(Task, asked.uid) or document(state, "CONTEXT", asked.uid):
            raise AlreadyDone(f"{name} is past its discussion. See it with: ", Run(f"gsd show {name}"))
        why = f"{work.id} comes before {name}" if work else "It is not ready"
        cure = Run(f"gsd discuss {work.id}" if work else "gsd next")
        in_order = f"Discussions go in order, each building on the last. {why}. Run: "
        raise obstacle(state, asked) or WrongState(in_order, cure)
