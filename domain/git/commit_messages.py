"""The messages of the commits that gsd makes: conventional commits, with GSD's trailers."""

import re
from collections.abc import Iterable

from gsd_journal.domain.core.items import Milestone, Slice, Task, Unit
from gsd_journal.domain.core.state import State, address, lineage
from gsd_journal.domain.git.commit_text import headed, joined, one_line, wrapped

PLANNING = "chore: update planning files\n\nGSD-Planning: .gsd"
HOOK_FIXES = "style: apply the changes of the pre-commit hook"
_KEY_FILES = 8
_TYPED = re.compile(r"(?ai)(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)((?:\([\w./-]{1,20}\))?!?): ")
_VERBS = {
    "fix": "fix|fixes|fixed|bugfix|hotfix|patch|repair|correct",
    "refactor": "refactor|restructure|reorgani[sz]e|simplify",
    "docs": "docs|document (the|how|all)",
    "test": "test",
    "perf": "optimi[sz]e|speed up",
    "chore": "chore|clean ?up|bump|archive|remove|delete",
}
_NOUNS = {
    "fix": "fix|fixes|bugs?",
    "refactor": "refactor(ing)?",
    "docs": "docs?|documentation|readme|changelog|md",
    "test": "tests?|specs?|coverage",
    "perf": "perf|performance",
    "chore": "chores?|cleanup|deps|dependencies|config|ci",
}
_QUALIFIER = re.compile(r" (?:and|with|for|to|in|into|on|of|from|by|about|when|that) ")


def closeout(milestone: Milestone) -> str:
    return f"chore: complete-milestone {milestone.label}\n\nGSD-Unit: {milestone.label}"


def task(state: State, done: Task) -> str:
    name, headline = address(state, done), done.summary.strip().partition("\n")[0]
    context = (f"{unit.kind.title()}: {unit.label} - {unit.title}" for unit in lineage(state, done))
    return joined(
        _titled(done.title, f"complete {name}", done.labels),
        "" if one_line(headline) == one_line(done.title) else wrapped(headline),
        _bullets("", done.key_files[:_KEY_FILES]),
        _bullets("GSD context:\n", context),
        trailers=f"GSD-Task: {name}",
    )


def merge(state: State, merged: Unit | None, name: str, branch: str) -> str:
    if not isinstance(merged, Milestone):
        header = headed(_type_of(name), f"merge worktree {name}", "merge")
        return joined(header, trailers=wrapped(name, "GSD-Worktree: "))
    slices = list(state.each(Slice, merged.uid))
    tasks = ((above, each) for above in slices for each in state.each(Task, above.uid, status=("complete",)))
    named = wrapped(f"{merged.label} - {merged.title}", "Milestone: ")
    return joined(
        _titled(merged.title, f"merge {merged.label}"),
        _bullets("Completed slices:\n", (f"{one.label}: {one.title}" for one in slices if one.status == "complete")),
        _bullets("Completed tasks:\n", (f"{above.label}/{each.label}: {each.title}" for above, each in tasks)),
        trailers=f"{named}\nGSD-Milestone: {merged.label}\n{wrapped(branch, 'Branch: ')}",
    )


def leftovers(name: str) -> str:
    return headed("chore", f"commit what was left in {name}", "commit")


def _titled(title: str, otherwise: str, labels: Iterable[str] = ()) -> str:
    if typed := _TYPED.match(title):
        return headed(typed[1].lower() + typed[2], title[typed.end() :], otherwise)
    labelled = (type for label in labels for type, nouns in _NOUNS.items() if re.fullmatch(nouns, label.lower()))
    return headed(next(labelled, None) or _type_of(title), title, otherwise)


def _type_of(title: str) -> str:
    """By its verb, or else by the last word of its object: "Add tests for login" is a test, "Add a bug tracker" not."""
    words = " ".join(re.findall(r"[^\W_]+", title.lower()))
    noun = _QUALIFIER.split(words)[0].rpartition(" ")[2]
    by_verb = (type for type, verbs in _VERBS.items() if re.match(rf"({verbs})\b", words))
    by_noun = (type for type, nouns in _NOUNS.items() if re.fullmatch(nouns, noun))
    return next(by_verb, None) or next(by_noun, "feat")


def _bullets(heading: str, entries: Iterable[str]) -> str:
    lines = "\n".join(wrapped(entry, "- ") for entry in entries)
    return heading + lines if lines else ""
