"""What finished work leaves behind: the SUMMARY of each level, a slice's ASSESSMENT, a milestone's VALIDATION."""

import re
from itertools import takewhile

from gsd_journal.domain.core.items import CREDITS, NOT_CHECKED, Evidence, Milestone, Slice, Task, Unit
from gsd_journal.domain.core.state import State, children, lineage
from gsd_journal.projections.documents.roadmap import title_line
from gsd_journal.projections.markdown import markup
from gsd_journal.projections.markdown.markup import bullets, inline, labelled, page, prose, section

_EVIDENCE_COLUMNS = ("#", "Command", "Exit Code", "Verdict", "Duration")
_BLOCK = r"(?:#{1,6}|[-*+]|\d+[.)])\s|```|~~~|[|>]"


def split_headline(text: str) -> tuple[str, str]:
    """A summary's headline and the rest. A wrapped sentence stays whole, and so does markdown that opens the text."""
    first, *rest = text.strip().split("\n")
    if rest and re.match(_BLOCK, first):
        return "", text.strip()
    wrapped = list(takewhile(lambda line: line[:1].islower(), rest))
    return " ".join(map(str.strip, [first, *wrapped])), markup.trimmed("\n".join(rest[len(wrapped) :]))


def render(state: State, unit: Unit, role: str) -> str | None:
    """The unit's document in this role, if it has such an outcome now."""
    if role == "SUMMARY" and unit.status == "complete":
        return summary(state, unit)
    if role == "VALIDATION" and isinstance(unit, Milestone) and unit.verdict:
        return validation(unit)
    if role == "ASSESSMENT" and isinstance(unit, Slice) and (unit.verdict or unit.reassessed):
        return assessment(unit)
    return None


def summary(state: State, unit: Unit) -> str:
    labels = [above.label for above in lineage(state, unit)]
    place = {"parent": labels[-2], "milestone": labels[0]} if len(labels) > 1 else {"title": unit.title}
    headline, rest = split_headline(unit.summary)
    outcome = dict(unit.outcome)
    story = "\n\n".join(filter(None, (rest, outcome.pop("What Happened", ""))))
    done = {"status": "complete", "completed_at": unit.completed, "verification_result": _verification(unit)}
    lists = {"key_files": unit.key_files, "key_decisions": unit.key_decisions}
    return page(
        markup.frontmatter({"id": unit.label} | place | done | lists),
        title_line(unit),
        f"**{inline(headline)}**" if headline else "",
        section("What Happened", prose(story)),
        section("Slices" if isinstance(unit, Milestone) else "Tasks", bullets(map(_outcome, children(state, unit)))),
        *markup.sections(outcome),
        section(CREDITS, prose(unit.credits)),
        section("Verification Evidence", _evidence(unit) if unit.evidence else ""),
        section(NOT_CHECKED, prose(unit.unchecked)),
        section("Files Created/Modified", bullets(map(markup.code, unit.key_files))),
    )


def _verification(unit: Unit) -> str:
    if not unit.evidence:
        return "untested" if isinstance(unit, Task) else ""
    own = [run for run in unit.evidence if run.get("checked")]
    if any(run["exit_code"] for run in own or unit.evidence):
        return "mixed"
    return "claimed" if unit.unchecked and not own else "passed"


def _evidence(unit: Unit) -> str:
    """Release 1.0 did not record who ran a check, so what it stored has no column for that."""
    rows = [
        (str(number), run["command"], str(run["exit_code"]), run["verdict"], f"{run['duration_ms']}ms", _source(run))
        for number, run in enumerate(unit.evidence, 1)
    ]
    if unit.unchecked or any(run.get("checked") for run in unit.evidence):
        return markup.table((*_EVIDENCE_COLUMNS, "Source"), rows)
    return markup.table(_EVIDENCE_COLUMNS, [row[:-1] for row in rows])


def _source(run: Evidence) -> str:
    if not run.get("checked"):
        return "claimed"
    return f"run by gsd on tree {tree[:12]}" if (tree := run.get("tree")) else "run by gsd"


def _outcome(unit: Unit) -> str:
    headline = split_headline(unit.summary)[0] if unit.status == "complete" else unit.status
    return f"**{unit.label}: {inline(unit.title)}**" + (f" — {inline(headline)}" if headline else "")


def assessment(slice_: Slice) -> str:
    """GSD keeps the UAT result and the roadmap review under one name. Here neither overwrites the other."""
    verdict = labelled("Verdict", slice_.verdict.upper())
    review = prose(slice_.reassessment) or "The roadmap was reviewed after this slice."
    return page(
        markup.frontmatter({"sliceId": slice_.label, "verdict": slice_.verdict.upper()}),
        title_line(slice_, " — Assessment"),
        section("UAT", "\n\n".join(filter(None, (verdict, prose(slice_.verdict_notes))))),
        section("Roadmap Review", review if slice_.reassessed else ""),
    )


def validation(milestone: Milestone) -> str:
    return page(
        markup.frontmatter({"verdict": milestone.verdict}),
        f"# Milestone Validation: {milestone.label}",
        labelled("Verdict", milestone.verdict),
        prose(milestone.verdict_notes),
    )
