"""What a page's address says: its filters and its moment. Every link is made here, since each needs the token."""

from typing import Annotated
from urllib.parse import quote, urlencode

from pydantic import BaseModel, ConfigDict, Field

_FILTERS = ("q", "within", "assignee", "label", "priority")


class Address(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, str_max_length=1000)

    path: str
    token: str
    q: str = ""
    within: str = ""
    assignee: str = ""
    label: str = ""
    priority: str = ""
    kind: str = ""
    at: str = ""
    since: str = ""
    branch: str = ""
    page: Annotated[int, Field(ge=1, le=100_000)] = 1

    @property
    def filtered(self) -> bool:
        return any(getattr(self, name) for name in _FILTERS)

    @property
    def present(self) -> bool:
        return not (self.at or self.branch)

    def to(self, path: str, **query: object) -> str:
        """Another page, as of now."""
        given = {name: value for name, value in query.items() if value not in ("", None)}
        return f"{quote(path, errors='replace')}?{urlencode(given | {'token': self.token}, errors='replace')}"

    def item(self, id: str) -> str:
        """An item's page, at this moment."""
        return self.to(f"/show/{id}", at=self.at, branch=self.branch)

    def but(self, path: str = "", **changes: object) -> str:
        """This address with some changes, on its first page unless they name another."""
        kept = {name: value for name, value in vars(self).items() if name not in ("path", "token", "page")}
        return self.to(path or self.path, **kept | changes)

    def unfiltered(self) -> str:
        return self.but("", **dict.fromkeys(_FILTERS))
