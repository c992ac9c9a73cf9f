"""Writing the HTML report on a milestone, or on the whole project."""

import json
from pathlib import Path

from gsd_journal.adapters import files
from gsd_journal.domain.items import Milestone
from gsd_journal.domain.record import Record
from gsd_journal.domain.state import find
from gsd_journal.engine.workspace import Workspace

_OF_MILESTONE = """AND item IN (SELECT uid FROM view_items WHERE root = ?2 OR uid = ?2 OR kind = 'decision')"""


class Reports:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def write(self, milestone: str | None = None) -> Path:
        """Write `.gsd/reports/M001-report.html`, or without a milestone `project-report.html`, and give its path."""
        from gsd_journal.projections.report import page

        home = self._workspace.home
        with self._workspace.reading() as state:
            subject = None if milestone is None else find(state, Milestone, milestone)
            path = home.gsd / "reports" / f"{subject.label if subject else 'project'}-report.html"
            html = page.render(state, home.root.name, subject, self._story(subject))
        with self._workspace.locked():
            files.replace(path, html.encode(), home.runtime)
        return path

    def _story(self, milestone: Milestone | None) -> list[Record]:
        """The events that the timeline tells, less those that were undone."""
        from gsd_journal.domain.fold import undone_commands
        from gsd_journal.projections.report.timeline import TOLD

        log = self._workspace.journal.log
        where, parameters = "type IN (SELECT value FROM json_each(?1))", [json.dumps(list(TOLD))]
        if milestone:
            where, parameters = f"{where} {_OF_MILESTONE}", [*parameters, milestone.uid]
        undone = undone_commands(log.undoings())
        return [record for _, record in log.select(where, parameters) if record.command not in undone]
