from itertools import product
from random import Random

import pytest

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.records.hindsight import Hindsight, Tick


def event(tick):
    return Envelope("", 1, "", {}, "", "", "", tick.stream, tick.first, tick.clock, "")


def had_seen(ticks, author, other):
    return Hindsight(lambda: sorted(ticks)).had_seen(event(author), event(other))


def test_a_leap_proves_what_every_possible_cause_had_seen():
    change, relay, work = Tick(1, "a", 1, 1), Tick(2, "b", 1, 1), Tick(3, "c", 1, 1)
    assert had_seen([change, relay, work], work, change) is True
    assert had_seen([change, relay, work, Tick(1, "d", 1, 1), Tick(2, "d", 2, 2)], work, change) is None


def test_a_streams_own_events_that_have_not_come_explain_a_leap():
    change, before = [Tick(1, "a", 1, 1), Tick(2, "a", 2, 2)], Tick(1, "b", 1, 1)
    whole, gapped = Tick(3, "b", 2, 2), Tick(3, "b", 3, 3)
    assert had_seen([*change, before, whole], whole, change[1]) is True
    assert had_seen([*change, before, gapped], gapped, change[1]) is None


def test_there_is_no_doubt_where_each_write_follows_all_the_others():
    turns = "aabacbbca"
    ticks = [Tick(at + 1, name, *[turns[: at + 1].count(name)] * 2) for at, name in enumerate(turns)]
    assert all(had_seen(ticks, one, other) is (other <= one) for one, other in product(ticks, ticks))


@pytest.mark.parametrize("seed", range(20))
def test_whatever_it_claims_of_clones_that_write_and_pull_at_random_is_so(seed):
    random, held, knew = Random(seed), {name: set() for name in "abc"}, {}
    for _ in range(120):
        name = random.choice("aaabbc")
        if random.random() < 0.3:
            held[name] |= held[random.choice("abc")]
            continue
        version = 1 + sum(tick.stream == name for tick in held[name])
        tick = Tick(1 + max((each.clock for each in held[name]), default=0), name, version, version)
        held[name].add(tick)
        knew[tick] = set(held[name])
    hindsight = Hindsight(lambda: sorted(knew))
    answers = {(one, other): hindsight.had_seen(event(one), event(other)) for one, other in product(knew, knew)}
    assert all(answer in (None, other in knew[one]) for (one, other), answer in answers.items())
    assert any(answer for (one, other), answer in answers.items() if one.stream != other.stream)
