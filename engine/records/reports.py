"""Writing the HTML report on a milestone, or on the whole project."""

from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.fold import undone_commands
from gsd_journal.domain.core.items import Decision, Milestone
from gsd_journal.domain.core.state import find
from gsd_journal.engine.audit import vouching
from gsd_journal.engine.core.workspace import Subject
from gsd_journal.journal.store.event_log import EventFilter
from gsd_journal.projections.report import page
from gsd_journal.projections.report.timeline import TOLD


class Reports(Subject):
    def write(self, milestone: str | None = None) -> Path:
        """Write `.gsd/reports/M001-report.html`, or without a milestone `project-report.html`, and give its path."""
        dirs = self._workspace.dirs
        with self._workspace.reading() as state:
            subject = None if milestone is None else find(state, Milestone, milestone)
            path = dirs.gsd / "reports" / f"{subject.label if subject else 'project'}-report.html"
            story = self._story(subject)
            html = page.render(
                state, dirs.root.name, subject, story, vouching.signed_by(self._workspace.journal, story)
            )
        with self._workspace.locked():
            files.replace(path, html.encode(), dirs.runtime)
        return path

    def _story(self, milestone: Milestone | None) -> list[Envelope]:
        """The events that the timeline tells, less those that were undone."""
        journal, wanted = self._workspace.journal, EventFilter(types=list(TOLD))
        if milestone:
            decisions = (each.uid for each in journal.views.each(Decision, None, gone=True))
            wanted["items"] = [*journal.views.subtree(milestone.uid), *decisions]
        undone = undone_commands(journal.log.undoings())
        return [record for record in journal.log.select(**wanted).values() if record.command not in undone]
