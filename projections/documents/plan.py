"""A slice's PLAN, and the task PLAN of the nested layout."""

from gsd_journal.domain.core.items import Slice, Task
from gsd_journal.domain.core.state import State
from gsd_journal.projections.documents import comments
from gsd_journal.projections.documents.roadmap import checkbox, dependencies, other_sections, standing, title_line
from gsd_journal.projections.markdown.markup import code, inline, labelled, page, prose, section, sections, spell


def slice_plan(state: State, slice_: Slice) -> str:
    return page(
        title_line(slice_),
        labelled("Goal", slice_.goal),
        labelled("Demo", slice_.demo),
        f"**Status:** {standing(slice_)}" if slice_.status == "skipped" else "",
        *comments.as_paragraphs(slice_),
        *other_sections(slice_, "goal", "demo"),
        *sections(slice_.details),
        section("Tasks", "\n".join(task_entry(state, task) for task in state.each(Task, slice_.uid))),
    )


def task_entry(state: State, task: Task) -> str:
    estimate = f" {code(f'est:{task.estimate}')}" if task.estimate else ""
    lines = [f"- {checkbox(task.status)} **{task.label}: {inline(task.title)}**{estimate}"]
    if task.description:
        lines += ["", prose(task.description, "  ")]
    for field in Task.declared:
        if (value := getattr(task, field.name)) and not field.tag and field.name != "description":
            lines.append(f"  - {field.label}: {spell(field.name, value)}")
    if task.waits and (waits := dependencies(state, task)):
        lines.append(f"  - Depends on: {', '.join(waits)}")
    lines += [f"  - {inline(name)}: {inline(text)}" for name, text in task.details.items()]
    in_inbox = task.quick and task.status == "parked"  # as its place in the document says
    if standing(task) and (task.reason or not in_inbox):
        lines.append(f"  - {standing(task)}")
    lines += [f"  - {line}" for line in comments.as_lines(task)]
    return "\n".join(lines)


def task_plan(state: State, task: Task) -> str:
    return page(
        title_line(task),
        prose(task.description),
        labelled("Depends on", ", ".join(dependencies(state, task))),
        *comments.as_paragraphs(task),
        *other_sections(task, "description"),
        *sections(task.details),
    )
