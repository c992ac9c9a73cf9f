"""A record as stored and as it travels: one line of JSON that ends in the hash of everything before it."""

import json
import re
from collections.abc import Sequence

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Refusal

FORMAT = 2
"""The newest that can be read. What fits format 1 is still written in that."""
UPGRADE = "To read it, upgrade gsd-journal."
SealedEvent = tuple[Envelope, bytes]
"""An event with its line."""
_SEAL = len(',"hash":""}') + 64
_OWN_SEAL = len(',"masked":""') + 64
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False)
_DECODER = json.JSONDecoder()
_KEYS = Envelope._fields[:-1]
_TYPES = (str, int, str, dict, str, str, str, str, int, int, str, str)
_NAMES = r"(?:[a-z0-9]{1,32} ){3}\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"


class Unreadable(Refusal):
    """A stored event is not what was written."""

    code = "damaged"


class TooNew(Unreadable):
    """A stored event or database comes from a later release."""

    code = "too-new"


def seal(record: Envelope) -> SealedEvent:
    digest = _hash(body := _body(record))
    return record._replace(hash=digest), body[:-1] + f',"hash":"{digest}"}}'.encode()


def seal_masked(record: Envelope, ranges: Sequence[Sequence[int]]) -> SealedEvent:
    """For data that has masks over these ranges. The line keeps its first hash, and gains one of its own."""
    extra = _first_extra(record) | {"needs": ["masks"], "masks": [*map(list, ranges)]}
    start, end = _body(record._replace(extra=extra))[:-1], f',"hash":"{record.hash}"}}'.encode()
    digest = _hash(start + end)
    return record._replace(extra=extra | {"masked": digest}), start + f',"masked":"{digest}"'.encode() + end


def first_hash(record: Envelope) -> str:
    """The hash that a masked event had, if its data is as it then was."""
    return _hash(_body(record._replace(extra=_first_extra(record))))


def _first_extra(record: Envelope) -> dict[str, object]:
    return {name: value for name, value in (record.extra or {}).items() if name not in ("needs", "masks", "masked")}


def _body(record: Envelope) -> bytes:
    return _ENCODER.encode(dict(zip(_KEYS[:-1], record, strict=False)) | (record.extra or {})).encode()


def decode(line: bytes) -> Envelope:
    try:
        fields, end = _DECODER.raw_decode(text := line.strip(b" \t\r\n").decode())
        if end < len(text):
            raise ValueError
        return Envelope._make((*map(fields.pop, _KEYS), fields or None))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise Unreadable("it is not an event, or was cut short") from None


def verify(line: bytes) -> Envelope:
    """Decode a line that cannot be taken on trust."""
    record = decode(line)
    if record.extra and isinstance(record.extra, dict) and record.extra.get("needs") and not record.masked:
        raise TooNew(f"it needs {str(record.extra['needs'])[:60]}, which a newer gsd-journal has. {UPGRADE}")
    if not _is_sealed(record, line):
        raise Unreadable("it was altered: its hash does not match")
    if (
        tuple(map(type, record[:-1])) != _TYPES
        or not re.fullmatch(_NAMES, f"{record.item} {record.command} {record.stream} {record.time}")
        or not (0 < record.version < 10**12 and 0 < record.clock < 10**15 and record.schema > 0)
        or ((b"\\ud" in line or b"\\uD" in line) and not _is_unicode(record))
    ):
        raise Unreadable("its envelope is malformed")
    return record


def _is_sealed(record: Envelope, line: bytes) -> bool:
    if not (isinstance(record.extra, dict) and record.masked):
        return _hash(line[:-_SEAL] + b"}") == record.hash
    linked = re.fullmatch(r"[0-9a-f]{64}", str(record.hash))
    return bool(linked) and _hash(line[: -_SEAL - _OWN_SEAL] + line[-_SEAL:]) == record.masked


def _hash(body: bytes) -> str:
    import hashlib  # it loads OpenSSL, which a read can do without

    return hashlib.sha256(body).hexdigest()


def _is_unicode(record: Envelope) -> bool:
    try:
        seal(record)
    except ValueError:
        return False
    return True
