"""The travelling copy read without a database. It is skimmed once, and a file is decoded only as far as is asked."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.codec import SealedEvent, Unreadable, verify

_START = re.compile(rb'\{"type":"([a-z]+)\.([a-z_]+)","schema":\d+,"item":"([a-z0-9]+)","data":')
_PARENT = re.compile(rb'"parent":"([a-z0-9]+)"')
_PLACING = frozenset((b"added", b"relocated", b"saved", b"initialised", b"imported", b"written", b"undone"))
"""The verbs that begin an item that documents tell of, or give it another parent."""


class Archive:
    """A line that is damaged is left out."""

    def __init__(self, names: Iterable[str], read: Callable[[str], bytes], places: Collection[tuple[str, int]]) -> None:
        self._names, self._read = list(names), read
        self._holders: dict[bytes, list[str]] = defaultdict(list)
        self._decoded: dict[str, list[SealedEvent]] = defaultdict(list)
        """By item, those that were added, and those that another program has laid out so that no pattern finds them."""
        self._kinds: dict[str, list[str]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        self._by_item = cache(self._index)
        found, pattern = list[SealedEvent](), _at(places)
        for name in self._names:
            self._skim(name, data := read(name))
            found += _holding(pattern, data) if places else ()
        self.at_places = [each for each, _ in (*found, *self._added()) if (each.stream, each.version) in places]
        """Every copy of the events with those streams and versions."""

    def add(self, events: Iterable[SealedEvent]) -> None:
        for record, line in events:
            self._decoded[record.item].append((record, line))
            if record.type.partition(".")[2].encode() in _PLACING:
                self._place(record.item, record.kind, str(record.data.get("parent", "")))

    def everything(self) -> Iterator[SealedEvent]:
        for name in self._names:
            yield from _sound(_lines(self._read(name)))
        yield from self._added()

    def of_item(self, uid: str) -> list[SealedEvent]:
        lines = (line for name in self._holders.get(uid.encode(), ()) for line in self._by_item(name)[uid.encode()])
        return [*_sound(lines), *self._decoded.get(uid, ())]

    def of_kind(self, kind: str) -> list[str]:
        """The uids of those that have ever had no parent."""
        return self._kinds.get(kind, [])

    def children(self, uid: str) -> list[str]:
        """Those that have ever stood right under it."""
        return self._children.get(uid, [])

    def of_commands(self, commands: Collection[str]) -> list[Envelope]:
        pattern = re.compile(f'"command":"(?:{"|".join(commands)})"'.encode())
        found = (each for name in (self._names if commands else ()) for each in _holding(pattern, self._read(name)))
        return [record for record, _ in (*found, *self._added()) if record.command in commands]

    def _skim(self, name: str, data: bytes) -> None:
        lines, uids = _lines(data), set()
        for line, start in zip(lines, map(_START.match, lines), strict=True):
            if start is None:
                self.add(_sound([line]))
                continue
            uids.add(start[3])
            if start[2] in _PLACING:
                parent = _PARENT.search(line, start.end())
                self._place(start[3].decode(), start[1].decode(), parent[1].decode() if parent else "")
        for uid in uids:
            self._holders[uid].append(name)

    def _index(self, name: str) -> dict[bytes, list[bytes]]:
        found = defaultdict(list)
        for start in filter(None, map(_START.match, _lines(self._read(name)))):
            found[start[3]].append(start.string)
        return found

    def _place(self, uid: str, kind: str, parent: str) -> None:
        (self._children[parent] if parent else self._kinds[kind]).append(uid)

    def _added(self) -> Iterator[SealedEvent]:
        return (each for events in self._decoded.values() for each in events)


def require_plain(record: Envelope, line: bytes) -> None:
    """A skim must not take a line for another event than it is, as it could if a key stood twice."""
    place = f'"command":"{record.command}","stream":"{record.stream}","version":{record.version},'.encode()
    start = _START.match(line)
    if start and not (b"%s.%s %s" % start.groups() == f"{record.type} {record.item}".encode() and place in line):
        raise Unreadable(f"it was altered: the line of its {record.type[:60]} can be read in two ways")


def _at(places: Iterable[tuple[str, int]]) -> re.Pattern[bytes]:
    versions = defaultdict(list)
    for stream, version in places:
        versions[stream].append(str(version))
    wanted = "|".join(f'{stream}","version":(?:{"|".join(each)}),' for stream, each in versions.items())
    return re.compile(f'"stream":"(?:{wanted})'.encode())


def _holding(pattern: re.Pattern[bytes], data: bytes) -> Iterator[SealedEvent]:
    end = 0
    while (match := pattern.search(data, end)) and (end := data.find(b"\n", match.end())) > 0:
        yield from _sound([data[data.rfind(b"\n", 0, match.start()) + 1 : end].removeprefix(b"\xef\xbb\xbf")])


def _lines(data: bytes) -> list[bytes]:
    """Without the one that counts them."""
    lines = data.removeprefix(b"\xef\xbb\xbf").split(b"\n")
    while lines and not lines.pop().strip():
        pass
    return lines


def _sound(lines: Iterable[bytes]) -> Iterator[SealedEvent]:
    for line in (line.rstrip(b"\r") for line in lines):
        with suppress(Unreadable):
            yield verify(line), line
