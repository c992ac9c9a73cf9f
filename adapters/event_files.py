"""The folder of the travelling copy, as `journal/travelling.py` needs it."""

import os

from gsd_journal.adapters import files
from gsd_journal.adapters.home import Home
from gsd_journal.domain import limits
from gsd_journal.journal.envelope import Unreadable


class EventFiles:
    def __init__(self, home: Home) -> None:
        self.home = home

    def names(self) -> set[str]:
        return {name for name in files.names(self.home.events) if name.endswith(".jsonl") and name.isprintable()}

    def read(self, name: str) -> bytes:
        path = self.home.events / name
        if path.is_symlink() or not files.is_file(path):
            raise Unreadable("it is not a regular file")
        if path.stat().st_size > limits.JOURNAL_FILE:
            raise Unreadable(f"it is larger than the limit of {limits.spell(limits.JOURNAL_FILE)}")
        return files.read(path) or b""

    def write(self, name: str, data: bytes) -> None:
        files.replace(self.home.events / name, data, self.home.runtime)

    def delete(self, name: str) -> None:
        files.delete(self.home.events / name)

    def stat(self, name: str) -> str:
        try:
            stat = os.lstat(self.home.events / name)
        except FileNotFoundError:
            return ""
        return f"{stat.st_size} {stat.st_mtime_ns}"
