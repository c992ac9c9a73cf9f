"""A digest as markdown, to paste into a stand-up, a release note or a pull request."""

import re
from collections.abc import Iterable, Iterator, Mapping

from gsd_journal.domain.core.actors import person_of
from gsd_journal.domain.core.priorities import PRIORITIES
from gsd_journal.domain.core.tokens import without_tokens
from gsd_journal.projections.digest_facts import (
    DigestCapture,
    DigestCheck,
    DigestClaim,
    DigestDecision,
    DigestEntry,
    DigestFacts,
    DigestHold,
    DigestNext,
    DigestVerdict,
    DigestWork,
)
from gsd_journal.projections.log_lines import brief
from gsd_journal.projections.markdown.markup import bullets, code, page
from gsd_journal.projections.markdown.pasting import inert

_LONGEST, _MOST_UNITS = 300, 5
_WHERE_THE_REST_IS = {
    "skipped": "gsd log --type skipped --type discarded",
    "decisions": "gsd decision list",
    "requirements": "gsd requirement list",
    "checks": "gsd report",
    "verdicts": "gsd log --type tested --type validated",
    "notes": "gsd log --type noted",
    "captured": "gsd inbox",
    "in_progress": "gsd task list --status active",
    "blocked": "gsd task list --status blocked",
}
_OUTCOMES = {
    "failed": "**Failed**, run by gsd",
    "passed": "Passed, run by gsd",
    "claimed": "Claimed, not run by gsd",
    "not-run": "Not run",
}
_HOLDS = {"blocked": "blocked", "question": "waiting for an answer", "verdict": "the verdict is"}
_FATES = {"parked": "in the inbox", "complete": "done", "skipped": "skipped"}


def headline(summary: str) -> str:
    """Its first line, without the marks of a heading or of bold around the whole."""
    line = re.sub(r"^#{1,6}\s+", "", summary.strip().partition("\n")[0].strip())
    return line[2:-2] if line.count("**") == 2 and line.startswith("**") and line.endswith("**") else line


def markdown(facts: DigestFacts) -> str:
    def section(heading: str, key: str, lines: Iterable[str]) -> str:
        rest = facts["left_out"].get(key)
        more = [f"and {rest:,} more: {code(_WHERE_THE_REST_IS[key])}"] if rest else []
        return _section(heading, bullets([*lines, *more]))

    wholes = [each for kind in ("milestone", "slice") for each in facts["finished"] if each["kind"] == kind]
    past = [
        _section("Finished milestones and slices", bullets(_finished(each) + _by(each) for each in wholes)),
        _section("Finished", "\n\n".join(_by_person(each for each in facts["finished"] if each["kind"] == "task"))),
        section("Skipped", "skipped", (_told(each, each["reason"]) + _by(each) for each in facts["skipped"])),
        section("Decisions", "decisions", map(_decision, facts["decisions"])),
        section("Requirements validated", "requirements", (_told(each) + _by(each) for each in facts["requirements"])),
        section("Checks", "checks", map(_check, facts["checks"])),
        section("Verdicts", "verdicts", map(_verdict, facts["verdicts"])),
        section("Notes", "notes", (_told(each, each["text"]) + _by(each) for each in facts["notes"])),
        section("Captured", "captured", map(_capture, facts["captured"])),
    ]
    more_ready = [f"and more: {code('gsd next --all')}"] if facts["more_ready"] else []
    return page(
        _title(facts),
        "" if any(past) else "Nothing was finished, decided or noted in this range.",
        *past,
        _undated(facts["left_out"].get("undated", 0)),
        section("In progress", "in_progress", map(_claim, facts["in_progress"])),
        section("Blocked or waiting", "blocked", map(_hold, facts["blocked"])),
        _section("Next", bullets([*map(_next, facts["next"]), *more_ready])),
    )


def release_note(facts: DigestFacts, milestones: Mapping[str, str]) -> str:
    """Only what readers outside the team need: the finished tasks, under these milestones' titles, and decisions."""
    groups: dict[str, list[str]] = {label: [] for label in (*milestones, "")}
    for work in (each for each in facts["finished"] if each["kind"] == "task"):
        line = " ".join([_text(work["title"]), *(["—", _text(said)] if (said := _summary(work)) else [])])
        groups[work["id"].partition("/")[0] if "/" in work["id"] else ""].append(
            line + _aside(*map(_text, work["labels"]))
        )
    lists = [_section(_text(milestones.get(label, "Other changes")), bullets(lines)) for label, lines in groups.items()]
    standing = (each for each in facts["decisions"] if not each["superseded_by"])
    decisions = [" — ".join(map(_text, filter(None, (each["title"], each["choice"])))) for each in standing]
    more = [f"and {rest:,} earlier ones"] if (rest := facts["left_out"].get("decisions")) else []
    nothing = "" if any(lists) else "Nothing was finished in this range."
    undated = _undated(facts["left_out"].get("undated", 0))
    return page(_title(facts, "Changes"), nothing, *lists, _section("Decisions", bullets(decisions + more)), undated)


def _title(facts: DigestFacts, word: str = "Digest") -> str:
    unit = facts["unit"] and f"of {_text(facts['unit'])} {_text(facts['title'] or '')}"
    terms = (("for", facts["actor"]), ("since", facts["since"]), ("until", facts["until"]))
    limits = " ".join(f"{term} {_text(value)}" for term, value in terms if value)
    return f"## {word} {', '.join(filter(None, (unit, limits)))}".rstrip()


def _section(heading: str, body: str) -> str:
    return f"### {heading}\n\n{body}" if body else ""


def _text(text: str) -> str:
    return inert(brief(without_tokens(text.strip()), _LONGEST))


def _told(entry: DigestEntry | DigestClaim | DigestHold | DigestNext, more: str = "") -> str:
    name = f"{_text(entry['id'])} {_text(entry['title'])}".rstrip()
    return f"{name} — {_text(more)}" if more.strip() else name


def _aside(*remarks: str | None) -> str:
    said = "; ".join(filter(None, remarks))
    return f" ({said})" if said else ""


def _who(actor: str | None) -> str | None:
    return actor and _text(person_of(actor))


def _by(entry: DigestEntry) -> str:
    return _aside(_who(entry["actor"]))


def _by_person(tasks: Iterable[DigestWork]) -> Iterator[str]:
    people: dict[str, list[DigestWork]] = {}
    for task in tasks:
        people.setdefault((task["person"] or "").casefold(), []).append(task)
    for key in sorted(people, key=lambda key: (not key, key)):
        yield f"**{_who(people[key][0]['person']) or 'Before the migration'}**"
        yield bullets(map(_finished, people[key]))


def _summary(work: DigestWork) -> str:
    return "" if work["summary"].rstrip(".").casefold() == work["title"].rstrip(".").casefold() else work["summary"]


def _finished(work: DigestWork) -> str:
    return " ".join([_told(work, _summary(work)), *(code(brief(label)) for label in work["labels"])])


def _decision(decision: DigestDecision) -> str:
    older, newer = decision["supersedes"], decision["superseded_by"]
    remarks = (older and f"supersedes {_text(older)}", newer and f"superseded by {_text(newer)}")
    return _told(decision, decision["choice"]) + _aside(_who(decision["actor"]), *remarks)


def _check(check: DigestCheck) -> str:
    units = ", ".join(map(_text, check["units"][:_MOST_UNITS]))
    units += f" and {len(check['units']) - _MOST_UNITS:,} more" if check["units"][_MOST_UNITS:] else ""
    reason = _aside(_text(check["reason"]))
    if not check["command"] and check["outcome"] == "not-run":
        return f"No check: {units}{reason}"
    exit_code = _aside(f"exit {check['exit_code']}" if check["exit_code"] else "")
    command = check["command"] if len(check["command"]) <= _LONGEST else f"{check['command'][:_LONGEST]}…"
    return f"{_OUTCOMES[check['outcome']]}: {code(command) if command else 'a check'}{exit_code} for {units}{reason}"


def _verdict(verdict: DigestVerdict) -> str:
    what = "validation" if verdict["kind"] == "milestone" else "acceptance test"
    return _told(verdict, f"{what}: {verdict['verdict']}. {verdict['notes']}".strip().removesuffix(".")) + _by(verdict)


def _capture(task: DigestCapture) -> str:
    origin = task["origin"] and f"from {_text(task['origin'])}"
    return _told(task) + _aside(_who(task["actor"]), origin, _FATES.get(task["status"], "taken up"))


def _claim(claim: DigestClaim) -> str:
    return _told(claim) + _aside(_who(claim["actor"]), _kind_of_work(claim["kind"]))


def _hold(hold: DigestHold) -> str:
    mark = " " if hold["why"] == "verdict" else ": "
    why = mark.join(filter(None, (_HOLDS[hold["why"]], hold["reason"].strip())))
    return _told(hold, why) + _aside(_assigned(hold["assignee"]))


def _next(work: DigestNext) -> str:
    return _told(work) + _aside(_kind_of_work(work["kind"]), PRIORITIES[work["priority"]], _assigned(work["assignee"]))


def _kind_of_work(kind: str) -> str:
    return "" if kind == "execute-task" else _text(kind)


def _assigned(name: str | None) -> str | None:
    return name and f"assigned to {_text(name)}"


def _undated(count: int) -> str:
    return f"Left out: {count:,} migrated {'entry' if count == 1 else 'entries'} with no date." if count else ""
