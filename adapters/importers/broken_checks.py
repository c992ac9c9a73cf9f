"""Keeping as text a Verify that no shell can parse, such as `make test (all green)`. As a check it could never pass."""

import re
from functools import cache, partial
from pathlib import Path

from gsd_journal.adapters.agents.shell import syntax_error
from gsd_journal.adapters.importers.model import FoundProject

_KEYWORD = r"(?:if|then|elif|else|fi|for|while|until|do|done|case|esac|in|select|function|coproc|time)\b"
_WORD = r"""(?:[\w./:=@%+,*~-]|'[^'\0]*+'|"[^"$`\\\0]*+")++"""
_COMMAND = rf"(?!{_KEYWORD}){_WORD}(?: ++{_WORD})*+"
_PLAINLY_SOUND = re.compile(rf"{_COMMAND}(?: ++(?:&&|\|\|?) ++{_COMMAND})*+")
"""Most are this simple, so that no shell need be started for them."""


def demote(project: FoundProject) -> None:
    error = cache(partial(syntax_error, folder=Path("/")))
    for task in project.units():
        verify = task.fields.get("verify")
        if verify and not _PLAINLY_SOUND.fullmatch(verify) and error(verify):
            task.details.setdefault("Verification", task.fields.pop("verify"))
            if not task.closed:
                project.remark_on(task, f"has a Verify that no shell can parse, so it stays as text: {verify[:200]}")
