"""What a page can ask for. Each action calls one of the engine's use cases, and says what has become of it."""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from pydantic import validate_call

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.fields import Field
from gsd_journal.domain.core.items import KINDS, UnitKind
from gsd_journal.domain.plan import claims
from gsd_journal.engine import Project
from gsd_journal.engine.display.api import Display
from gsd_journal.entrypoints.verbs import VERBS

Seen = dict[str, str | int | list[str]]
ACTIONS: dict[str, Callable[..., "Done"]] = {}


class Done(NamedTuple):
    message: str
    id: str = ""
    """An item that is new, or at a new address."""
    undoable: bool = True


def editable(kind: str) -> list[Field]:
    """All but its check, so that no page can name a program for gsd to run."""
    return [field for field in KINDS[kind].declared if field.shape != "command"]


def action(function: Callable[..., Done]) -> Callable[..., Done]:
    ACTIONS[function.__name__] = validate_call(config={"arbitrary_types_allowed": True})(function)
    return function


@action
def capture(project: Project, /, text: str) -> Done:
    id = project.tasks.capture(text)
    return Done(f"{id} is in the inbox.", id)


@action
def add(project: Project, /, title: str, where: str, text: str = "") -> Done:
    """`where` is `quick`, `milestone`, or `task` or `slice` with the uid of its parent."""
    match where.partition(" ")[::2]:
        case "quick", "":
            id = project.tasks.quick(title, description=text)
        case "task", parent:
            id = project.tasks.add(Display(project).id_now(parent), title, description=text)
        case "slice", parent:
            id = project.slices.add(Display(project).id_now(parent), title, goal=text)
        case "milestone", "":
            id = project.milestones.add(title, vision=text)
        case _:
            raise Invalid("Say what to add, and where.")
    return Done(f"Added {id}.", id)


@action
def edit(project: Project, /, kind: UnitKind, id: str, was: Seen | None = None, **typed: str) -> Done:
    """Only the fields that were typed in come, each with what it showed before. A list has an entry to a line."""
    was, lists = was or {}, {field.name: field.many for field in editable(kind)} | {"title": False}
    if others := typed.keys() - {*lists, "depends_on"}:
        raise Invalid(f"The board does not change a {kind}'s {min(others)[:60]}.")
    if unseen := typed.keys() - was.keys():
        raise Invalid(f"An edit has to say what it saw as the {min(unseen)}.")
    values = {name: _entries(text, was[name]) if lists[name] else text for name, text in typed.items() if name in lists}
    if "depends_on" in typed:
        before, after = _listed(was["depends_on"]), re.findall(r"[^\s,]+", typed["depends_on"])
        values["depends_on"] = [name for name in after if name.upper() not in map(str.upper, before)]
        values["remove_depends_on"] = [name for name in before if name.upper() not in map(str.upper, after)]
    return Done(f"Saved {_units(project, kind).edit(id, was=was, **values)}.")


@action
def note(project: Project, /, id: str, text: str) -> Done:
    return Done(f"Noted on {project.note(id, text)}.")


@action
def answer(project: Project, /, id: str, question: str, text: str) -> Done:
    return Done(f"{project.answer(id, text, question=question)} has its answer.")


@action
def verb(project: Project, /, kind: UnitKind, name: str, id: str, reason: str = "") -> Done:
    found = next((each for each in VERBS if (each.kind, each.name) == (kind, name)), None)
    if found is None:
        raise Invalid(f"There is no such thing to do to a {kind}.")
    return Done(f"{found.run(project, id, reason)} {found.told}")


@action
def claim(project: Project, /, id: str, lasting: timedelta = claims.USUAL) -> Done:
    minutes = round(lasting.total_seconds() / 60)
    long = f"{minutes} minutes" if minutes < 120 else f"{minutes // 60} hours"
    return Done(f"{project.tasks.claim(id, ttl=lasting)} is yours for {long}.", undoable=False)


@action
def release(project: Project, /, id: str, force: bool = False) -> Done:
    return Done(f"{project.tasks.release(id, force=force)} is free again.", undoable=False)


@action
def complete(project: Project, /, kind: UnitKind, id: str, summary: str = "", unchecked: str = "") -> Done:
    if kind == "milestone":
        id, _, commit = project.milestones.complete(id, summary)
        return Done(
            f"{id} is complete." + (f" Its closeout commit is {commit[:12]}." if commit else ""), undoable=False
        )
    if kind == "slice":
        return Done(f"{project.slices.complete(id, summary)} is complete.")
    id = project.tasks.complete(id, summary, unchecked=unchecked.strip() or None)
    if project.tasks.staged(id):
        return Done(f"An agent is running {id}, so it will be complete once its checks pass.", undoable=False)
    return Done(f"{id} is complete.")


@action
def reopen(project: Project, /, kind: UnitKind, id: str, reason: str = "") -> Done:
    return Done(f"{_units(project, kind).reopen(id, reason=reason)} is open again.")


@action
def move(project: Project, /, id: str, to: str = "", before: str = "") -> Done:
    moved = project.move(id, to=to.strip() or None, before=before.strip() or None)
    return Done(f"Moved {id}." if moved == id else f"{id} is now {moved}.", moved)


@action
def undo(project: Project, /, command: str) -> Done:
    undone = project.history.undo(command)
    git = ["Git still has its changes. To take those back too, run:", *undone["git"]] if undone["git"] else []
    return Done("\n".join([undone["text"][:1].upper() + undone["text"][1:], *git]))


@action
def steer(project: Project, /, id: str, signal: Literal["pause", "resume"]) -> Done:
    if signal == "resume":
        project.parallel.resume(id)  # which also starts one that is only queued
        return Done(f"{id} goes on if it has work that is ready. If not, Needs me says why.", undoable=False)
    told = "pauses after its current unit" if project.parallel.pause(id) else "has no worker to pause"
    return Done(f"{id} {told}.", undoable=False)


@action
def recover(project: Project, /, skip: bool = False) -> Done:
    return Done("\n".join(project.recover(skip=skip)) or "There was nothing to finish.", undoable=False)


def _units(project: Project, kind: UnitKind) -> Any:
    return getattr(project, f"{kind}s")


def _entries(text: str, was: object) -> list[str]:
    """One to a line, but an entry that had several lines and still stands there stays one."""
    whole = [f"{re.escape(entry)}$" for entry in _listed(was) if "\n" in entry]
    return [entry.strip() for entry in re.findall("|".join([*whole, ".+"]), text, re.MULTILINE) if entry.strip()]


def _listed(was: object) -> list[str]:
    return was if isinstance(was, list) else []
