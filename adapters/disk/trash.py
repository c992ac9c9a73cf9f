"""Where the files of a removed worktree wait for seven days, if no commit holds them."""

import os
import time
from contextlib import suppress
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.own_files import OwnFiles

DAYS = 7


class Trash:
    """One removal's folder. It is made when the first file arrives."""

    def __init__(self, own: OwnFiles, name: str) -> None:
        self.own, self.folder = own, own.place("quarantine") / "trash" / name
        self._moved: list[tuple[Path, Path]] = []

    def move(self, path: Path, name: str) -> None:
        if os.path.lexists(path):
            files.move(path, place := self._place(name))
            self._moved.append((path, place))

    def copy(self, path: Path, name: str) -> None:
        if path.is_symlink() or files.is_file(path):
            files.copy(path, self._place(name))

    def put_back(self) -> None:
        """Undo the moves, since the worktree is staying after all."""
        for path, place in reversed(self._moved):
            files.delete_if_empty(path)
            if path.parent.is_dir() and not os.path.lexists(path):
                files.move(place, path)

    def close(self) -> None:
        """Keep this removal's files from `git clean`, and let those of old ones go."""
        self.own.keep(self.folder)
        oldest = time.time() - DAYS * 86400
        for other in (self.folder.parent / name for name in files.names(self.folder.parent)):
            with suppress(OSError):
                if other != self.folder and other.lstat().st_mtime < oldest:
                    self.own.delete(other)

    def _place(self, name: str) -> Path:
        place = self.folder / name
        files.make_folder(place.parent)
        files.touch(self.folder)
        while os.path.lexists(place):  # from a removal that was interrupted
            place = place.with_name(f"{place.name}~")
        return place
