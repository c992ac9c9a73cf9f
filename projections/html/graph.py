"""Where the boxes and arrows of a dependency graph go.

Boxes stand in layers, each after all that it depends on. A layer holds only as many as fit the page, so a large
graph grows downwards and its text keeps its size. An arrow that skips layers passes between their boxes, in a lane.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import accumulate, chain, groupby, pairwise
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

Needs = Mapping[str, Sequence[str]]
"""By name, in the plan's order, what each depends on. It holds no cycle, and no name that is not a key."""

_MARGIN, _GAP, _LANE, _RUN, _HEAD, _SWEEPS = 2, 14, 2, 44, 7, 4


class BoxSize(NamedTuple):
    width: int
    height: int
    abreast: int
    """How many boxes fit across the page."""


WIDE, NARROW = BoxSize(164, 76, 5), BoxSize(156, 76, 2)


class Box(NamedTuple):
    name: str
    x: int
    y: int


class Drawing(NamedTuple):
    shape: BoxSize
    width: int
    height: int
    boxes: list[Box]
    lines: str
    heads: str
    """`lines` and `heads` are SVG path data."""


@dataclass(eq=False)
class _Vertex:
    """A box or, without a name, a lane's passage through one layer."""

    name: str
    layer: int
    size: int
    centre: float = 0
    before: list["_Vertex"] = field(default_factory=list)
    after: list["_Vertex"] = field(default_factory=list)


def draw(needs: Needs, shape: BoxSize) -> Drawing:
    """Left to right if that fits the page, or else top to bottom. Boxes with no arrow follow in rows."""
    needs = _direct(needs)
    needed = {name for names in needs.values() for name in names}
    linked = {name: names for name, names in needs.items() if names or name in needed}
    layer_of = _layers(linked, len(linked))
    sideways = shape is WIDE and max(layer_of.values(), default=0) < shape.abreast
    across, along = (shape.height, shape.width) if sideways else (shape.width, shape.height)
    layers = _places(linked, layer_of if sideways else _layers(linked, shape.abreast), across)
    _arrange(layers)

    def point(centre: float, depth: float) -> tuple[int, int]:
        pair = round(centre) + _MARGIN, round(depth) + _MARGIN
        return pair[::-1] if sideways else pair

    def path(command: str, *points: tuple[float, float]) -> str:
        return command + " ".join("{},{}".format(*point(*each)) for each in points)

    boxes, lines, heads = [], [], []
    for place in chain(*layers):
        centre, top = place.centre, place.layer * (along + _RUN)
        if place.name:
            boxes.append(Box(place.name, *point(centre - across / 2, top)))
            if place.before:
                heads.append(path("M", (centre, top), (centre - 4, top - _HEAD), (centre + 4, top - _HEAD)) + "z")
        else:
            lines.append(path("M", (centre, top - _HEAD), (centre, top + along)))
        for earlier in place.before:
            start, end = (earlier.centre, top - _RUN), (centre, top - _HEAD)
            middle = (start[1] + end[1]) / 2
            lines.append(path("M", start) + path("C", (start[0], middle), (end[0], middle), end))
    corners = [point(place.centre + place.size / 2, place.layer * (along + _RUN) + along) for place in chain(*layers)]
    top = max((y + 2 * _GAP for _, y in corners), default=_MARGIN)
    for index, name in enumerate(name for name in needs if name not in linked):
        row, column = divmod(index, shape.abreast)
        boxes.append(Box(name, _MARGIN + column * (shape.width + _GAP), top + row * (shape.height + _GAP)))
        corners.append((boxes[-1].x + shape.width, boxes[-1].y + shape.height))
    width, height = (max(values) + _MARGIN for values in zip((0, 0), *corners, strict=True))
    return Drawing(shape, width, height, boxes, "".join(lines), "".join(heads))


def _direct(needs: Needs) -> Needs:
    """Without the arrows that others imply."""
    earlier: dict[str, set[str]] = {}
    for name in TopologicalSorter(needs).static_order():
        earlier[name] = set(needs[name]).union(*(earlier[other] for other in needs[name]))
    implied = {name: set().union(*(earlier[other] for other in names)) for name, names in needs.items()}
    return {name: [other for other in names if other not in implied[name]] for name, names in needs.items()}


def _layers(needs: Needs, abreast: int) -> dict[str, int]:
    """Each goes into the first layer with room that comes after what it depends on."""
    layer_of: dict[str, int] = {}
    filled: Counter[int] = Counter()
    while len(layer_of) < len(needs):
        name = next(name for name in needs if name not in layer_of and all(map(layer_of.__contains__, needs[name])))
        layer = 1 + max((layer_of[other] for other in needs[name]), default=-1)
        while filled[layer] == abreast:
            layer += 1
        layer_of[name] = layer
        filled[layer] += 1
    return layer_of


def _places(needs: Needs, layer_of: Mapping[str, int], size: int) -> list[list[_Vertex]]:
    """The boxes and lanes by layer. Long arrows from one box, or into one, share a lane."""
    boxes = {name: _Vertex(name, layer_of[name], size) for name in needs}
    arrows = [(boxes[other], boxes[name]) for name, names in needs.items() for other in names]
    long = [(source, target) for source, target in arrows if target.layer > source.layer + 1]
    leaving, entering = Counter(source for source, _ in long), Counter(target for _, target in long)
    lanes: dict[tuple[str, str, int], _Vertex] = {}
    for source, target in arrows:
        owner = (source.name, "") if leaving[source] >= entering[target] else ("", target.name)
        between = range(source.layer + 1, target.layer)
        way = [lanes.setdefault((*owner, layer), _Vertex("", layer, _LANE)) for layer in between]
        for earlier, later in pairwise([source, *way, target]):
            if earlier not in later.before:
                later.before.append(earlier)
                earlier.after.append(later)
    in_order = sorted([*boxes.values(), *lanes.values()], key=attrgetter("layer"))
    return [list(layer) for _, layer in groupby(in_order, attrgetter("layer"))]


def _arrange(layers: list[list[_Vertex]]) -> None:
    """Pull each place towards its neighbours, up and down in turn, which uncrosses and straightens the arrows."""
    room = max((sum(place.size + _GAP for place in layer) - _GAP for layer in layers), default=0)
    for layer in layers:
        _pack(layer, [room / 2] * len(layer), room)
    for downwards in [True, False] * _SWEEPS + [True]:
        for layer in layers if downwards else reversed(layers):
            neighbours = {place: (place.before if downwards else place.after) or [place] for place in layer}
            wish = {place: fmean(other.centre for other in neighbours[place]) for place in layer}
            layer.sort(key=wish.__getitem__)
            _pack(layer, [wish[place] for place in layer], room)


def _pack(layer: list[_Vertex], wishes: list[float], room: float) -> None:
    """Put each place as near its wish as its neighbours allow: those that would overlap move as one block."""
    *starts, used = accumulate((place.size + _GAP for place in layer), initial=0)
    offsets = [start + place.size / 2 for start, place in zip(starts, layer, strict=True)]
    blocks: list[list[float]] = []
    for wish, offset in zip(wishes, offsets, strict=True):
        blocks.append([wish - offset])
        while len(blocks) > 1 and fmean(blocks[-2]) > fmean(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    shifts = [min(max(fmean(block), 0), room - used + _GAP) for block in blocks for _ in block]
    for place, shift, offset in zip(layer, shifts, offsets, strict=True):
        place.centre = shift + offset
