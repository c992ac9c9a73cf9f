"""`gsd doctor`."""

from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.findings import fail_on_faults, lines_of


@subcommand("doctor", "gsd doctor")
def command(app: App) -> None:
    """Check the journal, views, files, git, workers and preferences, and exit 1 on a fault.

    It records nothing, and changes no file but for bringing the database up to date.
    """
    findings = app.project.doctor()
    ok = not any(finding.fault for finding in findings)
    lines = list(lines_of(findings))
    result = {"ok": ok, "findings": [each._asdict() for each in findings]}
    app.emit(result, [*lines, "No faults."] if ok else lines)
    fail_on_faults(findings)
