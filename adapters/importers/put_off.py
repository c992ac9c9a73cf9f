"""The words by which a roadmap puts work off, or gives it up."""

import re
from typing import Literal

from gsd_journal.adapters.importers.model import FoundItem, FoundProject
from gsd_journal.domain.core.items import Milestone

PutOff = Literal["deferred", "cancelled", ""]
# The word has to open a remark. "Deferred from v1.0" and "Phase 4 deferred" say nothing of the unit itself.
_REMARK = re.compile(
    r"(?:^|[(\[—–|,;:*]| --? |[^\w\s\x00-\x7f])[ *_]{0,4}+(?:status: )?"
    r"(?:(deferred|postponed|parked|paused|shelved|on.hold|(?:moved to |in )?(?:the )?backlog(?:ged)?)"
    r"|cancell?ed|abandoned|dropped|removed|superseded|skipped|descoped|won.t do)"
    r"(?=[*_]{0,2}+(?: ?[^\w\s-]| ?$| --? | \d{4}-| (?:to|until|by|for|in|on|indefinitely|pending|per)\b))",
    re.IGNORECASE,
)


def put_off(remarks: str) -> PutOff:
    """What the words after a unit's title, or in its status, say of it."""
    if found := _REMARK.search(remarks[:500].strip()):
        return "deferred" if found[1] else "cancelled"
    return "deferred" if "⏸" in remarks else ""


def set_aside(project: FoundProject, unit: FoundItem, word: PutOff) -> None:
    """A milestone that is deferred can be taken up again, so it is parked where a slice is skipped."""
    unit.status, unit.reason = "parked" if unit.kind is Milestone and word == "deferred" else "skipped", word
    project.remark_on(unit, f"is {word} in the roadmap: {unit.status}.")
