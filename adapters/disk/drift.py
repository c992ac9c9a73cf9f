"""Finding the documents that git has changed, without a look at each.

Git replaces a file and never writes into one, so whatever it changes shows in the `stat` of the folder.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.fingerprints import fingerprint
from gsd_journal.journal.store.database import Database
from gsd_journal.journal.store.written_files import WrittenFiles

_KEY = "folders"
_OF_MILESTONES = ("milestones", "phases")
SETTLING_SECONDS = 2
"""The coarsest tick of a file system's clock. A folder that changed more recently could change again unseen."""


class Drift:
    """One look at `.gsd/`. A `thorough` one passes over no folder, and so also finds what was edited in place."""

    def __init__(self, gsd: str, database: Database, *, thorough: bool) -> None:
        self._gsd, self._database, self._written = gsd, database, WrittenFiles(database)
        seen: dict[str, str] = {} if thorough else json.loads(database.get_meta(_KEY) or "{}")
        touched = _with_those_above(folder for folder, stat in seen.items() if stat != self._stat(folder))
        self._untouched = {folder: stat for folder, stat in seen.items() if folder not in touched}
        self._seen: dict[str, str] = {}
        """The other folders. One that is to be looked at again has no `stat`."""
        suspects = self._written.outside(self._untouched)
        tops = {*_OF_MILESTONES, *(file.path.partition("/")[0] for file in suspects if "/" in file.path)}
        self._present = list(self._walk(sorted(tops)))
        self.files = {
            file.path: (file.owner or "", file.role)
            for file in suspects
            if file.role is not None and file.stat != self._stat(file.path)
        }
        """By path, the slot of each file that something else has touched since it was written."""
        self._seen |= dict.fromkeys(self._seen.keys() & {path.rpartition("/")[0] for path in self.files}, "")

    def unknown(self) -> list[str]:
        """The documents among the milestones that no slot here has written."""
        known = {file.path for file in self._written.outside(self._untouched)}
        others = (path for path in self._present if path not in known and path.partition("/")[0] in _OF_MILESTONES)
        return [path for path in others if path.endswith(".md") and files.is_file(f"{self._gsd}/{path}")]

    def remember(self) -> None:
        """Let the next look pass over the folders in which this one found nothing, if they stay as they are."""
        self._database.set_meta(_KEY, json.dumps(self._untouched | self._seen))

    def _walk(self, folders: list[str]) -> Iterator[str]:
        while folders:
            if (folder := folders.pop()) in self._untouched:
                continue
            stat, self._seen[folder] = self._stat(folder), ""
            with suppress(OSError):
                settled = os.stat(f"{self._gsd}/{folder}").st_mtime < time.time() - SETTLING_SECONDS
                entries = files.entries(f"{self._gsd}/{folder}")
                if settled and folder.isprintable() and not any(entry.is_symlink() for entry in entries):
                    self._seen[folder] = stat
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}/{entry.name}")
                    else:
                        yield f"{folder}/{entry.name}"

    def _stat(self, path: str) -> str:
        return fingerprint(f"{self._gsd}/{path}")


def _with_those_above(folders: Iterable[str]) -> set[str]:
    found = set()
    for folder in folders:
        while folder and folder not in found:
            found.add(folder)
            folder = folder.rpartition("/")[0]
    return found
