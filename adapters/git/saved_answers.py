"""Answers of git's that every command needs, kept in its directory so that most commands start no process."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from gsd_journal.adapters.disk import drafts
from gsd_journal.adapters.disk.fingerprints import checksum
from gsd_journal.adapters.git.layout import common_dir


def recall(note: Path, question: list[str]) -> Any:
    """The saved answer, or nothing. The question holds all that the answer depends on."""
    with suppress(OSError, ValueError), open(note, "rb") as file:
        asked, answer = json.load(file)
        if asked == question and os.fstat(file.fileno()).st_uid == os.geteuid():  # git trusts no other owner either
            return answer
    return None


def save(note: Path, question: list[str], answer: object) -> None:
    with suppress(OSError):  # the git directory may be read-only, as in an agent's sandbox
        note.parent.mkdir(parents=True, exist_ok=True)
        with drafts.replacing(note) as draft:
            Path(draft).write_text(json.dumps([question, answer]), encoding="ascii")


def user_name(top: Path, git_dir: Path | None) -> str:
    """Git's `user.name`. It is asked again when a file or a variable that could set it has changed."""
    variables = sorted(each for each in os.environ.items() if each[0].startswith(("GIT_CONFIG", "XDG_CONFIG", "HOME")))
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    paths = [os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig"), f"{folder}/git/config"]
    paths += [f"{common_dir(git_dir)}/config", f"{git_dir}/config.worktree"] if git_dir else []
    texts = [file.read_bytes() for path in paths if os.access(file := top / path, os.R_OK) and file.is_file()]
    question = [checksum(ascii([variables, texts]).encode())]
    if git_dir and (name := recall(git_dir / "gsd" / "user-name", question)):
        return str(name)
    from gsd_journal.adapters.git.queries import configured_name

    name, only_in_usual_files = configured_name(top)
    if git_dir and only_in_usual_files:
        save(git_dir / "gsd" / "user-name", question, name)
    return name
