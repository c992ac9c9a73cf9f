"""Reading the folder of a `.planning` phase: which files are plans and their summaries, and what a plan says."""

import re
from collections import defaultdict
from collections.abc import Container
from textwrap import dedent
from typing import NamedTuple

from gsd_journal.adapters.importers.model import FoundDocument
from gsd_journal.projections.markdown import frontmatter
from gsd_journal.projections.markdown.markup import normalise

NUMBER = r"(?:[A-Z]{1,6}-)?\d{1,6}[A-Za-z]?(?:\.\d{1,6}){0,3}"
_PLAN_FILE = re.compile(
    r"(?:(?P<stem>.+)-)?(?P<role>PLAN|SUMMARY)(?P<number>-\d{1,3})?(?: \d)?|(?P<fix>.+-FIX\d*)", re.IGNORECASE
)
_PHASE_FILE = re.compile(rf"(?:{NUMBER}-)?([A-Za-z][\w-]*)")
_SLUG = re.compile(r"(?<=\d)-(?!FIX)[^\W\d].*")


class PhaseFiles(NamedTuple):
    plans: dict[str, dict[str, FoundDocument]]
    """By `plan_key`, each plan's PLAN and SUMMARY."""
    own: list[tuple[str, FoundDocument]]
    """The phase's other files, with their roles."""


def sort_files(number: str, documents: dict[str, FoundDocument]) -> PhaseFiles:
    found = PhaseFiles(defaultdict(dict), [])
    for name in sorted(documents, key=len):  # so the original comes before a copy such as "06-02-SUMMARY 2"
        plan, companion = _PLAN_FILE.fullmatch(name), _PHASE_FILE.fullmatch(name)
        role = (companion[1] if companion else "").upper()
        unplanned = role.endswith("SUMMARY") and f"{name[:-7]}PLAN" not in documents
        # With no plan's number in its name, such a summary is of the phase, or of its research.
        if unplanned and (number_of(name[:-8] or number) == number if role == "SUMMARY" else role[:-8].isalpha()):
            plan = None
        if plan:
            stem = plan["fix"] or (plan["stem"] or "1") + (plan["number"] or "")
            found.plans[plan_key(stem)].setdefault((plan["role"] or "PLAN").upper(), documents[name])
        elif role:
            found.own.append((role, documents[name]))
    _pair(found.plans, number)
    return found


def _pair(plans: dict[str, dict[str, FoundDocument]], number: str) -> None:
    """Make one plan of 03-01-form-PLAN and 03-01-SUMMARY, and of a phase's only plan and summary."""
    for name in [name for name in plans if _SLUG.search(name)]:
        if plans[short := _SLUG.sub("", name)].keys().isdisjoint(plans[name]):
            plans[short] |= plans.pop(name)
    if plans.keys() == {number, "1"} and plans[number].keys().isdisjoint(plans["1"]):
        plans["1"] |= plans.pop(number)


def number_of(typed: str) -> str:
    """A phase's number without its padding and its project's prefix."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"^[A-Za-z]+-", "", typed)).upper()


def plan_name(typed: str) -> str:
    """A plan's name, whether that or its file's was typed."""
    return re.sub(r"(?i)(?:-PLAN)?(?:\.md)?$", "", typed, count=1)


def plan_key(name: str) -> str:
    """`03-02`, `3-2`, `p3-p2` and `02` are all plan 2 of their phase."""
    parts = [re.sub(r"^[Pp]?0*(?=\d)", "", part).upper() for part in re.sub(r"^[A-Z]{1,6}-(?=\d)", "", name).split("-")]
    return "-".join(parts[1:] if len(parts) > 1 and parts[1][:1].isdigit() else parts)


def key_among(name: str, keys: Container[str]) -> str:
    """The key of the plan that a roadmap or another plan means by this name."""
    whole = plan_key(name)
    return whole if whole in keys else _SLUG.sub("", whole)


def values_of(text: str) -> dict[str, object]:
    text = normalise(text)
    front = frontmatter.read(text)
    objective = _inside(text, "objective")
    steps = [_step(body.partition("</task>")[0]) for body in re.split(r"<task(?=[\s>])[^<>]{0,200}>", text)[1:]]
    heading = re.compile(r"^# +(.+)", re.MULTILINE).search(text, front.end, front.end + 200)
    sentence = re.split(r"(?<=\.)\s|\n", objective[:400], maxsplit=1)[0].removesuffix(".")
    return {
        "title": front.get("title") or sentence or (heading[1] if heading else ""),
        "description": "\n\n".join(filter(None, (objective, *steps))) or text[front.end :].strip(),
        "files": front.values.get("files_modified", []),
        "depends": front.values.get("depends_on", []),
        "detail:Wave": front.get("wave"),
        "detail:Requirements": ", ".join(front.values.get("requirements", ())),
    }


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
