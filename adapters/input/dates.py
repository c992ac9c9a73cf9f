"""Dates and times as people spell them. Without a zone they are local."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import NamedTuple

from gsd_journal.domain.core.errors import Invalid

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SECONDS = {"seconds": 1, "secs": 1, "minutes": 60, "mins": 60, "hours": 3600, "hrs": 3600, "days": 86400}
_SECONDS |= {"weeks": 7 * 86400, "months": 30 * 86400, "years": 365 * 86400}
# Written as one word, 123456d is more likely a commit's short id.
_AGO = re.compile(r"(?!\d{6}d$)(\d{1,6}|an? |last )[ .]?([a-z]+)(?:[ .]ago)?")
_CLOCK = re.compile(
    r"""(?:^|[ ]at[ ]|[ ]|(?<=\d)t) (?P<hour>\d\d?) (?=:|[ ]?[ap]m)
    (?: :(?P<minute>\d\d) (?: :(?P<second>\d\d) (?:\.(?P<fraction>\d+))? )? )? (?:[ ]?(?P<half>[ap])m)?""",
    re.VERBOSE,
)
_ZONE = re.compile(r"(?:^| )(?:z|utc|gmt|(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?)(?= |$)")
_DAY, _INSTANT = timedelta(days=1), timedelta(milliseconds=1)


class Span(NamedTuple):
    """All that a spelling covers, such as a whole day or a whole minute. `end` is the first moment after it."""

    start: datetime
    end: datetime


def span(text: str, now: datetime) -> Span | None:
    """What the text means, or nothing if it does not look like a date or time."""
    words = " ".join(text.lower().replace(",", " ").split())
    try:
        found = _relative(words, now) or _absolute(words, now.astimezone().date())
        return found and Span(found.start.astimezone(UTC), found.end.astimezone(UTC))
    except (ValueError, OverflowError) as error:
        raise Invalid(f"{text} is not a date or time: {error}. Write it like 2026-03-14 or 2026-03-14 09:30.") from None


def _relative(words: str, now: datetime) -> Span | None:
    if words != "now":
        match = _AGO.fullmatch(words)
        unit = match and next((seconds for name, seconds in _SECONDS.items() if name.startswith(match[2])), None)
        if not (match and unit):
            return None
        now -= timedelta(seconds=unit * (int(match[1]) if match[1].isdigit() else 1))
    return Span(now, now + _INSTANT)


def _absolute(words: str, today: date) -> Span | None:
    clock = _CLOCK.search(words)
    if clock is None:
        if month := re.fullmatch(r"(\d{4})[-/](\d\d)", words):
            first = datetime(int(month[1]), int(month[2]), 1)
            return Span(first, (first + 31 * _DAY).replace(day=1))
        day = _day(words, today)
        return Span(datetime.combine(day, time()), datetime.combine(day + _DAY, time())) if day else None
    rest, zone = words[clock.end() :], None
    if named := _ZONE.search(rest):
        offset = timedelta(hours=int(named[2] or 0), minutes=int(named[3] or 0))
        rest, zone = rest[: named.start()] + rest[named.end() :], timezone(-offset if named[1] == "-" else offset)
    day = _day(f"{words[: clock.start()]} {rest}".strip() or "today", today)
    if day is None:
        return None
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    milliseconds = int((clock["fraction"] or "").ljust(3, "0")[:3])
    start = datetime.combine(day, time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), milliseconds * 1000))
    length = _INSTANT if clock["fraction"] else timedelta(seconds=1 if clock["second"] else 60)
    return Span(start.replace(tzinfo=zone), (start + length).replace(tzinfo=zone))


def _day(words: str, today: date) -> date | None:
    if words in ("today", "yesterday"):
        return today - _DAY * (words == "yesterday")
    if weekday := _number_among(_WEEKDAYS, words.removeprefix("last ")):
        back = (today.isoweekday() - weekday) % 7
        return today - _DAY * (back or 7 * words.startswith("last "))
    if match := re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", words):
        return date(*map(int, match.groups()))
    if match := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", words):
        one, other, year = map(int, match.groups())
        if one != other and 0 < one <= 12 and 0 < other <= 12:
            readings = f"{date(year, one, other)} or {date(year, other, one)}"
            raise Invalid(f"{words} could be {readings}. Write the one that you mean.")
        return date(year, min(one, other), max(one, other))
    return _day_with_month_name(words, today)


def _day_with_month_name(words: str, today: date) -> date | None:
    parts = re.split(r"[-/. ]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", words))
    parts = [part for part in parts if part != "of" and not _number_among(_WEEKDAYS, part)]
    months = [month for part in parts if (month := _number_among(_MONTHS, part))]
    numbers = sorted((part for part in parts if part.isdecimal()), key=len)
    lengths = [len(number) for number in numbers]
    if len(months) != 1 or len(parts) != len(numbers) + 1 or lengths not in ([1], [2], [1, 4], [2, 4]):
        return None
    month, day = months[0], int(numbers[0])
    return date(int(numbers[1]) if numbers[1:] else today.year - ((month, day) > (today.month, today.day)), month, day)


def _number_among(names: str, word: str) -> int:
    return next((number for number, name in enumerate(names.split(), 1) if len(word) > 2 and name.startswith(word)), 0)


def local(stamp: str) -> str:
    """An event's time for a person to read, in a spelling that `span` takes back."""
    try:
        return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M:%S}"
    except (ValueError, OverflowError):  # another clone wrote it
        return stamp
