"""What has come and gone over one or more recounts. A change that a later one takes back is no news."""

from gsd_journal.journal.sync.recount import Recounted


class News:
    def __init__(self) -> None:
        self.went: set[int] = set()
        self.came: set[int] = set()
        self.came_back: set[int] = set()
        self.typed: set[int] = set()
        """What this clone recorded of a committed KNOWLEDGE.md, which is not the user's own work."""

    def add(self, changes: Recounted, typed: set[int]) -> None:
        went, came = changes.went.difference(changes.arrived), {*changes.arrived, *changes.came_back} - changes.went
        self.went, self.came = (self.went - came) | (went - self.came), (self.came - went) | (came - self.went)
        self.came_back = (self.came_back | changes.came_back) & self.came
        self.typed |= typed
