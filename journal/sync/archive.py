"""The travelling copy read without a database. Its lines are only skimmed, and decoded when they are asked for."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.codec import SealedEvent, Unreadable, verify

_START = re.compile(rb'\{"type":"([a-z]+)\.([a-z_]+)","schema":\d+,"item":"([a-z0-9]+)","data":')
_PARENT = re.compile(rb'"parent":"([a-z0-9]+)"')
_PLACING = (b"added", b"relocated", b"saved")


class Archive:
    """A line that is damaged is left out."""

    def __init__(self, files: Iterable[bytes]) -> None:
        self._files: list[bytes] = []
        self._unusual: list[SealedEvent] = []
        """Those that another program has laid out otherwise, so that no pattern finds them."""
        self._lines: dict[bytes, list[bytes]] = defaultdict(list)
        self._kinds: dict[str, list[str]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        for data in files:
            self._skim(data.removeprefix(b"\xef\xbb\xbf"))

    def add(self, events: Iterable[SealedEvent]) -> None:
        self._skim(b"".join(line + b"\n" for _, line in events) + b"{}")

    def everything(self) -> Iterator[SealedEvent]:
        return _decoded(line for lines in self._lines.values() for line in lines)

    def of_item(self, uid: str) -> list[SealedEvent]:
        return list(_decoded(self._lines.get(uid.encode(), ())))

    def of_kind(self, kind: str) -> list[str]:
        """The uids of those that were begun with no parent."""
        return self._kinds.get(kind, [])

    def children(self, uid: str) -> list[str]:
        """Those that have ever stood right under it."""
        return self._children.get(uid, [])

    def of_commands(self, commands: Collection[str]) -> list[SealedEvent]:
        found = self._holding(f'"command":"(?:{"|".join(commands)})"') if commands else ()
        return [(record, line) for record, line in found if record.command in commands]

    def at(self, places: Collection[tuple[str, int]]) -> list[SealedEvent]:
        """Every copy of the events with these streams and versions."""
        versions = defaultdict(list)
        for stream, version in places:
            versions[stream].append(str(version))
        wanted = "|".join(f'{stream}","version":(?:{"|".join(each)}),' for stream, each in versions.items())
        found = self._holding(f'"stream":"(?:{wanted})') if places else ()
        return [(record, line) for record, line in found if (record.stream, record.version) in places]

    def _holding(self, pattern: str) -> Iterator[SealedEvent]:
        search = re.compile(pattern.encode()).search
        yield from self._unusual
        for data in self._files:
            end = 0
            while match := search(data, end):
                end = data.find(b"\n", match.end()) % (len(data) + 1)
                yield from _decoded([data[data.rfind(b"\n", 0, match.start()) + 1 : end]])

    def _skim(self, data: bytes) -> None:
        self._files.append(data)
        lines, start = self._lines, _START.match
        for line in data.rstrip().split(b"\n")[:-1]:
            if not (match := start(line)):
                self._add_unusual(line)
                continue
            kind, verb, uid = match.groups()
            if verb in _PLACING or uid not in lines:
                parent = _PARENT.search(line, match.end())
                self._place(uid.decode(), kind.decode(), parent[1].decode() if parent else "")
            lines[uid].append(line)

    def _add_unusual(self, line: bytes) -> None:
        with suppress(Unreadable):
            record = verify(line := line.rstrip(b"\r"))
            self._unusual.append((record, line))
            self._place(record.item, record.kind, str(record.data.get("parent", "")))
            self._lines[record.item.encode()].append(line)

    def _place(self, uid: str, kind: str, parent: str) -> None:
        (self._children[parent] if parent else self._kinds[kind]).append(uid)


def require_plain(record: Envelope, line: bytes) -> None:
    """A skim must not take a line for another event than it is, as it could if a key stood twice."""
    place = f'"command":"{record.command}","stream":"{record.stream}","version":{record.version},'.encode()
    start = _START.match(line)
    if start and not (start.expand(rb"\1.\2 \3").decode() == f"{record.type} {record.item}" and place in line):
        raise Unreadable(f"it was altered: the line of its {record.type[:60]} can be read in two ways")


def _decoded(lines: Iterable[bytes]) -> Iterator[SealedEvent]:
    for line in (line.rstrip(b"\r") for line in lines):
        with suppress(Unreadable):
            yield verify(line), line
