"""Making another tool's PREFERENCES.md readable, by turning what is wrong in it into comments."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gsd_journal.adapters.disk.files import ForeignLink
from gsd_journal.adapters.input.yaml_input import key_of
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.adapters.preferences.forms import PAIR, Block, form_of
from gsd_journal.adapters.preferences.keys import GROUPS
from gsd_journal.adapters.preferences.reader import read
from gsd_journal.adapters.preferences.unused_settings import Note
from gsd_journal.adapters.preferences.writer import EMPTY, keeping_line_ends
from gsd_journal.domain.core.errors import Refusal

_LARGEST = 16_000
"""The file is read again for each wrong setting in it, so a longer one is set aside whole."""


class Mended(NamedTuple):
    text: str = ""
    """Empty if the file can be read as it is."""
    notes: tuple[Note, ...] = ()
    maybe_private: bool = False
    """What could not be read may have asked for private plans."""


def mend(path: Path) -> Mended:
    text = ""
    try:
        read(path, text := preference_files.text_of(path))
        return Mended()
    except ForeignLink:
        raise
    except Refusal as refusal:
        if not 0 < len(text) <= _LARGEST:
            note = Note(path, 0, f"{_cause(refusal, path)} So the file is set aside, and none of it applies.")
            return Mended(EMPTY, (note,), not text or "commit_docs" in key_of(text))
    mender = _Mender(path)
    return Mended(keeping_line_ends(text, mender.run), tuple(mender.notes), mender.maybe_private)


class _Mender:
    """It builds the file up a setting at a time, since YAML names the line where it gave up and not the wrong one."""

    def __init__(self, path: Path) -> None:
        self.path, self.maybe_private = path, False
        self.notes: list[Note] = []

    def run(self, text: str) -> str:
        self.lines = text.split("\n")
        self.in_block, start, end = False, 0, len(self.lines)
        with suppress(Refusal):
            if isinstance(form := form_of(self.path, text), Block):
                self.in_block, start = True, form.first_line - 1
                end = start + form.text.count("\n")
        self.kept = [*self.lines[:start], *[""] * (end - start), *self.lines[end:]]
        self._take([*self._beginnings(start, end), end])
        return "\n".join(self.kept)

    def _take(self, cuts: list[int]) -> None:
        """Keep what can be read of the settings between these lines."""
        first, after = cuts[0], cuts[-1]
        if not (refusal := self._try(first, after)):
            return
        pair, half = PAIR.fullmatch(self.lines[first]), len(cuts) // 2
        if len(cuts) > 2:
            self._take(cuts[: half + 1])
            self._take(cuts[half:])
        elif pair and key_of(pair["key"]) in GROUPS and after > first + 1 and not self._try(first, first + 1):
            self._take([*self._beginnings(first + 1, after), after])
        else:
            self._comment_out(first, after, refusal)

    def _beginnings(self, start: int, end: int) -> Iterator[int]:
        """The lines that are not a part of the setting above them."""
        margin, bulleted = -1, False
        for number in range(start, end):
            bare = self.lines[number].lstrip()
            indent, bullet = len(self.lines[number]) - len(bare), bare.startswith(("- ", "* "))
            inner = indent > margin or bare[:1] in "]}" or (bullet and not bulleted)
            heading = bare.startswith("#")
            if margin < 0 or (not self.in_block if heading else not inner):
                yield number
                margin = indent if bare and not heading else -1
                bulleted = bullet or not bare.endswith(":")

    def _try(self, first: int, after: int) -> Refusal | None:
        try:
            read(self.path, "\n".join([*self.kept[:first], *self.lines[first:after], *self.kept[after:]]))
        except Refusal as refusal:
            return refusal
        self.kept[first:after] = self.lines[first:after]
        return None

    def _comment_out(self, first: int, after: int, refusal: Refusal) -> None:
        for number in (each for each in range(first, after) if self.lines[each].strip()):
            line = "".join(each if each.isprintable() else " " for each in self.lines[number])
            self.kept[number] = f"# {line}" if self.in_block else f"<!-- {line.replace('-->', '')} -->"
            self.maybe_private |= "commit_docs" in key_of(line)
        typed = self.lines[first].strip()[:80]
        self.notes.append(Note(self.path, first + 1, f"“{typed}” becomes a comment: {_cause(refusal, self.path)}"))


def _cause(refusal: Refusal, path: Path) -> str:
    """The remark gives the place itself."""
    return re.sub(rf"^{re.escape(str(path))}(, line \d+: )?", lambda found: "" if found[1] else "It", str(refusal))
