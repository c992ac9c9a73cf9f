"""What an agent is asked to do, for each kind of work. The unit's context follows it in the prompt."""

import re
from collections.abc import Sequence

from gsd_journal.domain.plan.schedule import KINDS_OF_WORK, Work

PRODUCT = {
    "plan-project": "project description",
    "plan-requirements": "requirements",
    "research-project": "research",
    "plan-milestone": "slices",
    "discuss-slice": "context",
    "research-slice": "research",
    "plan-slice": "tasks",
    "run-uat": "verdict",
    "reassess-roadmap": "reassessment",
    "validate-milestone": "verdict",
}
"""What each kind of work must leave in the journal."""

_NO_CODE = "Change no code."
_OWN_SLICE = "Change no code, and no other slice."
_UNATTENDED = """\
Nobody reads your replies as you go. If only a person can decide something, run `gsd ask {id} "QUESTION"` and stop:
you will be started again with the answer. The `gsd_` tools, if you have them, do what `gsd` does.
"""
_ORDERS = {
    "plan-project": f"""\
Say what this project is, whom it serves and what constrains it. {_NO_CODE}
Write that to {{path}}, or save it with `gsd doc save project --file FILE`.""",
    "plan-requirements": f"""\
List what the project must be able to do. {_NO_CODE}
Record each with `gsd requirement add "TITLE"`.""",
    "research-project": f"""\
Research the stack, the features, the architecture and the pitfalls of this project. {_NO_CODE}
Save each with `gsd doc save stack|features|architecture|pitfalls --file FILE`.""",
    "plan-milestone": f"""\
Cut this milestone into slices, each of which can be demonstrated, the riskiest first. {_NO_CODE}
Record each with `gsd slice add {{id}} "TITLE" --goal "GOAL" --depends-on SLICE`, or list them in {{path}}.""",
    "discuss-slice": f"""\
Talk this slice over with the user: its scope, what is out of it, and the choices that its plan depends on.
{_OWN_SLICE} Write what you agree to {{path}}, or save it with `gsd doc save context {{id}} --file FILE`.""",
    "research-slice": f"""\
Find out what its planner needs to know: the code it touches, the libraries to use and the risks. {_OWN_SLICE}
Write that to {{path}}, or save it with `gsd doc save research {{id}} --file FILE`.""",
    "plan-slice": f"""\
Cut this slice into tasks, each small enough for one sitting and with a command that verifies it. {_OWN_SLICE}
Record each with `gsd task add {{id}} "TITLE" --description "TEXT" --file PATH --verify "CMD" --depends-on TASK`,
or list them in {{path}}. Name every file that a task touches: tasks that share none may run together.""",
    "execute-task": """\
Do this task, and only this task, in the current folder and branch. Do not commit: that is done for you.
End with a summary of what you did, or give one with `gsd task complete {id} --summary "TEXT"`.
If it cannot be done, say why with `gsd task block {id} --reason "TEXT"`.
If you notice other work, such as a bug, leave it for later with `gsd capture "TEXT"`.
Leave its checks as they are, and write nothing outside this folder.""",
    "run-uat": f"""\
Try this slice as its user would, against its goal and its demo. {_NO_CODE}
Record what you find with `gsd slice uat {{id}} --verdict pass|partial|fail --notes "TEXT"`.""",
    "validate-milestone": f"""\
This milestone failed its validation, and work has been done to fix that. Judge it again, against its success criteria
and what was found. {_NO_CODE}
Record that with `gsd milestone validate {{id}} --verdict pass|needs-attention|needs-remediation --notes "TEXT"`.""",
    "reassess-roadmap": f"""\
This slice is done. Decide whether the slices that remain in its milestone are still the right ones. {_NO_CODE}
Change them, if need be, with `gsd slice add`, `gsd slice edit` and `gsd slice skip`.
Record your conclusion with `gsd slice reassess {{id}} --summary "TEXT"`.""",
}


def instructions(work: Work, path: str, checks: Sequence[str]) -> str:
    """`path` is the document that the work may be delivered in."""
    heading = KINDS_OF_WORK[work.kind] + (f" {work.id}: {work.title}" if work.title else "")
    text = f"# {heading}\n\n{_ORDERS[work.kind].format(id=work.id, path=path)}\n"
    if work.kind != "discuss-slice":
        text += _UNATTENDED.format(id=work.id)
    if checks:
        text += "\nThe task is complete once these commands pass:\n\n" + fenced("\n".join(checks))
    return text


def carry_on(recorded: str) -> str:
    return (
        f"# An earlier attempt was cut short\n\nIt recorded these, which stay: {recorded}.\n"
        "Add only what is missing, and put right what is wrong. If all is well, just say so.\n"
    )


def retry(reason: str, printed: str) -> str:
    text = f"# The last attempt failed\n\nIts changes are still in place, but {reason}. Put that right.\n"
    return text + (f"\n{fenced(printed)}" if printed.strip() else "")


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}\n"
