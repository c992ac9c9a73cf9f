"""The findings of `doctor` and `audit` on a terminal."""

from collections.abc import Iterable, Iterator

from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine.core.findings import Finding
from gsd_journal.entrypoints.cli.terminal import paint


def lines_of(findings: Iterable[Finding]) -> Iterator[str]:
    """A line break in a file's name could pass for another finding, or for a command to the CI's runner."""
    for each in findings:
        mark = paint("fault", "red") if each.fault else paint("note ", "yellow")
        yield f"{mark}  {_within_line(each.message)}"
        yield f"       cure: {_within_line(each.cure)}"


def fail_on_faults(findings: Iterable[Finding]) -> None:
    if faults := sum(each.fault for each in findings):
        raise Refusal(f"{faults} fault{'s' * (faults > 1)} found.")


def _within_line(text: str) -> str:
    return text.replace("\n", "\n       | ")
