"""Loading every markdown document under a folder, and refusing those that cannot go in whole."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.importers.model import FoundRemark
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Invalid, TooLarge
from gsd_journal.domain.core.values import RUNTIME_FOLDERS
from gsd_journal.projections.markdown.headings import outline
from gsd_journal.projections.markdown.markup import normalise

LOGS = (*RUNTIME_FOLDERS, "activity", "audit", "backups")
"""The folders of `.gsd/` that hold no documents."""
_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")


class LoadedFolder(NamedTuple):
    texts: dict[str, str]
    """By path within the folder, with their own line ends and BOM."""
    others: list[str]
    """Files and folders that are not documents."""
    links: list[str]
    """Symlinks that were not followed."""

    def remarks(self, shown_as: str) -> list[FoundRemark]:
        return [FoundRemark(f"{shown_as}/{path}", 0, "This symlink is not followed.") for path in self.links]


def load(root: Path, passing_over: tuple[str, ...] = (), wanted: Callable[[str], object] = str) -> LoadedFolder:
    folder, top = LoadedFolder({}, [], []), files.real(root)
    waiting, size = [""], 0
    while waiting:
        above = waiting.pop()
        for entry in (Path(top, above, name) for name in sorted(files.names(f"{top}/{above}"))):
            path = above + entry.name
            if entry.is_symlink() and not (entry.is_file() and os.path.realpath(entry).startswith(f"{top}/")):
                folder.links.append(path)
            elif entry.is_dir():
                skipped = path.lower() in passing_over or entry.name.lower() == ".git"
                (folder.others if skipped else waiting).append(f"{path}/")
            elif entry.is_file() and _is_document(path) and wanted(path):
                folder.texts[path] = read(entry.resolve() if entry.is_symlink() else root / path)
                if (size := size + len(folder.texts[path])) > limits.JOURNAL_FILE:
                    raise TooLarge(
                        f"{root} holds more than {limits.spell(limits.JOURNAL_FILE)} of markdown, which is the limit "
                        "of one command. Move what is not planning out of it."
                    )
            else:
                folder.others.append(path)
    return LoadedFolder(dict(sorted(folder.texts.items())), sorted(folder.others), sorted(folder.links))


def _is_document(path: str) -> bool:
    return path.lower().endswith(".md") and not re.search("[\ud800-\udfff]", path)


def read(path: Path, limit: int = limits.DOCUMENT) -> str:
    text = files.read_text(path, limit, "utf-8")
    if "<<<<<<<" in text and ">>>>>>>" in text:
        document = outline(normalise(text))
        marked = [n for n, line in enumerate(document.lines) if _MARKER.match(line) and n not in document.literal]
        if marked:
            raise Invalid(
                f"{path}, line {marked[0] + 1}: this is a conflict marker, so nothing was written. "
                "Settle the conflict, and run the command again."
            )
    return text
