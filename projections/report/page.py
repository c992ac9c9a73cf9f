"""The report's page. The template decides how it looks."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from functools import cache
from hashlib import sha256

from jinja2 import Template
from markupsafe import Markup

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import Decision, Item, Milestone, Requirement, Task
from gsd_journal.domain.core.state import State, address, mention, successor
from gsd_journal.domain.plan.standing import progress
from gsd_journal.projections.html import templates
from gsd_journal.projections.report import content, cost, timeline

_PACKAGE = "gsd_journal.projections.report"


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
    style = templates.style(_PACKAGE, "report.css")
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
    return templates.harmless(html)


@cache
def _template() -> Template:
    return templates.environment(_PACKAGE).get_template("report.html.j2")
