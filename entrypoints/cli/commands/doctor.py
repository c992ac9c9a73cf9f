"""`gsd doctor`."""

from gsd_journal.domain.core.errors import Refusal
from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.findings import lines_of


@subcommand("doctor", "gsd doctor")
def command(app: App) -> None:
    """Check the journal, views, files, git, workers and preferences, and exit 1 on a fault.

    It records nothing, and changes no file but for bringing the database up to date.
    """
    findings = app.project.doctor()
    faults = sum(finding.fault for finding in findings)
    lines = list(lines_of(findings))
    result = {"ok": not faults, "findings": [each._asdict() for each in findings]}
    app.emit(result, lines if faults else [*lines, "No faults."])
    if faults:
        raise Refusal(f"{faults} fault{'s' * (faults > 1)} found.")
