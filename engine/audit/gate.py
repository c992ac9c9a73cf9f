"""`gsd audit`: checking a checkout as a stranger's. It writes nothing there, and opens no database."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.git import holdings
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.domain.audit.redaction import Redactions
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import NoProject, NotFound, Run
from gsd_journal.domain.core.tokens import kind_in
from gsd_journal.engine.audit import signatures
from gsd_journal.engine.audit.comparison import Comparison
from gsd_journal.engine.audit.documents import Documents
from gsd_journal.engine.audit.evidence import Evidence
from gsd_journal.engine.audit.signatures import SIGNERS, Vouchers
from gsd_journal.engine.core.findings import Finding
from gsd_journal.journal.store.database import Damaged

_UNKNOWN_KEY = "signed, but not by a key that this name is allowed"
_RULES = (SIGNERS, *preference_files.NAMES)


class AuditedRedaction(NamedTuple):
    command: str
    actor: str
    time: str
    types: list[str]
    """Those of the events that it masks, as far as the checkout has them."""
    events: int


class Audit(NamedTuple):
    ok: bool
    findings: list[Finding]
    events: int
    """How many are new or newly masked since the base, or else how many there are."""
    documents: int
    """How many were compared."""
    redactions: list[AuditedRedaction]
    signed_by: dict[str, int] | None
    """By principal, how many of the events they vouch for. Nothing unless signatures were asked for."""


def audit(checkout: Path, base: str | None, *, signed: bool) -> Audit:
    dirs, since = ProjectDirs(checkout), None if base is None else Comparison(checkout, base)
    if not (dirs.has_events() or (since and since.earlier)):
        raise NoProject(
            f"There is no journal to audit in {dirs.events}. If the project is in a folder below, run: ",
            Run("gsd -C FOLDER audit"),
        )
    evidence = Evidence(EventFiles(dirs), since)
    findings, documents = list(evidence.findings()), Documents(dirs.gsd, evidence)
    try:
        findings += [_unchecked()] if findings else documents.findings()
    except Damaged as damage:  # in a file that the base has too
        findings.append(Finding("journal", damage.problem, "find the file with gsd audit, without --base"))
    signed_by = None
    if signed:
        signed_by, unsigned = _signatures(evidence, _signers(checkout, since))
        findings += unsigned
    findings += [*_tokens(evidence), *(_worth_knowing(since) if since else ())]
    redactions = [_listed(evidence, each) for each in Redactions(evidence.new).records]
    ok = not any(finding.fault for finding in findings)
    return Audit(ok, findings, len(evidence.new), documents.count, redactions, signed_by)


def _unchecked() -> Finding:
    return Finding("files", "The documents were not compared, as the journal has a fault.", "mend that", fault=False)


def _tokens(evidence: Evidence) -> Iterator[Finding]:
    """Only a person can tell a secret from an example."""
    kinds = Counter(kind_in(line.decode()) for _, line in evidence.examined)
    for kind in sorted(kinds.keys() - {""}):
        message = f"{kinds[kind]:,} of these events hold{'s' * (kinds[kind] == 1)} what looks like {kind}."
        yield Finding("journal", message, "if it is a secret, change it, and give it to: gsd redact -", fault=False)


def _worth_knowing(since: Comparison) -> Iterator[Finding]:
    if not since.exact:
        message = (
            f"The history is too shallow to say where this left {since.name}, so the two were compared as they are."
        )
        yield Finding("git", message, "none needed, or: git fetch --unshallow", fault=False)
    for name in sorted(since.changed.intersection(_RULES)):
        message = f".gsd/{name} has changed, which no event records."
        yield Finding("preferences", message, f"read it: git diff {since.fork[:12]} -- .gsd/{name}", fault=False)


def _listed(evidence: Evidence, record: Envelope) -> AuditedRedaction:
    alone = Redactions([record])
    types = {each.type for place in alone.places for each in evidence.held.get(place, ()) if alone.naming(each)}
    return AuditedRedaction(record.command, record.actor, record.time, sorted(types), len(alone.places))


def _signers(checkout: Path, since: Comparison | None) -> str:
    """As the base has them, or else the default branch, and never as the checkout does."""
    name, commit = (since.name, since.base) if since else _default_branch(checkout)
    if signers := signatures.signers_at(checkout / ".gsd", commit).strip():
        return f"{signers}\n"
    raise NotFound(
        f"{name} has no .gsd/{SIGNERS}, so nobody's signature is trusted. Commit one there, with a line for each "
        "actor: their name in quotes, and their public key."
    )


def _default_branch(checkout: Path) -> tuple[str, str]:
    refs = holdings.refs(checkout) or {}
    default = refs.get("refs/remotes/origin/HEAD")
    names = [default.leads_to.removeprefix("refs/remotes/origin/")] if default else ["main", "master"]
    for name in names:
        for ref in (f"refs/heads/{name}", f"refs/remotes/origin/{name}"):
            if ref in refs:
                return name, refs[ref].commit
    raise NotFound(
        "There is no origin/HEAD, main or master to take the signers from. Name a branch: ",
        Run("gsd audit --signed --base REV"),
    )


def _signatures(evidence: Evidence, signers: str) -> tuple[dict[str, int], list[Finding]]:
    """Of what the base has, no more is asked: its masks were held against it, and their redaction is an event too."""
    new, folder = [each for each in evidence.new if not evidence.is_on_base(each)], evidence.folder
    wanted = [*new, *evidence.redactions.records]
    covering = signatures.covering_among(folder.dirs.root, evidence.since.later, wanted) if evidence.since else {}
    vouchers = Vouchers(covering | signatures.covering_in(folder, wanted), signers, evidence.redactions, {})
    vouched, unsigned = Counter[str](), Counter[tuple[str, str]]()
    for record in new:
        if not vouchers.author_of(record):
            unsigned[record.actor, _UNKNOWN_KEY if vouchers.is_listed(record) else "not signed"] += 1
        elif principal := vouchers.of(record):
            vouched[principal] += 1
        else:
            unsigned[record.actor, "masked, and not by a signed redaction"] += 1
    cures = {_UNKNOWN_KEY: f"first merge the key into .gsd/{SIGNERS}, or git rm the branch's *.signed, and sign again"}
    otherwise = "in the clone that recorded that, have git sign commits with SSH, and run: gsd commit"
    return dict(vouched), [
        Finding(
            "journal",
            f"{count:,} event{'s' * (count > 1)} by {actor[:60]!r}: {problem}.",
            cures.get(problem, otherwise),
        )
        for (actor, problem), count in sorted(unsigned.items())
    ]
