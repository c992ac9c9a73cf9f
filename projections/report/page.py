"""The report's page. The template decides how it looks; autoescaping keeps everybody's text as text."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, FunctionLoader, StrictUndefined, Template
from markupsafe import Markup

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import Decision, Item, Milestone, Requirement, Task
from gsd_journal.domain.core.state import State, address, mention, successor
from gsd_journal.domain.plan.standing import progress
from gsd_journal.projections.report import content, cost, graph, prose, timeline
from gsd_journal.projections.report.content import UnitNode

MOST_DRAWN = 150
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Graph(NamedTuple):
    nodes: dict[str, UnitNode]
    wide: graph.Drawing
    narrow: graph.Drawing


def render(
    state: State, name: str, milestone: Milestone | None, records: Sequence[Envelope], signers: Sequence[str | None]
) -> str:
    """The report on a milestone, or on the whole project called `name`.

    `records` are its `timeline.TOLD` events, and `signers` says who vouches for each.
    """
    roots = [content.tree(state, each) for each in ([milestone] if milestone else state.each(Milestone))]
    quick = [] if milestone else [content.tree(state, each) for each in state.each(Task)]
    listed = content.most_telling(quick)
    nodes = {node.unit.uid: node for node in (*content.walk(roots), *quick)}
    rows = roots[0].children if milestone else roots
    decisions = content.entries(state, Decision, milestone, set(nodes))
    items: dict[str, Item] = {item.uid: item for item in (*decisions, *(node.unit for node in nodes.values()))}
    moments = timeline.moments(records, items, signers)
    style = _source("report.css")
    html = _template().render(
        name=name,
        subject=roots[0] if milestone else None,
        rows=rows,
        nodes=nodes,
        quick=Counter(node.status for node in quick),
        listed=listed,
        unlisted={node.unit.uid for node in quick} - {node.unit.uid for node in listed},
        progress=progress(state, milestone.uid if milestone else ""),
        tasks=sum((root.tasks for root in roots if milestone or root.status != "skipped"), Counter()),
        checks=[check for node in nodes.values() if node.status == "complete" for check in node.unit.evidence],
        decisions=decisions,
        requirements=content.entries(state, Requirement, milestone, set(nodes)),
        moments=moments,
        chart=timeline.chart(rows, moments),
        commits=list(content.commits(state, milestone)),
        bill=cost.bill(state, milestone, rows, quick),
        style=Markup(style),
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        address=lambda item: address(state, item),
        mention=lambda text, uid: mention(state, text, uid),
        successor=lambda decision: successor(state, decision),
    )
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], html)


def _graph(siblings: Sequence[UnitNode]) -> Graph:
    """Of a great many, those around the first that is open."""
    first = next((index for index, node in enumerate(siblings) if not node.unit.closed), len(siblings))
    start = max(0, min(first - MOST_DRAWN // 2, len(siblings) - MOST_DRAWN))
    nodes = {node.unit.uid: node for node in siblings[start : start + MOST_DRAWN]}
    needs = {uid: [other for other in node.unit.depends_on if other in nodes] for uid, node in nodes.items()}
    return Graph(nodes, graph.draw(needs, graph.WIDE), graph.draw(needs, graph.NARROW))


def _day(time: datetime) -> str:
    return f"{time.day} {time:%b %Y}"


def _duration(seconds: float) -> str:
    for size, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def _dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def _source(name: str) -> str:
    return files("gsd_journal.projections.report").joinpath(name).read_text(encoding="utf-8")


@cache
def _template() -> Template:
    environment = Environment(
        loader=FunctionLoader(_source), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        line=prose.line,
        blocks=prose.blocks,
        graph=_graph,
        instant=timeline.instant,
        day=_day,
        duration=_duration,
        dollars=_dollars,
    )
    return environment.get_template("report.html.j2")
