"""`search`, and reading through an index that may be behind."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypedDict, TypeVar

from gsd_journal.domain.core.errors import Invalid, Run, TooLarge, one_of
from gsd_journal.domain.core.items import KNOWLEDGE, UNITS, ItemKind
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.journal.views.indexes import Index
from gsd_journal.journal.views.search import TextIndex
from gsd_journal.projections.log_lines import id_of, title_of

AnyIndex = TypeVar("AnyIndex", bound=Index)
SEARCHED: tuple[ItemKind, ...] = (*UNITS, "decision", "requirement", *KNOWLEDGE, "notes", "document")
LONGEST_QUERY = 1000


class SearchHit(TypedDict):
    id: str
    """The unit or id. A document has that of its unit, or else its role, such as PROJECT, or its path."""
    kind: ItemKind
    title: str
    snippet: str
    highlights: list[list[int]]
    """Where each matching stretch of the snippet starts and ends."""
    score: float


@contextmanager
def indexed(workspace: Workspace, kind: type[AnyIndex]) -> Iterator[AnyIndex]:
    """`Workspace.reading`, with an index brought up to date. Only one that is behind takes the write lock."""
    with workspace.reading() as views:
        if (index := kind(views, workspace.journal.log)).current():
            yield index
            return
    with workspace.locked():
        index = kind(workspace.journal.views, workspace.journal.log)
        index.update()
        with workspace.reading():
            yield index


def require_searchable(query: str) -> None:
    if not query.strip():
        raise Invalid("There is nothing to search for. Give some words, as in: ", Run("gsd search invoice tax"))
    if len(query) > LONGEST_QUERY:
        raise TooLarge(f"The query is longer than the limit of {LONGEST_QUERY:,} characters. Give only its key words.")


def search(workspace: Workspace, query: str, kinds: Sequence[str], limit: int) -> list[SearchHit]:
    require_searchable(query)
    searched = [one_of(kind, SEARCHED, "kind that is searched") for kind in kinds]
    with indexed(workspace, TextIndex) as index:
        return [
            SearchHit(
                id=id_of(index.views, item),
                kind=item.kind,
                title=title_of(item),
                snippet=match.snippet,
                highlights=[[start, end] for start, end in match.highlights],
                score=match.score,
            )
            for match in index.search(query, searched, limit)
            if (item := index.views.get(match.uid))
        ]
