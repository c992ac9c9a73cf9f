"""The full-text index of everything that people and agents wrote."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from gsd_journal.domain.core.items import Document, Item, ItemKind, Notes
from gsd_journal.journal.views.indexes import Index, prose
from gsd_journal.journal.views.search_query import GAP, expression, indexable

_OPEN, _CLOSE = "\x01", "\x02"


class Match(NamedTuple):
    uid: str
    snippet: str
    highlights: list[tuple[int, int]]
    score: float


class TextIndex(Index):
    mark, tables = "index text", {"view_text", "view_texts"}
    schema = (
        """CREATE VIRTUAL TABLE IF NOT EXISTS view_text
            USING fts5 (label, title, body, tokenize = 'porter unicode61 remove_diacritics 2')""",
        "CREATE TABLE IF NOT EXISTS view_texts (id INTEGER PRIMARY KEY, uid TEXT UNIQUE)",
    )

    def put(self, item: Item) -> None:
        if not (item.prefix or isinstance(item, Document | Notes)):
            return
        names = [item.label, *item.old_ids()[:1]] if item.prefix else []
        self.database.execute("INSERT OR IGNORE INTO view_texts (uid) VALUES (?)", (item.uid,))
        self.database.execute(
            "REPLACE INTO view_text (rowid, label, title, body) SELECT id, ?, ?, ? FROM view_texts WHERE uid = ?",
            (indexable(" ".join(names)), indexable(item.title), indexable(prose(item)), item.uid),
        )

    def search(self, query: str, kinds: Sequence[ItemKind], limit: int) -> list[Match]:
        """The best matches. A word in a title counts for more than one in the text."""
        if not (match := expression(query)):
            return []
        ranking = """SELECT id, uid, bm25(view_text, 4, 4, 1) AS score FROM view_text
            CROSS JOIN view_texts ON id = view_text.rowid CROSS JOIN view_items USING (uid)
            WHERE view_text MATCH ?1 AND live AND (?2 = '[]' OR kind IN (SELECT value FROM json_each(?2)))
            ORDER BY score, first_order DESC LIMIT ?3"""
        best = self.database.execute(ranking, (match, json.dumps(list(kinds)), limit)).fetchall()
        return [Match(uid, *self._snippet(match, row), -score) for row, uid, score in best]

    def matching(self, query: str) -> set[str]:
        """The uids of all that match, whether live or not."""
        found = "SELECT uid FROM view_text CROSS JOIN view_texts ON id = view_text.rowid WHERE view_text MATCH ?"
        return set(self.database.column(found, (match,)) if (match := expression(query)) else ())

    def _snippet(self, match: str, row: int) -> tuple[str, list[tuple[int, int]]]:
        query = """SELECT snippet(view_text, 2, ?1, ?2, '…', 24), snippet(view_text, 1, ?1, ?2, '…', 24)
            FROM view_text WHERE view_text MATCH ?3 AND rowid = ?4"""
        body, title = self.database.execute(query, (_OPEN, _CLOSE, match, row)).fetchone()
        marked = " ".join((body if _OPEN in body or not title else title).replace(GAP, "").split())
        text, highlights = "", []
        for number, part in enumerate(re.split(f"[{_OPEN}{_CLOSE}]", marked)):
            if number % 2:
                highlights.append((len(text), len(text) + len(part)))
            text += part
        return text, highlights
