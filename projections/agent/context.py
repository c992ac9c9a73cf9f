"""What an agent should know before it works on a unit, as parts in order of need.

The reader is a model, so people's text is passed on as they wrote it, without the escapes of the rendered documents.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from gsd_journal.domain.core import items
from gsd_journal.domain.core.fields import Shape
from gsd_journal.domain.core.items import Claimable, Decision, Item, Milestone, Requirement, Slice, Task, Unit
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import (
    LEVELS,
    State,
    address,
    address_or_project,
    children,
    document,
    lineage,
    mention,
    settings,
    units,
)
from gsd_journal.domain.records.requirement_ties import Tie, is_constraint, ties
from gsd_journal.projections.agent.prompts import fenced
from gsd_journal.projections.documents.comments import byline
from gsd_journal.projections.markdown.markup import code, indented

PLAN, CHECKS, RULES, REQUIREMENTS = "Plan", "Checks that must pass", "Rules", "Requirements"
OWN_FILES, CODEBASE = "The task's files", "Codebase"
INSTRUCTIONS, OVERRIDES = "The user's instructions", "Overrides, which outrank the plans"
_FIRST_NOTES = 5
_WORD = re.compile(r"[^\W\d_]{3,}")
_COMMENT_LINE = re.compile(r"^[ \t]*<!--(?:(?!-->).)*-->[ \t]*(?:\n|\Z)", re.MULTILINE)
_EMPTY_TABLE = re.compile(r"^\|.*\n\|[ :|-]+(?:\n(?!\|)|\Z)", re.MULTILINE)
_COMMON = {"the", "and", "for", "with", "that", "this", "from", "are", "not", "use", "add", "all", "when", "src"}


class Part(NamedTuple):
    section: str
    name: str
    """What to call it if it is left out."""
    text: str
    brief: str = ""
    """What can stand in for the text when that does not fit."""
    divisible: bool = False
    """Its beginning is worth having without the rest."""
    binding: bool = False
    """The work is judged by it, so a long plan must leave it room."""
    percent: int = 100
    """The most of the budget that it may take."""


def parts(state: State, unit: Unit | None, checks: Sequence[str], code_map: Sequence[Part]) -> Iterator[Part]:
    """Everything that bears on a unit, or with none on the whole project, most needed first."""
    line = units(state, (above.uid for above in reversed(lineage(state, unit)))) if unit else []
    yield Part(PLAN, "the plan", _plan(state, unit), divisible=True)
    yield from _answers(state, line or [settings(state)])
    yield from map(_check, checks)
    yield from (Part(RULES, rule.label, _entry(rule), binding=True) for rule in register(state, items.Rule))
    requirements = list(_requirements(state, unit))
    yield from (part for part in requirements if part.binding)
    comments = list(_notes(state, line))
    yield from (part._replace(binding=True, percent=20) for part in comments[:_FIRST_NOTES])
    for above in line[1:]:
        yield Part("Part of", f"the plan of {address(state, above)}", _plan(state, above), divisible=True)
    discussion = "CONTEXT" if unit and document(state, "CONTEXT", unit.uid) else "CONTEXT-DRAFT"
    yield from _documents(state, "Discussion", line[:1], (discussion, "REPLAN", "UAT"))
    yield from (part for part in code_map if part.section == OWN_FILES)
    for done in (earlier := list(_earlier(state, line))):
        headline = f"{_heading(state, done)}\n" + done.summary.strip().partition("\n")[0][:300]
        yield Part("Earlier work", f"the summary of {address(state, done)}", _summary(state, done), brief=headline)
    yield from _answers(state, [*(done for done in earlier if done not in line), *([settings(state)] if line else [])])
    yield from comments[_FIRST_NOTES:]
    yield from _notes(state, (done for done in earlier if done not in line))
    yield from _decisions(state, line)
    related, unrelated = _knowledge(state, line)
    yield from related
    if notes := _free_text(state, line):
        yield Part("Notes from KNOWLEDGE.md", "the notes in KNOWLEDGE.md", notes, divisible=True)
    yield from _documents(state, "Background", line[1:], ("CONTEXT",))
    yield from _documents(state, "Background", line, ("RESEARCH",))
    yield from (part for part in requirements if not part.binding)
    yield from (part for part in code_map if part.section != OWN_FILES)
    yield from unrelated
    if not isinstance(unit, Task):
        yield from _documents(state, "Project background", [None], ("PROJECT", *items.RESEARCH_ROLES))


def _answers(state: State, asked: Iterable[Claimable]) -> Iterator[Part]:
    for item in asked:
        name = address_or_project(state, item)
        for each in reversed(item.answers):
            text = "\n".join([f"### About {name}", *_fields({"Answer": each["answer"], "To": each["question"]})])
            yield Part("A person's answers", f"an answer about {name}", text, divisible=True)


def _notes(state: State, noted: Iterable[Unit]) -> Iterator[Part]:
    for unit in noted:
        for each in reversed(unit.comments.values()):
            text = f"### {byline(each, name := address(state, unit))}\n{each['text']}"
            yield Part("Notes, newest first", f"a note on {name}", text, divisible=True)


def _notes_within(item: Item) -> dict[str, str]:
    """As further fields of a decision or a requirement."""
    said: dict[str, str] = {}
    for each in item.comments.values():
        said[byline(each)] = "\n".join(filter(None, (said.get(byline(each)), each["text"])))
    return said


def _check(command: str) -> Part:
    text = f"- {code(command)}" if command.isprintable() else fenced(command).rstrip()
    name = command if len(command) <= 40 else f"{command[:37]}..."
    return Part(CHECKS, f"the check {code(name)}", text, binding=True)


def _heading(state: State, unit: Unit) -> str:
    return f"### {unit.kind.title()} {address(state, unit)}: {unit.title}"


def _fields(*groups: Mapping[str, str | Iterable[str]]) -> list[str]:
    lines = []
    for name, value in (pair for values in groups for pair in values.items()):
        if isinstance(value, str):
            gap = "\n" if "\n" in value.strip() or value.startswith("- ") else " "
            lines += [f"{name}:{gap}{value.strip()}"] if value.strip() else []
        elif entries := [f"- {entry}" for entry in value]:
            lines += [f"{name}:", *entries]
    return lines


def _plan(state: State, unit: Unit | None) -> str:
    if unit is None:
        return "\n".join(_fields({"Milestones": _listing(state, None) or "none yet"}))
    declared = (field for field in unit.declared if field.name != "verify")  # which stands among the checks
    in_order = sorted(declared, key=lambda field: get_args(Shape).index(field.shape))
    own = {field.in_context: getattr(unit, field.name) for field in in_order if field.in_context}
    origin = unit.origin if isinstance(unit, Task) else ""
    standing: dict[str, str | list[str]] = {
        "Status": "" if unit.status in ("pending", "active") else unit.status,
        "Reason": unit.reason,
        "Verdict": f"{unit.verdict} {unit.verdict_notes}",
        "Depends on": ", ".join(address(state, other) for other in units(state, unit.depends_on)),
        "Captured during": [f"{address(state, each)}: {each.title}" for each in units(state, [origin])],
    }
    below = {"Tasks" if isinstance(unit, Slice) else "Slices": _listing(state, unit)}
    return "\n".join([_heading(state, unit), *_fields(standing, own, unit.details, below)])


def _listing(state: State, unit: Unit | None) -> list[str]:
    depth = LEVELS.index(type(unit)) + 1 if unit else 0
    lines = state.lines(LEVELS[depth], unit.uid if unit else "") if depth < len(LEVELS) else []
    return [f"{line.label} ({line.status}): {line.title}" for line in lines]


def _earlier(state: State, line: list[Unit]) -> Iterator[Unit]:
    """Finished work, nearest first: the unit and what is in it, then at each level its dependencies and siblings."""
    inside = children(state, line[0], status=("complete",)) if line else state.each(Milestone, status=("complete",))
    found = [*line[:1], *reversed(list(inside))]
    for unit in line:
        found += units(state, unit.depends_on)
        found += units(state, [unit.origin]) if isinstance(unit, Task) else []
        if unit.parent:  # quick tasks have nothing to do with each other
            found += reversed(list(state.each(type(unit), unit.parent, status=("complete",))))
    yield from {unit.uid: unit for unit in found if unit.status == "complete"}.values()
    for slice_ in (unit for unit in dict.fromkeys(found) if isinstance(unit, Slice) and unit not in line):
        if slice_.parent != line[0].uid and not (slice_.summary or slice_.outcome):  # only its tasks tell its story
            tasks = reversed(list(children(state, slice_, status=("complete",))))
            yield from (task for task in tasks if task not in found)


def _summary(state: State, unit: Unit) -> str:
    lists = {"Key files": unit.key_files, "Key decisions": unit.key_decisions}
    review = {"Roadmap review": unit.reassessment} if isinstance(unit, Slice) else {}
    rows = [_heading(state, unit), unit.summary.strip(), *_fields(unit.outcome, lists, review)]
    notes = document(state, "SUMMARY-NOTES", unit.uid)
    return "\n".join(filter(None, [*rows, notes.text.strip() if notes else ""]))


def _bullet(item: Item, notes: Mapping[str, str]) -> str:
    rest = indented("\n".join([item.title.strip(), *_fields(notes)]))
    return f"- {item.label}: {rest.lstrip()}"


def _entry(entry: items.Knowledge) -> str:
    return _bullet(entry, {name: text for name, text in entry.details.items() if name.lower() != "added"})


def _decisions(state: State, line: list[Unit]) -> Iterator[Part]:
    """Those that still stand: first the ones made for this work, and otherwise the newest."""
    decisions = register(state, Decision)
    superseded, near = {decision.supersedes for decision in decisions}, {unit.uid for unit in line}
    decisions.sort(key=lambda decision: decision.unit in near)
    for decision in reversed(decisions):
        if decision.uid not in superseded:
            choice = {"Choice": decision.choice, "Constraint": decision.constraint}
            text = _bullet(decision, choice | {"Why": decision.rationale} | _notes_within(decision))
            yield Part("Decisions", decision.label, text, brief=_bullet(decision, choice))


def _requirements(state: State, unit: Unit | None) -> Iterator[Part]:
    """Whoever plans needs all the active ones, and a task none that is another's business."""
    for tie, requirement in ties(state, unit):
        active, proven = requirement.status == "active", requirement.status == "validated"
        close = tie <= Tie.CONSTRAINT
        binding = tie == Tie.CITED or (close and active) or (close and proven and is_constraint(requirement))
        if binding or (close and proven) or (active and (tie == Tie.UNOWNED or not isinstance(unit, Task))):
            yield _requirement(state, requirement, tie)._replace(binding=binding)


def _requirement(state: State, requirement: Requirement, tie: Tie) -> Part:
    status = {"Status": "" if requirement.status == "active" else requirement.status}
    notes = {
        "Description": "" if requirement.description == requirement.title else requirement.description,
        "Class": requirement.category if is_constraint(requirement) else "",
        "Owner": mention(state, requirement.owner, requirement.unit),
        "Supported by": requirement.supporting if tie == Tie.SUPPORTED else "",
    }
    text, brief = _bullet(requirement, status | notes | _notes_within(requirement)), _bullet(requirement, status)
    return Part(REQUIREMENTS, requirement.label, text, brief=brief)


def _words(*texts: str) -> set[str]:
    return {word.removesuffix("s") for word in set(_WORD.findall(" ".join(texts).lower())) - _COMMON}


def _subject(unit: Unit) -> set[str]:
    if isinstance(unit, Task):
        values = (getattr(unit, field.name) for field in unit.declared if not field.tag)
        return _words(unit.title, *(value if isinstance(value, str) else " ".join(value) for value in values))
    return _words(unit.title, unit.goal if isinstance(unit, Slice) else getattr(unit, "vision", ""))


def _bearing(subjects: list[set[str]], *texts: str) -> int:
    """How many words they share with the work. The nearest unit comes last, and counts most."""
    words = _words(*texts)
    return sum(weight * len(words & subject) for weight, subject in enumerate(subjects, 1))


def _free_text(state: State, line: list[Unit]) -> str:
    """What people wrote in KNOWLEDGE.md outside its entries, with the passages that bear most on the work first."""
    notes, subjects = state.get(items.NOTES), [_subject(unit) for unit in reversed(line)]
    text = _EMPTY_TABLE.sub("", _COMMENT_LINE.sub("", notes.text)) if isinstance(notes, items.Notes) else ""
    passages = [each.strip() for each in re.split(r"\n(?=#{2,6} )", text) if re.search(r"(?m)^(?!#).*\w", each)]
    return "\n\n".join(sorted(passages, key=lambda passage: -_bearing(subjects, passage)))


def _knowledge(state: State, line: list[Unit]) -> tuple[list[Part], list[Part]]:
    """Patterns and lessons that share words with the work, best first; and the others, newest first."""
    subjects = [_subject(unit) for unit in reversed(line)]
    scored = []
    for entry in reversed([*register(state, items.Pattern), *register(state, items.Lesson)]):
        score = _bearing(subjects, entry.title, *entry.details.values())
        scored.append((score if line else 1, Part("Patterns and lessons", entry.label, _entry(entry))))
    scored.sort(key=lambda pair: -pair[0])
    return [part for score, part in scored if score], [part for score, part in scored if not score]


def _documents(state: State, section: str, owners: Iterable[Unit | None], roles: Iterable[str]) -> Iterator[Part]:
    for owner in owners:
        for role in roles:
            if saved := document(state, role, owner.uid if owner else ""):
                name = f"{role} of {address(state, owner)}" if owner else f"{role}.md"
                yield Part(section, name, f"### {name}\n{saved.text.strip()}", divisible=True)
