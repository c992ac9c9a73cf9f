"""The readers on awkward input: ten times the text should cost about ten times as much."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, race
from gsd_journal.adapters.input import plan_file
from gsd_journal.adapters.preferences import reader
from gsd_journal.engine import Refusal
from gsd_journal.projections.documents import knowledge_reader
from gsd_journal.projections.markdown import markup

AWKWARD = ("|", "| a ", "\\", "`", "- a\n", "| K1 | a |\n", " ", "\n", "#", "<!--\n", "&a", "[", "---\n", "_", ":", "-")
READERS: dict[str, Callable[[str], object]] = {
    "KNOWLEDGE.md": lambda text: knowledge_reader.read(f"## Rules\n{text}x"),
    "a plan": lambda text: plan_file.parse(f"milestones:\n{text}x", "plan"),
    "PREFERENCES.md": lambda text: reader.validated([(Path("a"), ""), (Path("b"), f"{text}x")]),
    "users' text": lambda text: (markup.cells(markup.row([text])), markup.prose(f"x{text}x")),
}


def run(bench: Bench) -> None:
    for name, read in READERS.items():
        sized = ({size: partial(_read, read, piece * size) for size in (3_000, 30_000)} for piece in AWKWARD)
        worst = max((race(actions, rounds=5) for actions in sized), key=lambda took: took[30_000] / took[3_000])
        bench.ratio(f"reading {name}, its worst pattern: ten times the size", worst[30_000], worst[3_000], at_most=20)


def _read(reader: Callable[[str], object], text: str) -> None:
    with suppress(Refusal):
        reader(text)
