"""What a journal server's URL says, and how much of it may be saved or shown."""

import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from gsd_journal.domain.core.errors import Invalid

_SECRET = re.compile(r"password|secret|^scram_\w+_key")
_OPTION = re.compile(r"(?:-c\s*)?(?:\\.|\S)+", re.DOTALL)
_SEARCH_PATH = re.compile(r"(?:-c\s*|--)(?i:search[_-]path)=(.*)", re.DOTALL)


@dataclass(frozen=True)
class Address:
    parameters: dict[str, Any] = field(repr=False)
    """For libpq."""
    search_path: str | None
    """Kept out of the start-up options, which a pooler rejects or, worse, ignores."""

    @property
    def name(self) -> str:
        given = self.parameters
        return f"{given.get('host', 'localhost')}:{given.get('port', 5432)}/{given.get('dbname', '')}"


def address(url: str) -> Address:
    parameters = _parameters(url)
    search_path, others = None, []
    for option in _OPTION.findall(parameters.get("options", os.environ.get("PGOPTIONS", ""))):
        if found := _SEARCH_PATH.fullmatch(option):
            search_path = re.sub(r"\\(.)", r"\1", found[1])
        else:
            others.append(option)
    if search_path is not None:
        parameters["options"] = " ".join(others)
    return Address(parameters, search_path)


def without_passwords(url: str) -> str:
    """The URL as it may be saved. A parameter's name can be percent-encoded, and a client key has a password too."""
    place, _, query = re.sub(r"^(\w+://[^:/@]*):[^@/]*@", r"\1@", url).partition("?")
    kept = [each for each in query.split("&") if each and not _SECRET.search(unquote(each.partition("=")[0]))]
    return f"{place}?{'&'.join(kept)}" if kept else place


def _for_libpq(url: str) -> str:
    """People write `options=-csearch_path=billing`, whose second `=` libpq only takes percent-encoded."""
    return re.sub(r"(?<=[?&]options=)[^&]*", lambda found: found[0].replace("=", "%3D"), url)


def _parameters(url: str) -> dict[str, Any]:
    try:
        parameters = conninfo_to_dict(_for_libpq(url)) if url.startswith(("postgresql://", "postgres://")) else None
    except (psycopg.Error, ValueError):  # its message would quote the URL
        parameters = None
    # A password with a bare @ or /, or with no host after it, spills into the other parts, which messages do show.
    if (
        parameters is None
        or any("@" in str(parameters.get(part, "")) for part in ("host", "dbname"))
        or str(parameters.get("port", "")).strip("0123456789,")
    ):
        raise Invalid(
            "The journal's URL is not of the form postgresql://user@host:port/database. "
            "Percent-encode a password's punctuation, or give the password in PGPASSWORD."
        )
    return parameters
