"""Which paths git tracks, and so may have come from anyone. An answer is kept until git's index changes."""

import os
from pathlib import Path

from gsd_journal.adapters.disk.fingerprints import checksum, fingerprint
from gsd_journal.adapters.git import saved_answers

_BLANK_INDEX = 100
"""Bytes. An index with an entry has more."""
_ANSWERS: dict[tuple[Path, tuple[str, ...]], tuple[str, dict[str, bool]]] = {}


def tracked(top: Path, git_dir: Path, paths: tuple[str, ...]) -> dict[str, bool] | None:
    """The tracked paths at or below these, each with whether a sparse checkout has it. Nothing without git.

    Paths begin at the top. Case is ignored, as some file systems ignore it.
    """
    index, known = fingerprint(f"{git_dir}/index"), _ANSWERS.get((top, paths))
    if known and known[0] == index:
        return known[1]
    note = git_dir / "gsd" / "tracked" / checksum(os.fsencode("\0".join(paths)))
    answer: dict[str, bool] | None = saved_answers.recall(note, [index, *paths])
    if answer is None:
        if (answer := _asked(top, git_dir, paths)) is None:
            return None
        saved_answers.save(note, [index, *paths], answer)
    _ANSWERS[top, paths] = index, answer
    return answer


def being_written(git_dir: Path, path: Path) -> bool:
    """Whether this is newer than git's lock on the index. In a checkout, git writes the files before it lists them."""
    try:
        return path.lstat().st_mtime_ns >= (git_dir / "index.lock").stat().st_mtime_ns
    except OSError:
        return False


def _asked(top: Path, git_dir: Path, paths: tuple[str, ...]) -> dict[str, bool] | None:
    from gsd_journal.adapters.git.queries import GitRefuses, ask, run

    # A clone whose checkout failed has some of HEAD's files, and none in its index.
    blank = not (git_dir / "index").exists() or (git_dir / "index").stat().st_size < _BLANK_INDEX
    head = ("--with-tree=HEAD",) if blank and ask(top, "rev-parse", "--quiet", "--verify", "HEAD") else ()
    done = run(top, "ls-files", "-z", "-t", *head, "--", *(f":(icase,literal){path}" for path in paths))
    if done is None:
        return None
    if done.returncode:
        raise GitRefuses(top, os.fsdecode(done.stderr))
    return {entry[2:]: entry[0] != "S" for entry in os.fsdecode(done.stdout).split("\0")[:-1]}
