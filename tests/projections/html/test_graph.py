import re
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_journal.projections.html.graph import NARROW, WIDE, draw
from sweeps import examples


@st.composite
def graphs(draw):
    names = draw(st.permutations([f"S{number}" for number in range(draw(st.integers(1, 24)))]))
    needs = {
        name: draw(st.lists(st.sampled_from(names[:index]), max_size=3, unique=True)) if index else []
        for index, name in enumerate(names)
    }
    return dict(sorted(needs.items()))


def reachable(links, start):
    found, waiting = set(), [start]
    while waiting:
        new = set(links.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found


def strokes(drawing):
    points = (re.findall(r"(-?\d+),(-?\d+)", stroke) for stroke in drawing.lines.split("M")[1:])
    return [[(int(x), int(y)) for x, y in stroke] for stroke in points]


@settings(max_examples=examples(80))
@given(graphs(), st.sampled_from([WIDE, NARROW]))
def test_following_the_arrows_gives_exactly_the_dependencies_and_nothing_overlaps(needs, shape):
    drawing = draw(needs, shape)
    width, height = shape.width, shape.height
    assert sorted(box.name for box in drawing.boxes) == sorted(needs)
    assert all(0 <= box.x <= drawing.width - width and 0 <= box.y <= drawing.height - height for box in drawing.boxes)
    assert all(abs(a.x - b.x) >= width or abs(a.y - b.y) >= height for a, b in combinations(drawing.boxes, 2))

    def near(point):
        x, y = point
        touching = (b for b in drawing.boxes if b.x - 7 <= x <= b.x + width and b.y - 7 <= y <= b.y + height)
        return next((box.name for box in touching), point)

    links = {}
    for stroke in strokes(drawing):
        links.setdefault(near(stroke[-1]), []).append(near(stroke[0]))
    for name in needs:
        assert reachable(links, name) & set(needs) == reachable(needs, name)


def test_a_large_graph_grows_downwards_and_keeps_to_the_page():
    fan = {"first": []} | {f"M{number}": ["first"] for number in range(60)}
    fan["last"] = list(fan)
    assert draw(fan, WIDE).width <= 1000
    assert draw(fan, NARROW).width <= 370


def test_an_arrow_that_others_imply_is_left_out():
    assert len(strokes(draw({"a": [], "b": ["a"], "c": ["a", "b"]}, WIDE))) == 2
