import time
from datetime import UTC, datetime, timedelta

import pytest

from gsd_journal.adapters.input.dates import local, span
from gsd_journal.engine import Refusal

NOW = datetime(2026, 3, 18, 12, 0, tzinfo=UTC)  # a Wednesday
DAY, MINUTE, SECOND, INSTANT = (timedelta(seconds=length) for length in (86400, 60, 1, 0.001))


@pytest.fixture(autouse=True)
def two_hours_east():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EAST-2")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("spellings", "start", "length"),
    [
        ("2026-03-14|2026/3/14|2026.03.14|14.3.2026|3/14/2026|14/03/2026|2026年3月14日", "03-13T22:00", DAY),
        ("14 Mar 2026|March 14th, 2026|14-MAR-2026|mar 14|Sat 14 March|Saturday|last sat", "03-13T22:00", DAY),
        ("today|Wednesday", "03-17T22:00", DAY),
        ("2026-02", "01-31T22:00", 28 * DAY),
        ("2026-03-17 14:30|yesterday 2:30 PM|17 March at 14:30|2026-03-17T12:30Z", "03-17T12:30", MINUTE),
        ("12am|0:00", "03-17T22:00", MINUTE),
        ("2026-03-14T09:30:05-05:00|Sat Mar 14 14:30:05 UTC 2026", "03-14T14:30:05", SECOND),
        ("Sat Mar 14 15:30:05 2026 +0100|Sat, 14 Mar 2026 14:30:05 GMT", "03-14T14:30:05", SECOND),
        ("2026-03-14T14:30:05.120Z|2026-03-14 14:30:05.120999+00:00", "03-14T14:30:05.120", INSTANT),
        ("2 hours ago|2h|120 min ago|2.hours.ago", "03-18T10:00", INSTANT),
        ("a week ago|last week|7d", "03-11T12:00", INSTANT),
    ],
)
def test_every_spelling_of_a_moment_means_the_same(spellings, start, length):
    begins = datetime.fromisoformat(f"2026-{start}Z")
    for spelling in spellings.split("|"):
        assert span(spelling, NOW) == (begins, begins + length), spelling


def test_a_date_without_a_year_is_in_the_past():
    assert span("24 December", NOW).start.year == 2025


@pytest.mark.parametrize(
    "text", ["123456d", "HEAD~2", "main", "v1.0", "feature/may", "3f9a61c", "12abc", "HEAD@{12:30}", ""]
)
def test_a_revision_is_not_taken_for_a_date(text):
    assert span(text, NOW) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("03/04/2026", "could be 2026-03-04 or 2026-04-03"),
        ("2026-02-30", "day is out of range|must be in range"),
        ("25:00", "hour must be"),
        ("999999 years ago", "is not a date"),
    ],
)
def test_an_ambiguous_or_impossible_date_is_explained(text, words):
    with pytest.raises(Refusal, match=words):
        span(text, NOW)


def test_a_time_is_shown_as_it_can_be_typed():
    shown = local("2026-03-14T23:30:05.120Z")
    assert shown == "2026-03-15 01:30:05"
    assert span(shown, NOW).start == datetime(2026, 3, 14, 23, 30, 5, tzinfo=UTC)
