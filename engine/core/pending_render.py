"""What the documents need, beyond a new rendering of the items that changed since they were last written.

`Journal.mark_pending` stores the flags, so they outlive a crash. `publishing` acts on them and clears them.
"""

from enum import IntFlag


class PendingRender(IntFlag):
    RELATED = 1
    """Set by an undo and by events from another clone, which change the past, and by a move, which changes an id.
    Documents that only mention a changed item are written too."""
    EVERYTHING = 2
    """Set by a replay and a restore. All are written."""
    CHECKOUT = 4
    """Set when git or anyone else may have moved files. The next write compares them with what was written."""
    PULLED = 8
    """Set when git has merged or brought events, and by a write in a checkout that is behind. As `CHECKOUT`, but a read
    does it too, and all else that waits."""
    KNOWLEDGE = 16
    """Set when KNOWLEDGE.md was taken in, or is gone. It is written, even if no entry has changed."""
    PUT_OFF = 32
    """Set by a read that left `EVERYTHING` undone, in a checkout that was behind. It is due later."""
    RECOUNTED = 64
    """Set when other events count than before. Even a read then clears away uncommitted documents that are outdated."""
    PULL_PUT_OFF = 128
    """The same for `PULLED` as `PUT_OFF` is for `EVERYTHING`."""

    def starts_a_render(self) -> bool:
        """Whether even a read writes documents, although no item has changed."""
        return bool(self & (PendingRender.EVERYTHING | PendingRender.PULLED | PendingRender.RECOUNTED))

    def due(self, *, ordinary: bool) -> "PendingRender":
        """What is done now. Only after a pull does a read do all that an `ordinary` write does."""
        if not (ordinary or PendingRender.PULLED in self):
            return self & PendingRender.EVERYTHING
        return self | PendingRender.EVERYTHING if PendingRender.PUT_OFF in self else self

    def put_off(self, *, behind: bool) -> "PendingRender":
        """What waits after a read has left the documents alone: in a checkout that is `behind`, or only unpulled."""
        waiting = self & ~(PendingRender.EVERYTHING | PendingRender.PULLED) | PendingRender.CHECKOUT
        if PendingRender.EVERYTHING in self:
            return waiting | PendingRender.PUT_OFF
        return waiting | PendingRender.PULL_PUT_OFF if behind and PendingRender.PULLED in self else waiting

    def was_put_off(self) -> bool:
        return bool(self & (PendingRender.PUT_OFF | PendingRender.PULL_PUT_OFF))

    def looks_at_every_file(self) -> bool:
        """After a mere switch, it is enough to compare those in the folders that have changed."""
        return self.was_put_off() or bool(self & (PendingRender.EVERYTHING | PendingRender.PULLED))

    def compares_files(self) -> bool:
        return bool(self & (PendingRender.CHECKOUT | PendingRender.PULLED))
