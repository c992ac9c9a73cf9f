import shutil
import subprocess

import pytest

from audit_support import (
    SECRET,
    T01,
    T02,
    faults,
    forge,
    give_key,
    journal_files,
    plant,
    purge,
    recorded,
    sign,
    signature_files,
)
from git_support import Shop, dirt, program
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.journal.sync import event_file
from gsd_journal.journal.sync.signature_file import entry
from support import Repo

SIGNED = {"base": "origin/main", "signed": True}


@pytest.fixture
def keys(team):
    """Two clones whose keys the trunk allows, each on a branch of its own."""
    members = [team.join(name) for name in ("author", "other")]
    author, other = members
    author.write(".gsd/allowed_signers", "".join(give_key(each, each.path.name) for each in members))
    author.project.decisions.add(f"Token {SECRET}")
    author.save()
    author.git("push", "-q")
    other.git("pull", "-q")
    for member in members:
        member.git("switch", "-qc", f"by-{member.path.name}")
    return members


@pytest.fixture
def author(keys):
    return keys[0]


def signers(member, **filters):
    return [entry["signed_by"] for entry in member.project.history.log(**filters)]


def test_a_commit_signs_and_log_why_and_the_report_say_who_vouches(author):
    with author.open(actor="author/agent") as agent:
        agent.tasks.complete(T01, summary="Done")
    assert signers(author, id=T01) == [None, None] and len(signature_files(author)) == 1
    author.save()
    assert signers(author, id=T01) == [None, "author"] and dirt(author) == []
    assert "author/agent ✓ signed by author" in author.gsd("log").stdout
    assert "signed by author" in author.gsd("why", T01).stdout
    assert "signed by author" in author.project.reports.write().read_text()
    assert author.json("audit", "--base", "origin/main", "--signed")["signed_by"].keys() == {"author"}


def test_an_ordinary_write_runs_no_ssh_keygen_and_a_second_log_neither(author, tmp_path, monkeypatch):
    assert signers(author, id="D001") == ["author"]
    program(tmp_path / "bin", monkeypatch, "ssh-keygen", f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1\n")
    author.gsd("task", "complete", T01)
    assert signers(author, id="D001") == ["author"] and not (tmp_path / "ran").exists()


def test_a_false_name_is_caught(keys):
    with keys[0].open(actor="other") as impostor:
        impostor.tasks.complete(T01)
    keys[0].save()
    assert faults(keys[0], **SIGNED) == ["1 event by 'other': signed, but not by a key that this name is allowed."]
    assert signers(keys[0], type="task.completed") == [None] and faults(keys[0], base="origin/main") == []


def test_a_name_cannot_be_made_to_look_signed(author):
    with author.open(actor="x ✓ signed by author") as impostor:
        impostor.tasks.complete(T01)
    assert "✓" not in author.gsd("log", "-n1").stdout


def test_a_changed_event_is_caught_although_its_hash_and_its_document_were_made_to_fit(author):
    author.project.decisions.add("Pay monthly")
    author.save()
    [path] = [each for each in journal_files(author) if b"Pay monthly" in each.read_bytes()]
    line = next(line for line in path.read_bytes().splitlines() if b"Pay monthly" in line)
    path.write_bytes(line + b'\n{"format":1,"events":1}\n')
    assert faults(author, **SIGNED) == []
    forge(author, "Pay monthly", "Pay nothing")
    author.write(".gsd/DECISIONS.md", author.read(".gsd/DECISIONS.md").replace("Pay monthly", "Pay nothing"))
    assert faults(author, base="origin/main") == []
    assert faults(author, **SIGNED) == ["1 event by 'author': not signed."]


def test_a_hash_that_is_added_to_a_signature_spoils_it(author):
    author.project.decisions.add("One")
    before = signature_files(author)
    author.save()
    [path] = set(signature_files(author)) - set(before)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\n" + b"0" * 64 + b"\n", 1))
    assert "not by a key" in faults(author, **SIGNED)[0]


def test_a_signer_who_is_added_on_the_branch_is_not_trusted_until_the_trunk_has_them(keys, team):
    def work(stranger):
        allowed = stranger.read(".gsd/allowed_signers") + give_key(stranger, stranger.path.name)
        stranger.write(".gsd/allowed_signers", allowed)
        stranger.project.tasks.complete(T01)
        stranger.save()

    stranger = team.propose(work)
    assert "not by a key" in faults(stranger, **SIGNED)[0] and signers(stranger, type="task.completed") == [None]
    assert ".gsd/allowed_signers has changed" in stranger.gsd("audit", "--base", "origin/main").stdout
    assert stranger.project.history.review("pr", base="main")[0]["id"] == "allowed_signers"
    team.merge("pr")
    assert signers(team.join("later"), type="task.completed") == [stranger.path.name]


def test_an_honest_redaction_verifies_as_its_redactors(keys, team):
    other = keys[1]
    other.project.redact(SECRET)
    other.save()
    audit = other.project.audit(**SIGNED)
    assert audit.ok and [(each.actor, each.types) for each in audit.redactions] == [("other", ["decision.added"])]
    other.git("push", "-q", "origin", "by-other")
    team.merge("by-other")
    assert signers(team.join("later"), id="D001") == ["other"]


def test_a_redaction_that_writes_new_text_is_caught_although_a_trusted_key_signs_it(keys):
    other = keys[1]
    other.project.redact(SECRET)
    honest = recorded(other, "Token ")
    forge(other, "Token ", "Steal ")
    forge(other, f'"masked":"{honest.masked}"', f'"masked":"{recorded(other, "Steal ").masked}"')
    other.write(".gsd/DECISIONS.md", other.read(".gsd/DECISIONS.md").replace("Token ", "Steal "))
    sign(other, *(entry(record) for path in journal_files(other) for record, _ in event_file.parse(path.read_bytes())))
    other.commit()
    [fault] = faults(other, **SIGNED)
    assert "decision.added by 'author'" in fault and "was altered, by more than a mask" in fault


def test_a_masked_line_cannot_borrow_the_hash_that_somebody_else_has_signed(keys):
    other, real = keys[1], recorded(keys[1], "Token ")
    masks = {"needs": ["masks"], "masks": [[1, 0, 9]], "masked": "to come"}
    invented = plant(other, "task.completed", {"summary": MASK}, actor="author", hash=real.hash, extra=masks)
    named = {
        "stream": invented.stream,
        "version": 1,
        "hash": real.hash,
        "ranges": [[1, 0, 9]],
        "masked": invented.masked,
    }
    redaction = plant(other, "project.redacted", {"events": [named]}, item="project", actor="other", stream="second")
    sign(other, entry(redaction))
    assert faults(other, **SIGNED) == ["1 event by 'author': not signed."]
    assert signers(other, id="D001") == ["author"]


def test_what_a_stale_branch_repeats_of_the_trunk_needs_no_signature_there(keys):
    author, other = keys
    author.project.redact(SECRET)
    author.save()
    author.git("push", "-q", "origin", "by-author:main")
    other.git("fetch", "-q")
    other.project.decisions.add("More")
    other.save()
    assert not other.holds(SECRET) and faults(other, **SIGNED) == []


def test_false_signatures_are_not_tried_for_every_name(author, tmp_path, monkeypatch):
    with author.open(actor="a/b/c/d/e/f/g/h") as deep:
        deep.decisions.add("Deep")
    record, real = recorded(author, "Deep"), shutil.which("ssh-keygen")
    junk = f"gsd-journal signature 1\n{entry(record)}\n-----BEGIN SSH SIGNATURE-----\n"
    for number in range(5):
        author.write(f".gsd/journal/events/1-999-{number}.signed", f"{junk}{number}")
    program(tmp_path / "bin", monkeypatch, "ssh-keygen", f'#!/bin/sh\necho >> {tmp_path}/ran\nexec {real} "$@"\n')
    assert signers(author, id="D002") == [None] and len((tmp_path / "ran").read_text()) == 10


def test_masks_that_nobody_signed_are_caught(author):
    author.project.tasks.complete(T01, summary="Used hunter2")
    author.save()
    author.project.redact("hunter2")
    author.commit()
    assert "1 event by 'author': masked, and not by a signed redaction." in faults(author, **SIGNED)


def test_an_open_branch_that_the_purge_has_masked_verifies_by_the_trunks_redaction(keys, team):
    author, other = keys
    other.project.knowledge.add("rule", f"Deploy with {SECRET}")
    other.save()
    other.git("push", "-q", "origin", "by-other")
    author.git("fetch", "-q")
    author.project.redact(SECRET)
    author.save()
    author.git("push", "-q", "origin", "by-author:main")
    purge(author, team.host)
    runner = team.join("runner", "--branch", "by-other")
    assert not runner.holds(SECRET) and faults(runner, **SIGNED) == []


@pytest.mark.parametrize("in_worktree", [False, True])
def test_adopted_work_takes_its_authors_signatures_along(keys, in_worktree):
    author, other = keys
    author.project.tasks.add("M001/S02", "Theirs")
    author.save()
    author.git("push", "-q", "origin", "by-author")
    other.git("fetch", "-q")
    other.project.adopt("origin/by-author")
    place = Repo(other.gsd("worktree", "add", "more").stdout.strip()) if in_worktree else other
    with place.open(actor="other") as project:
        project.tasks.edit("M001/S02/T04", title="Ours")
        project.worktrees.commit_planning()
        audit = project.audit(**SIGNED)
        assert (audit.findings, audit.signed_by.keys()) == ([], {"author", "other"})
        assert project.worktrees.commit_planning() is None


def test_packing_a_rebase_and_a_squash_still_verify(keys, team):
    author, other = keys
    for title in ("One", "Two"):
        author.project.tasks.add("M001/S02", title)
        author.project.note(T02, title)
        author.save()
    assert len(journal_files(author)) - len(journal_files(other)) == 2
    other.project.decisions.add("Meanwhile")
    other.save()
    other.git("push", "-q", "origin", "by-other:main")
    author.git("fetch", "-q")
    author.git("rebase", "-q", "origin/main")
    assert faults(author, **SIGNED) == []
    author.git("push", "-q", "origin", "by-author")
    team.merge("by-author")
    later = team.join("later")
    assert faults(later, base="HEAD~", signed=True) == [] and signers(later, type="noted") == ["author"] * 2
    lines = [line for path in journal_files(later) for line in path.read_bytes().splitlines()[:-1]]
    for path in journal_files(later):
        path.unlink()
    later.write(".gsd/journal/events/all.jsonl", b"\n".join([*lines, b'{"format":2,"events":%d}\n' % len(lines)]))
    assert faults(later, base="HEAD~2", signed=True) == []


def test_what_plain_git_committed_is_signed_by_the_next_gsd_commit_and_only_once(author):
    author.project.tasks.complete(T01)
    author.commit()
    assert faults(author, **SIGNED)[0].endswith("by 'author': not signed.")
    assert author.save() and faults(author, **SIGNED) == []
    assert author.save() is None


@pytest.mark.parametrize("how", ["push", "merge"])
@pytest.mark.parametrize("isolation", ["worktree", "branch"])
def test_a_milestones_pull_request_and_its_merge_are_signed(author, isolation, how):
    author.git("switch", "-q", "main")
    shop = Shop.of(author, author.project, f"isolation: {isolation}", milestones=["Tax"])
    author.git("push", "-q")
    place = shop.start("M002", code="x")
    with place.open(actor="author") as project:
        project.milestones.complete("M002")
    getattr(shop.worktrees, how)("M002")
    audited = place if how == "push" else author
    assert faults(audited, **SIGNED) == [] and "signed" not in "".join(dirt(audited))
    assert audited.open().audit(**SIGNED).signed_by["author"] >= 2


def test_a_key_that_only_the_agent_holds_signs_too(author, tmp_path_factory, monkeypatch):
    key = author.path.with_name("author.key")
    socket = tmp_path_factory.mktemp("ssh") / "s"
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
            subprocess.run(["ssh-add", "-q", key], check=True)
            key.unlink()
            author.git("config", "user.signingKey", f"key::{key.with_suffix('.key.pub').read_text().strip()}")
            author.project.tasks.complete(T01)
            author.save()
        finally:
            agent.kill()
    assert faults(author, **SIGNED) == []


def test_a_program_that_signs_only_commits_stops_no_commit(author, tmp_path, monkeypatch):
    script = '#!/bin/sh\ncase "$*" in *gsd-journal*) echo "only git" >&2; exit 1;; esac\nexec ssh-keygen "$@"\n'
    program(tmp_path / "bin", monkeypatch, "signer", script)
    author.git("config", "gpg.ssh.program", "signer")
    author.project.tasks.complete(T01)
    assert author.save() and "The events are not signed. signer says: only git" in author.said()


def test_a_removed_signature_is_a_fault_and_a_removed_signer_vouches_no_longer(author):
    assert signers(author, id="D001") == ["author"]
    signature_files(author)[0].unlink()
    assert "was removed or altered" in faults(author, base="origin/main")[0]
    author.git("switch", "-qf", "main")
    author.write(".gsd/allowed_signers", author.read(".gsd/allowed_signers").partition("\n")[2])
    author.commit()
    assert signers(author, id="D001") == [None]


def test_signers_saved_with_a_bom_and_other_line_ends_and_a_name_with_spaces(team):
    member = team.join("first")
    member.write(".gsd/allowed_signers", "\ufeff# Us\r\n\r\n" + give_key(member, "Build Bot Ü").replace("\n", "\r\n"))
    member.commit()
    with member.open(actor="Build Bot Ü") as project:
        project.decisions.add("One")
        project.worktrees.commit_planning()
    assert faults(member, base="HEAD~", signed=True) == []
    assert faults(member, signed=True) == ["8 events by 'tester': not signed."]


def test_without_signers_on_the_base_it_says_how_to_begin(team):
    assert "has no .gsd/allowed_signers" in team.join("first").gsd("audit", "--signed", code=1).stderr
