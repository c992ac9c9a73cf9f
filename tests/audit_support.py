"""A secret and the search for it, real SSH keys, and a forger's edits of journal files."""

import json
import subprocess

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store import codec
from gsd_journal.journal.sync import event_file, signature_file
from support import Repo

SECRET = "ghp_" + "Zq7Xv2Lm9Rt4Kw8Hn3Bc6Yd1Fg5Js0Pa2Ue7"
T01, T02 = "M001/S01/T01", "M001/S01/T02"


def traces(repo, text=SECRET[4:]):
    """The files with the text, in any letter case. Another process reads them, or ours would lose its SQLite locks."""
    folders = [str(each) for each in (repo.path / ".gsd", repo.path / ".git/gsd") if each.exists()]
    found = subprocess.run(["grep", "-rlaiF", "--", text, *folders], capture_output=True, text=True)
    assert found.returncode in (0, 1), found.stderr
    return sorted(line.removeprefix(f"{repo.path}/") for line in found.stdout.splitlines())


def leak(repo, project):
    """Put the secret into each kind of place that gsd writes to."""
    project.tasks.edit(T01, description=f"Log in with {SECRET}", verify=f"test {SECRET} = x || true")
    project.tasks.complete(T01, summary=f"Used {SECRET}, twice: {SECRET}")
    project.decisions.add(f"Token {SECRET}", choice="Keep it")
    project.documents.save("context", unit="M001", text=f"# Context\r\n\r\n{'Filler. ' * 2000}{SECRET}\r\n")
    repo.write(".gsd/KNOWLEDGE.md", repo.read(".gsd/KNOWLEDGE.md") + f"\n- Deploy with {SECRET}\n")
    repo.write(".gsd/DECISIONS.md", repo.read(".gsd/DECISIONS.md") + "\nBy hand\n")
    project.decisions.add("Harmless")
    repo.write(".gsd/exec/attempt/stdout", f'{{"text": "export TOKEN={SECRET}\\n"}}\n')
    assert project.history.search(SECRET) and project.history.why("D001") and project.reports.write()
    project.notices()


def purge(repo, host):
    """As `gsd redact` advises it."""
    rules, mirror = (
        repo.write("../rules", repo.gsd("redact", "-", "--purge-rules", input=SECRET).stdout),
        repo.path.with_name("purge"),
    )
    host.git("clone", "-q", "--mirror", "--no-local", ".", mirror)
    Repo(mirror).git("filter-repo", "--replace-text", rules, "--replace-message", rules)
    Repo(mirror).git("push", "-q", "--force", "--mirror", host.path)


def give_key(repo, name):
    """Have a clone sign its commits with a new key, and give the line that allows it for this name."""
    key = repo.path.with_name(f"{repo.path.name}.key")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key], check=True)
    for setting in (("gpg.format", "ssh"), ("user.signingKey", str(key)), ("commit.gpgSign", "true")):
        repo.git("config", *setting)
    return f'"{name}" {key.with_suffix(".key.pub").read_text().strip()}\n'


def journal_files(repo):
    return sorted((repo.path / ".gsd/journal/events").glob("*.jsonl"))


def signature_files(repo):
    return sorted((repo.path / ".gsd/journal/events").glob("*.signed"))


def forge(repo, old, new):
    """Change a text in the journal's files, and give each line that has it a hash that matches."""
    for path in journal_files(repo):
        if old.encode() in (data := path.read_bytes()):
            lines = [_resealed(line, old, new) if old.encode() in line else line for _, line in event_file.parse(data)]
            path.write_bytes(event_file.encode(lines, json.loads(data.splitlines()[-1])["format"]))


def plant(repo, type, data, **envelope):
    """Add an event that no command made, in a file of its own."""
    record = Envelope(type, 1, "a1", data, "2026-01-01T00:00:00.000Z", "tester", "c1", "planted", 1, 99, "")
    record = record._replace(**envelope)
    record, line = codec.seal_masked(record, record.extra["masks"]) if record.masked else codec.seal(record)
    repo.write(f".gsd/journal/events/planted-{record.stream}.jsonl", event_file.encode([line], 2))
    return record


def recorded(repo, text):
    [record] = [
        record
        for path in journal_files(repo)
        for record, line in event_file.parse(path.read_bytes())
        if text.encode() in line
    ]
    return record


def sign(repo, *entries):
    """As a forger would, with this clone's key."""
    statement = repo.write("../statement", signature_file.statement(entries))
    signing = ["ssh-keygen", "-q", "-Y", "sign", "-n", "gsd-journal", "-f", repo.git("config", "user.signingKey")]
    subprocess.run([*signing, statement], check=True)
    repo.write(".gsd/journal/events/1-999-ff.signed", statement.read_text() + repo.read("../statement.sig"))


def _resealed(line, old, new):
    record = codec.decode(line.replace(old.encode(), new.encode()))
    return (codec.seal_masked(record, record.extra["masks"]) if record.masked else codec.seal(record))[1]


def faults(repo, **options):
    with repo.open() as project:
        return [each.message for each in project.audit(**options).findings if each.fault]
