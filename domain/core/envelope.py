"""The envelope around every event."""

from datetime import UTC, datetime
from typing import Any, NamedTuple


class Envelope(NamedTuple):
    type: str
    schema: int
    item: str
    data: dict[str, Any]
    time: str
    actor: str
    command: str
    stream: str
    version: int
    clock: int
    previous: str
    hash: str = ""
    extra: dict[str, Any] | None = None
    """The keys that format 1 does not have. Those that this release does not know are kept, and hashed, as well."""

    @property
    def optional(self) -> bool:
        """Whether a release that does not know the event may pass over it."""
        return bool(self.extra and self.extra.get("optional") is True)

    @property
    def masked(self) -> str:
        """A masked line's own hash. Its `hash` is still that of the line that it replaces."""
        return str(self.extra.get("masked")) if self.extra and self.extra.get("needs") == ["masks"] else ""

    @property
    def kind(self) -> str:
        return self.type.partition(".")[0]

    @property
    def order(self) -> str:
        """Its place in the order in which every clone folds. Wall time is for display only."""
        return f"{self.clock:016d}.{self.stream}.{self.version:012d}"


def timestamp(moment: datetime) -> str:
    """A time as events hold it: UTC to the millisecond, so that the texts sort as the times do."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
