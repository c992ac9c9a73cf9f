"""Reading the folder of a `.planning` phase: which files are plans and their summaries, and what a plan says."""

import re
from collections import defaultdict
from collections.abc import Container
from textwrap import dedent
from typing import NamedTuple

from gsd_journal.adapters.importers.gsd_v1.phase_ids import NUMBER
from gsd_journal.adapters.importers.model import FoundDocument
from gsd_journal.adapters.importers.names import unpadded
from gsd_journal.projections.markdown import frontmatter
from gsd_journal.projections.markdown.markup import normalise

_NAMED = re.compile(r"(?:.+[-_])?(?P<role>PLAN|SUMMARY)(?:-\d{1,3}(?:-.+)?)?(?: \d)?", re.IGNORECASE)
_FIX = re.compile(r".*\d-\d{1,3}[a-z]?-FIX\d*", re.IGNORECASE)
"""A plan that mends another. 01-REVIEW-FIX names no plan, and is a report."""
_PLAN_WORD = re.compile(r"(?i)(?:^|[-_ ])(?:PLAN|FIX)(?![a-z])")
_DRAFT = re.compile(r"(?i)(?:-OUTLINE|\.pre-bounce)$")
_ABOUT_A_PLAN = re.compile(r"(?i)(?:[-_](?:CHECK|REVIEWS?|TEMPLATE)| \d)$")
_PLANNED = re.compile(r"^[ \t]*+<(?:objective>|task[ >])", re.MULTILINE)
_ROLE = re.compile(r"[A-Z][\w-]*")
_SLUG = re.compile(r"(?<=\d)-(?!FIX)[^\W\d].*")
_SENTENCE_END = re.compile(r"(?<=\.)\s|(?<=:)\n|\n(?![ \t]*+[a-z`(])")
_COMMENT = re.compile(r"^[ \t]*+<!--(?:[^-]|-(?!->))*+(?:-->|\Z)", re.MULTILINE)


class PhaseFiles(NamedTuple):
    plans: dict[str, dict[str, FoundDocument]]
    """By `plan_key`, each plan's PLAN and SUMMARY."""
    own: list[tuple[str, FoundDocument]]
    """The phase's other files, with their roles."""


def is_plan(name: str, text: str) -> bool:
    """By its name, or where that only hints at a plan, by what it holds."""
    if _DRAFT.search(name) or _is_summary(name):
        return False
    hinted = _PLAN_WORD.search(name) and not _ABOUT_A_PLAN.search(name)
    return bool(_NAMED.fullmatch(name) or _FIX.fullmatch(name) or (hinted and holds_steps(text)))


def _is_summary(name: str) -> bool:
    named = _NAMED.fullmatch(name)
    return bool(named and named["role"].upper() == "SUMMARY")


def holds_steps(text: str) -> bool:
    return bool(_PLANNED.search(normalise(text)))


def sort_files(number: str, documents: dict[str, FoundDocument]) -> PhaseFiles:
    found = PhaseFiles(defaultdict(dict), [])
    # Plans come before their summaries, and an original before a copy such as "06-02-SUMMARY 2".
    planned = {name for name, document in documents.items() if is_plan(name, document.text)}
    keys: dict[str, str] = {}
    for name in sorted(documents, key=lambda name: (name not in planned, len(name))):
        stem = _stem(name).upper()
        plan = keys.get(stem) or plan_key(stem, number)
        if name in planned:
            keys.setdefault(stem, name.upper() if plan in found.plans else plan)  # two plans are never made one
            found.plans[keys[stem]].setdefault("PLAN", documents[name])
        # With no plan's number in its name, a summary is of the phase, or of its research or its review.
        elif _is_summary(name) and (stem in keys or _past_phase(stem, number)[:1].isdigit()):
            found.plans[plan].setdefault("SUMMARY", documents[name])
        elif _ROLE.fullmatch(role := _past_phase(name, number)):
            found.own.append((role, documents[name]))
    _pair(found.plans, number)
    return found


def _stem(name: str) -> str:
    """A file's name less the words that say whether it is the plan or its summary."""
    return re.sub(r"(?i)(?:^|[-_])(?:PLAN|SUMMARY)(?=[-_]|$)", "", re.sub(r" \d$", "", name)).strip("-_")


def _pair(plans: dict[str, dict[str, FoundDocument]], number: str) -> None:
    """Make one plan of 03-01-form-PLAN and 03-01-SUMMARY, and of a phase's only plan and summary."""
    for name in [name for name in plans if _SLUG.search(name)]:
        if plans[short := _SLUG.sub("", name)].keys().isdisjoint(plans[name]):
            plans[short] |= plans.pop(name)
    if plans.keys() == {number, "1"} and plans[number].keys().isdisjoint(plans["1"]):
        plans["1"] |= plans.pop(number)


def plan_name(typed: str) -> str:
    """A plan's name, whether that or its file's was typed."""
    return _stem(re.sub(r"(?i)\.md$", "", typed))


def plan_key(name: str, number: str) -> str:
    """`03-02`, `3-2`, `3.2`, `p3-p2`, `shop-03-02` and `02` are all plan 2 of phase 3."""
    name = re.sub(rf"^0*+({re.escape(number)})\.(?=\d++(?:-\D|$))", r"\1-", name)
    rest = _past_phase(name, number)
    return (rest if rest[:1].isdigit() else "-".join(_parts(name))) or "1"


def _parts(name: str) -> list[str]:
    return [re.sub(r"^P(?=\d)", "", part) for part in unpadded(name).split("-")]


def _past_phase(name: str, number: str) -> str:
    """What follows the phase's id in a name, and any code before that."""
    parts, own = _parts(name), _parts(number)
    for index, part in enumerate(parts[:8]):
        if parts[index : index + len(own)] == own:
            return "-".join(parts[index + len(own) :])
        if re.fullmatch(NUMBER, part) and parts[index + 1 :]:
            return "-".join(parts[index + 1 :])  # the phase was given another number, and its files were not
    return "-".join(parts)


def key_among(name: str, number: str, keys: Container[str]) -> str:
    """The key of the plan that a roadmap or another plan means by this name."""
    whole = plan_key(name, number)
    return whole if whole in keys else _SLUG.sub("", whole)


def is_superseded(text: str) -> bool:
    return frontmatter.read(normalise(text)).get("status").lower() == "superseded"


def values_of(text: str) -> dict[str, object]:
    text = normalise(text)
    front = frontmatter.read(text)
    shown = _COMMENT.sub(_unless_hiding_steps, text)
    objective = _inside(shown, "objective")
    steps = [_step(body.partition("</task>")[0]) for body in re.split(r"<task(?=[\s>])[^<>]{0,200}>", shown)[1:]]
    heading = re.compile(r"^# +(.+)", re.MULTILINE).search(text, front.end, front.end + 200)
    sentence = " ".join(_SENTENCE_END.split(objective[:400], maxsplit=1)[0].split()).removesuffix(".")
    return {
        "title": front.get("title") or sentence or (heading[1] if heading else ""),
        "description": "\n\n".join(filter(None, (objective, *steps))) or text[front.end :].strip(),
        "files": front.values.get("files_modified", []),
        "depends": front.values.get("depends_on", []),
        "detail:Wave": front.get("wave"),
        "detail:Requirements": ", ".join(front.values.get("requirements", ())),
    }


def _unless_hiding_steps(comment: re.Match[str]) -> str:
    """Other comments stay, since a step may quote a page's markup."""
    return "" if "<task" in comment[0] and comment[0].endswith("-->") else comment[0]


def _step(body: str) -> str:
    """One `<task>` as markdown. Plans are not well-formed XML, so tags are looked for by name."""
    name, parts = _inside(body, "name"), [_inside(body, "action")]
    for tag in ("what-built", "how-to-verify", "files", "verify", "acceptance_criteria", "done"):
        if inner := re.sub(r"</?(?:automated|manual)>", "", _inside(body, tag)).strip():
            parts.append(f"*{re.sub('[-_]', ' ', tag).capitalize()}:* {inner}")
    return "\n\n".join(filter(None, (name and f"**{name}**", *parts))) or dedent(body).strip()


def _inside(text: str, tag: str) -> str:
    inner, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return dedent(inner).strip() if closed else ""
