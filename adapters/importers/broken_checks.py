"""Keeping as text a Verify that no shell can parse, such as `make test (all green)`. As a check it could never pass."""

import re
import shutil
from functools import cache
from pathlib import Path

from gsd_journal.adapters.agents.shell import syntax_error
from gsd_journal.adapters.importers.model import FoundProject

_KEYWORD = r"(?:if|then|elif|else|fi|for|while|until|do|done|case|esac|in|select|function|coproc|time)\b"
_WORD = r"""(?:[\w./:=@%+,*~-]|'[^'\0]*+'|"[^"$`\\\0]*+")++"""
_COMMAND = rf"(?!{_KEYWORD}){_WORD}(?: ++{_WORD})*+"
_PLAINLY_SOUND = re.compile(rf"{_COMMAND}(?: ++(?:&&|\|\|?) ++{_COMMAND})*+")
"""Most are this simple, and asking a shell about each would take longer than all the rest of a migration."""


def demote(project: FoundProject) -> None:
    broken = cache(_is_broken)
    for task in project.units():
        verify = task.fields.get("verify")
        if verify and broken(verify):
            task.details.setdefault("Verification", task.fields.pop("verify"))
            if not task.closed:
                project.remark_on(task, f"has a Verify that no shell can parse, so it stays as text: {verify[:200]}")


def _is_broken(verify: str) -> bool:
    if _PLAINLY_SOUND.fullmatch(verify) or not shutil.which("bash"):
        return False
    return "\0" in verify or bool(syntax_error(verify, Path("/")))
