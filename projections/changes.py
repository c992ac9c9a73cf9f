"""How a plan has changed, in words: for a terminal, and as markdown for a pull request."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypedDict

from gsd_journal.domain.core.items import ItemKind
from gsd_journal.domain.core.tokens import without_tokens
from gsd_journal.projections.log_lines import brief, by_heading, contrast
from gsd_journal.projections.markdown.markup import code

_BECAME = {"complete": "completed", "active": "started"}
_FINAL = ("complete", "skipped", "blocked", "parked")
PATCH_LINES = 20
HEADINGS = ("Rules and commands", "Ids that change", "The plan")


class FieldChange(TypedDict):
    before: Any
    after: Any


class ItemChange(TypedDict):
    id: str
    kind: ItemKind | Literal["preferences", "redaction"]
    title: str
    change: Literal["added", "removed", "changed"]
    status: str | None
    """A unit's or a requirement's status at the second moment, or else at the first."""
    fields: dict[str, FieldChange]
    """For a changed item, each field that differs, as `show` gives it. `place` is its place among its siblings."""
    patch: list[str]
    """For a changed document, the lines that differ, as a unified diff."""


class ProposedChange(ItemChange):
    """What a merge would do. An added item has its `fields` or its `patch` too."""

    binding: bool
    """Agents would obey it, or gsd would run it: a Rule, a task's `verify`, the preferences or the signers. A redaction
    binds too, as it may mask any of those, and so does a lost id, which would come to mean another item."""


def renumbered(change: ItemChange) -> bool:
    """It stays where it is, and another item has its label. A move gives whole addresses."""
    name = change["fields"].get("id")
    return bool(name and "/" not in name["before"] + name["after"])


def section(change: ItemChange) -> int:
    """Which of the headings it stands under."""
    return int(renumbered(change)) if change.get("binding") else len(HEADINGS) - 1


def sections(changes: Sequence[ItemChange]) -> Iterator[tuple[str, list[ItemChange]]]:
    for number, heading in enumerate(HEADINGS):
        if chosen := [change for change in changes if section(change) == number]:
            yield heading, chosen


def verb(change: ItemChange) -> str:
    status = change["status"] or ""
    if change["change"] == "added":
        return f"added and {_BECAME.get(status, status)}" if status in _FINAL else "added"
    if moved := change["fields"].get("status"):
        if status in ("pending", "active") and moved["before"] in ("complete", "skipped"):
            return "reopened"
        if change["kind"] != "requirement" and status != "pending" and moved["before"] != "parked":
            return _BECAME.get(status, status)
    if "id" in change["fields"]:
        return "renumbered" if renumbered(change) else "moved"
    successor = change["fields"].get("superseded_by")
    return "superseded" if successor and successor["after"] else change["change"]


def fields(change: ItemChange, *, whole: bool = False) -> Iterator[tuple[str, str, str]]:
    """Each field's name, with its old and its new value. Unless `whole`, two long texts begin where they differ."""
    for field, values in change["fields"].items():
        if field != "completed":
            for name, old, new in by_heading(field.replace("_", " "), values["before"], values["after"]):
                old, new = (old, new) if whole else contrast(old, new)
                yield name, _value(old) if old else "", _value(new)


def tally(changes: Sequence[ItemChange]) -> str:
    counts = Counter((change["kind"], verb(change)) for change in changes)
    return " · ".join(f"{n:,} {kind.rstrip('s')}{'s' * (n > 1)} {what}" for (kind, what), n in counts.items())


def markdown(changes: Sequence[ItemChange]) -> str:
    """All that anyone wrote stands in code, where it can neither link, nor mention a person, nor close an issue."""
    blocks = []
    for heading, chosen in sections(changes):
        blocks += [f"### {heading}", "\n".join(line for each in chosen for line in _entry(each))]
    return "\n\n".join([*blocks, tally(changes)] if changes else ["The plan does not change."]) + "\n"


def _entry(change: ItemChange) -> Iterator[str]:
    """What binds is never cut short, since its end may be the part that matters."""
    whole = bool(change.get("binding"))

    def text(value: str) -> str:
        return code(without_tokens(value) if whole else brief(without_tokens(value), 300))

    title = "" if change["title"] == change["id"] else f" {text(change['title'])}"
    yield f"- {code(change['id'])}{title} **{verb(change)}**"
    for name, old, new in fields(change, whole=whole):
        yield f"  - {code(name)}: {f'{text(old)} → ' if old else ''}{text(new)}"
    shown = [line for line in change["patch"] if line[:1] in ("+", "-") and line[1:].strip()]
    yield from (f"  - {text(line)}" for line in (shown if whole else shown[:PATCH_LINES]))
    if not whole and len(shown) > PATCH_LINES:
        yield f"  - and {len(shown) - PATCH_LINES:,} more lines"


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = [f"{name} {each}" for name, each in value.items()]
    if isinstance(value, list):
        value = ("; " if any(isinstance(each, dict) for each in value) else ", ").join(map(_value, value))
    return str(value or "(none)")
