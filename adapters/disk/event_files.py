"""The folder of the travelling copy, as `journal/sync/travelling_copy.py` needs it."""

import os

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.domain.core import limits
from gsd_journal.journal.store.codec import Unreadable


class EventFiles:
    def __init__(self, dirs: ProjectDirs) -> None:
        self.dirs = dirs

    def names(self) -> set[str]:
        return {name for name in files.names(self.dirs.events) if name.endswith(".jsonl") and name.isprintable()}

    def read(self, name: str) -> bytes:
        path = self.dirs.events / name
        if path.is_symlink() or not files.is_file(path):
            raise Unreadable("it is not a regular file")
        if path.stat().st_size > limits.JOURNAL_FILE:
            raise Unreadable(f"it is larger than the limit of {limits.spell(limits.JOURNAL_FILE)}")
        return files.read(path) or b""

    def write(self, name: str, data: bytes) -> None:
        files.replace(self.dirs.events / name, data, self.dirs.runtime)

    def delete(self, name: str) -> None:
        files.delete(self.dirs.events / name)

    def stat(self, name: str) -> str:
        try:
            stat = os.lstat(f"{self.dirs.events}/{name}")
        except FileNotFoundError:
            return ""
        return f"{stat.st_size} {stat.st_mtime_ns}"
