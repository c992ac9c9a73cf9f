"""All that git still keeps of a folder, and of the commits' messages: on any ref, in a reflog, or in the index."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gsd_journal.adapters.git.queries import ask, prefix

_EVERYWHERE = ("log", "--all", "--reflog", "--no-show-signature", "-z")
_FEW = 500


class Version(NamedTuple):
    commit: str
    """One that gave the file this content. It is empty for what is only staged."""
    path: str
    blob: str


def versions(folder: Path, below: str, *, holding: Sequence[str] = (), beyond: Iterable[str] = ()) -> Iterator[Version]:
    """Newest first. Those that hold none of the words in `holding` may be left out, as is the history of `beyond`."""
    options = ("--format=%H", "--raw", "--no-abbrev", "--no-renames", "--root", "-m", "--full-history")
    narrowed = ("--no-textconv", "--text", f"-G{'|'.join(holding)}") if 0 < len(holding) <= _FEW else ()
    listing = ask(
        folder, "--literal-pathspecs", *_EVERYWHERE, *options, *narrowed, "--not", *beyond, "--", prefix(folder) + below
    )
    commit, fields = "", iter((listing or "").split("\0"))
    for field in map(str.strip, fields):
        if not field.startswith(":"):
            commit = field
        elif (version := Version(commit, next(fields), field.split()[3])).blob.strip("0"):
            yield version


def staged(folder: Path, below: str) -> Iterator[Version]:
    listing = ask(folder, "--literal-pathspecs", "ls-files", "-z", "--stage", "--", prefix(folder) + below)
    for facts, _, path in (entry.partition("\t") for entry in (listing or "").split("\0")[:-1]):
        yield Version("", path, facts.split()[1])


def messages(folder: Path) -> Iterator[tuple[str, bytes]]:
    for entry in (ask(folder, *_EVERYWHERE, "--encoding=UTF-8", "--format=%H %B") or "").split("\0")[:-1]:
        commit, _, message = entry.partition(" ")
        yield commit, os.fsencode(message)
