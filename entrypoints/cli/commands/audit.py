"""`gsd audit`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.findings import fail_on_faults, lines_of
from gsd_journal.entrypoints.cli.terminal import one_line, paint

if TYPE_CHECKING:
    from gsd_journal.engine.audit.gate import Audit


@subcommand("audit", "gsd audit\ngsd audit --base origin/main --signed")
@click.option("--base", metavar="REV", help="Look at what has changed since this revision, and at what is gone.")
@click.option("--signed", is_flag=True, help="Also require each event to be signed by its actor's key.")
def command(app: App, base: str | None, signed: bool) -> None:
    """Check this checkout's journal and documents, as for a pull request, and exit 1 on a fault.

    It writes nothing, and runs nothing from the repository.
    """
    audit = app.project.audit(base=base, signed=signed)
    listed = {name: [each._asdict() for each in getattr(audit, name)] for name in ("findings", "redactions")}
    app.emit(audit._asdict() | listed, _lines(audit, base))
    fail_on_faults(audit.findings)


def _lines(audit: "Audit", base: str | None) -> Iterator[str]:
    since = f", new or changed since {one_line(base)}" if base else ""
    yield f"Looked at {_counted(audit.events, 'event')} and {_counted(audit.documents, 'document')}{since}."
    if audit.signed_by:
        yield (
            "Signed by "
            + ", ".join(f"{one_line(name, 60)} ({count:,})" for name, count in audit.signed_by.items())
            + "."
        )
    for each in audit.redactions:
        what = _counted(each.events, "event") + (f" ({one_line(', '.join(each.types))})" if each.types else "")
        yield f"{paint('redaction', 'yellow')} {each.command[:8]} by {one_line(each.actor, 60)} masks a text in {what}."
    yield from lines_of(audit.findings)
    if audit.ok:
        yield "No faults." if base else "No faults. Only --base shows whether an event was removed."


def _counted(count: int, what: str) -> str:
    return f"{count:,} {what}{'s' * (count != 1)}"
