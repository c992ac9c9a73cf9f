"""Telling the files that are plainly secrets, which an automatic commit must not pick up, nor a context describe."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_journal.adapters.disk import files

if TYPE_CHECKING:  # a read does without the modules that run git
    from gsd_journal.adapters.git.status import FileChange

_NAMES = re.compile(
    r"""\.env([._-].*)? | .*\.env | id_(rsa|dsa|ecdsa|ed25519)(_sk)? | .*\.(key|p8|p12|pfx|ppk|jks|keystore)
    | \.(netrc|pgpass|pypirc|git-credentials) | credentials(\.json)?""",
    re.VERBOSE,
)
_SPECIMEN = re.compile(r"(^|[._-])(example|sample|template|dist|defaults|schema)([._-]|$)")
_PRIVATE_KEY = re.compile(rb'(\A\s*|"private_key":\s*")-----BEGIN [A-Z0-9 ]*PRIVATE KEY')
_TOKEN = re.compile(rb"_(authToken|password|auth)\s*=\s*[^$\s]")


def is_secret(top: Path, change: "FileChange") -> bool:
    """A file that is tracked or staged is there by someone's choice, and never counts."""
    return change.untracked and looks_secret(top / change.path)


def looks_secret(path: Path) -> bool:
    name = path.name.lower()
    if _NAMES.fullmatch(name) and not _SPECIMEN.search(name):
        return True
    if path.is_symlink() or not files.is_file(path):
        return False
    start = (files.read(path, 1 << 14) or b"").removeprefix(b"\xef\xbb\xbf")
    if name.endswith(".pem"):
        return b"PRIVATE KEY" in start or b"-----BEGIN" not in start
    return bool((_TOKEN if name == ".npmrc" else _PRIVATE_KEY).search(start))
