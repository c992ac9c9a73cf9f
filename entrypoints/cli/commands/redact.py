"""`gsd redact`."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import TEXT, App, subcommand
from gsd_journal.entrypoints.cli.terminal import one_line, paint

if TYPE_CHECKING:
    from gsd_journal.engine.audit.redaction import Redaction

_SHOWN = 10
_PURGE = (
    "To purge it, push the redaction, and have everyone push their branches. Then, with git-filter-repo:",
    "  git fetch --all && gsd redact - --purge-rules < SECRET-FILE > ../rules",
    "  git clone --mirror --no-local URL ../purge && cd ../purge",
    "  git filter-repo --replace-text ../rules --replace-message ../rules && git push --force --mirror URL",
    "Delete ../rules, and have everyone clone again: a pull in an old clone would bring those commits back.",
)
_FORGET = (
    "No branch has them. To be rid of them, drop any stash among them, and run:",
    "  git reflog expire --expire-unreachable=now --all && git gc --prune=now",
)


@subcommand("redact", "gsd redact - --dry-run < token.txt\ngsd redact - --yes < token.txt")
@click.argument("text", metavar="TEXT|-", type=TEXT)
@click.option("--dry-run", is_flag=True, help="Only say where it stands.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@click.option("--purge-rules", is_flag=True, help="Only print the rules that take it out of git's history.")
def command(app: App, text: str, dry_run: bool, yes: bool, purge_rules: bool) -> None:
    """Mask a secret wherever the journal holds it, here and in each clone that pulls. It cannot be undone.

    Give - to read it from stdin, which keeps it out of your shell's history. Git's history is not rewritten: the
    commits that still hold it are listed.
    """
    if purge_rules:
        rules = app.project.purge_rules(text)
        app.emit(rules, rules)
        return
    if dry_run or not yes:
        found = app.project.redact(text, dry_run=True)
        if dry_run or not (found["events"] or found["files"]):
            app.emit(found | {"dry_run": dry_run}, [*_masked(found, "Would mask"), *_remaining(found)])
            return
        terminal.show(*_masked(found, "This masks"), stream=sys.stderr)
        app.confirm("It cannot be undone. Go on?", yes)
    done = app.project.redact(text)
    shared = done["events"] and any(each["on_a_branch"] for each in done["commits"])
    share = ["To have other clones mask it too, run gsd commit, and push."] if shared else []
    app.emit(done | {"dry_run": False}, [*_masked(done, "Masked"), *share, *_remaining(done)])


def _masked(found: "Redaction", verb: str) -> Iterator[str]:
    if count := found["events"]:
        yield f"{verb} it in {count:,} event{'s' * (count > 1)}" + (
            f", of {_some(found['ids'])}." if found["ids"] else "."
        )
    if found["files"]:
        yield f"{verb} it in {_some(found['files'])}."
    if not (count or found["files"]):
        yield "No event's free text holds it, and no output or quarantined file. Letter case matters."


def _remaining(found: "Redaction") -> Iterator[str]:
    commits = found["commits"]
    if found["left"]:
        yield f"gsd does not change it in: {_some(found['left'])}."
    if found["staged"]:
        yield f"It is staged, in {_some(found['staged'])}."
        yield "Once it is masked, run: git add -A .gsd && git gc --prune=now"
    if commits:
        yield from ("", paint("Git's history holds it in these commits, and in those that follow them:", "bold"))
        yield from (
            f"  {paint(each['id'][:12], 'yellow')} {one_line(each['subject'], 80)}" for each in commits[:_SHOWN]
        )
        yield from [f"  and {len(commits) - _SHOWN:,} more"] if commits[_SHOWN:] else []
        yield from _PURGE if any(each["on_a_branch"] for each in commits) else _FORGET
        yield paint("Change the secret in any case: whoever has fetched those commits has it.", "red")
    elif found["events"] or found["files"]:
        yield "No commit holds it, under .gsd/ or in its message. If an agent has seen it, change the secret."


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN:,} more" if names[_SHOWN:] else ""
    return ", ".join(map(one_line, names[:_SHOWN])) + more
