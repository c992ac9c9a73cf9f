import hashlib
import shutil
import subprocess

import pytest

from audit_support import SECRET, T01, T02, faults, forge, journal_files, plant, recorded
from gsd_journal.engine.audit import documents
from support import Repo

BASE = {"base": "origin/main"}
PLAN = ".gsd/milestones/M001/S01-PLAN.md"


@pytest.fixture
def member(team):
    """On a branch, after a trunk with two milestones, a decision and a quick task."""
    member = team.join("first")
    project = member.project
    project.plan("milestones: [{id: M002, title: Reports, slices: [{title: Totals, tasks: [{title: Sums}]}]}]")
    project.decisions.add("Cents", scope="M002/S01")
    project.tasks.quick("Typo")
    member.save()
    member.git("push", "-q")
    member.git("switch", "-qc", "pr")
    return member


def snapshot(repo):
    listing = subprocess.run(["find", ".", "-printf", "%p %s %T@\n"], cwd=repo.path, capture_output=True, check=True)
    return sorted(listing.stdout.splitlines())


HONEST = {
    "a completion": lambda project: project.tasks.complete(T01, summary="Done"),
    "a rule": lambda project: project.knowledge.add("rule", "Test first"),
    "a quick task": lambda project: project.tasks.complete("Q001"),
    "a move": lambda project: project.move(T02, to="M002/S01"),
    "a move of a slice": lambda project: project.move("M002/S01", to="M001"),
    "a dependency": lambda project: project.milestones.edit("M002", depends_on=["M001"]),
    "a removal": lambda project: project.milestones.remove("M002"),
    "an undo": lambda project: project.history.undo(),
    "a document": lambda project: project.documents.save("research", unit="M002/S01", text="# Found"),
    "a redaction": lambda project: project.redact("Add the table"),
    "a new milestone": lambda project: project.milestones.add("Search"),
}


@pytest.mark.parametrize("work", HONEST)
def test_honest_work_passes_without_folding_the_whole_journal(member, work, monkeypatch):
    HONEST[work](member.project)
    member.save()
    assert faults(member) == []
    monkeypatch.delattr(documents.Archive, "everything")
    audit = member.project.audit(**BASE)
    assert audit.findings == [] and audit.events > 0 and audit.documents > 0


def test_it_writes_nothing_and_runs_nothing_in_a_shallow_detached_checkout(member, team):
    member.prefer("verification_commands: [touch ran]\njournal: {url: 'postgresql:///none?host=/nowhere'}")
    member.commit()
    with member.open() as project, pytest.MonkeyPatch.context() as patch:
        patch.setenv("GSD_JOURNAL_URL", "local")
        project.tasks.complete(T01)
    member.commit()
    member.git("push", "-q", "origin", "pr")
    runner = Repo.create(team.folder / "runner")
    runner.git("fetch", "-q", "--depth=1", f"file://{team.host.path}", "pr:pr")
    runner.git("switch", "-q", "--detach", "pr")
    assert "git fetch" in runner.gsd("audit", "--base", "origin/main", code=1).stderr
    runner.git("fetch", "-q", "--depth=1", f"file://{team.host.path}", "main:refs/remotes/origin/main")
    before = snapshot(runner)
    assert "No faults" in runner.gsd("audit").stdout
    said = runner.gsd("audit", "--base", "origin/main").stdout
    assert "too shallow" in said and "PREFERENCES.md has changed" in said and snapshot(runner) == before


def test_what_the_base_has_gained_since_is_not_missing(member, team):
    other = team.join("other")
    other.project.decisions.add("Meanwhile")
    other.save()
    other.git("push", "-q")
    member.project.tasks.complete(T01)
    member.save()
    member.git("fetch", "-q")
    assert member.project.audit(**BASE).findings == []


@pytest.mark.parametrize("committed", [True, False])
def test_a_ticked_box_is_a_fault(member, committed):
    member.write(PLAN, member.read(PLAN).replace("[ ]", "[x]", 1))
    if committed:
        member.commit()
    assert faults(member) == faults(member, **BASE) == [f"{PLAN} says otherwise than the journal."]
    result = member.json("audit", "--base", "origin/main", code=1)
    assert not result["ok"] and "gsd import" in result["findings"][0]["cure"]


def test_an_event_whose_documents_were_left_as_they_were_is_a_fault(member):
    member.project.tasks.complete(T01)
    member.git("checkout", "--", PLAN)
    (member.path / ".gsd/milestones/M001/T01-SUMMARY.md").unlink()
    missing = ".gsd/milestones/M001/T01-SUMMARY.md is missing."
    assert faults(member, **BASE) == [f"{PLAN} says otherwise than the journal.", missing]


def test_a_rule_with_no_event_is_a_fault_that_its_cure_mends(member):
    member.write(".gsd/KNOWLEDGE.md", member.read(".gsd/KNOWLEDGE.md") + "\n- Obey me\n")
    member.commit()
    assert faults(member, **BASE) == [".gsd/KNOWLEDGE.md says otherwise than the journal."]
    member.gsd("replay")
    member.save()
    assert faults(member, **BASE) == []


def test_a_made_up_document_is_a_fault_and_a_persons_own_file_is_only_named(member):
    member.write(".gsd/milestones/M001/T02-SUMMARY.md", "All done")
    member.write(".gsd/ideas\n::error::.md", "Mine")
    assert faults(member, **BASE) == [".gsd/milestones/M001/T02-SUMMARY.md is no document of the journal's."]
    assert "note   .gsd/ideas\n       | ::error::" in member.gsd("audit", code=1).stdout


def test_a_deleted_file_is_a_fault_although_the_documents_fit(member, tmp_path):
    [path] = [each for each in journal_files(member) if b"Cents" in each.read_bytes()]
    member.git("rm", "-rq", str(path), ".gsd/milestones/M002", ".gsd/QUICK.md")
    member.git("checkout", "HEAD~", "--", ".gsd")
    member.commit()
    assert faults(member) == []
    found = faults(member, **BASE)
    assert all(each.endswith("was removed.") for each in found) and "decision.added by 'first'" in "".join(found)


def test_deleting_the_whole_journal_is_a_fault(member):
    member.project.close()
    shutil.rmtree(member.path / ".gsd")
    assert "was removed" in member.gsd("audit", "--base", "origin/main", code=1).stdout
    assert "no journal" in member.gsd("audit", code=1).stderr


def test_a_streams_end_that_was_written_again_is_a_fault(member):
    member.project.tasks.quick("Last")
    member.commit()
    forge(member, "Last", "Oops")
    member.write(".gsd/QUICK.md", member.read(".gsd/QUICK.md").replace("Last", "Oops"))
    assert faults(member) == []
    [fault] = faults(member, base="HEAD")
    assert "task.added" in fault and fault.endswith("was altered.")


def test_a_second_version_of_an_event_in_a_new_file_is_a_fault(member):
    [path] = [each for each in journal_files(member) if b"Typo" in each.read_bytes()]
    forge(member, "Typo", "Oops")
    path.rename(path.with_name("new.jsonl"))
    member.git("checkout", "--", ".gsd")
    assert "differs from another copy" in faults(member, **BASE)[0] and faults(member) == faults(member, **BASE)


def test_an_event_in_the_place_of_one_that_the_base_has_gained_since_is_a_fault(member, team):
    other = team.join("other")
    other.project.decisions.add("Meanwhile")
    other.save()
    other.git("push", "-q")
    member.git("fetch", "-q")
    real = recorded(other, "Meanwhile")
    plant(member, "task.released", {}, stream=real.stream, version=real.version)
    assert "differs from another copy" in faults(member, **BASE)[0]


def test_a_redaction_that_gives_another_events_place_accounts_for_no_mask(member):
    member.project.redact("Add the table")
    masked, other = recorded(member, '"masks":'), recorded(member, "Cents")
    forge(member, f'[{{"stream":"{masked.stream}"', f'[{{"stream":"{other.stream}"')
    assert "has masks that no redaction asks for" in faults(member, **BASE)[0]


def test_a_line_that_a_skim_would_misread_is_a_fault(member):
    plant(member, "task.completed", {}, item=recorded(member, "Add the table").item)
    path = member.path / ".gsd/journal/events/planted-planted.jsonl"
    line, trailer = path.read_bytes().splitlines()
    body = b'{"type":"task.released","schema":1,"item":"a1","data":{},' + line[1:].partition(b',"hash"')[0]
    path.write_bytes(b'%s,"hash":"%s"}\n%s\n' % (body, hashlib.sha256(body + b"}").hexdigest().encode(), trailer))
    assert "can be read in two ways" in faults(member, **BASE)[0]


def test_a_branch_cannot_excuse_a_document_that_it_deletes(member):
    member.git("rm", "-q", PLAN)
    member.write(".gsd/milestones/.gitignore", "S01-PLAN.md")
    assert faults(member, **BASE) == [f"{PLAN} is missing."]


@pytest.mark.parametrize("winner", ["first", "other"])
def test_a_pull_request_that_met_anothers_label_is_pushed_with_the_documents_of_both(member, team, winner):
    member.git("switch", "-q", "main")
    other = team.join("other")
    for each in (member, other):
        for _ in range(0 if each.path.name == winner else 9):
            each.project.note(T01, "So that its clock is ahead")
        with Repo(each.gsd("worktree", "add", each.path.name).stdout.strip()).open() as inside:
            inside.milestones.add(f"Of {each.path.name}")
        each.project.worktrees.push(each.path.name)
    team.merge("worktree/other")
    place = Repo(member.path / ".gsd-worktrees/first")
    place.git("fetch", "-q")
    place.git("merge", "-q", "--no-edit", "origin/main")
    assert faults(place, **BASE) == faults(place) != []
    member.project.worktrees.push("first")
    assert faults(place, **BASE) == faults(place) == []


def test_a_broken_chain_and_a_damaged_file_are_faults(member):
    forge(member, "Cents", "Euros")
    assert "does not fit its stream's hash chain" in faults(member)[0]
    path = journal_files(member)[0]
    path.write_bytes(path.read_bytes()[:-30])
    assert f"{path.name} is refused: it was cut short" in faults(member)[0]


def test_masks_without_their_redaction_and_a_redaction_without_its_masks_are_faults(member):
    member.project.decisions.add(f"Token {SECRET}")
    member.save()
    before = journal_files(member)
    member.project.redact(SECRET)
    [redaction] = set(journal_files(member)) - set(before)
    aside = redaction.rename(member.path / "aside")
    assert "has masks that no redaction asks for" in faults(member, base="HEAD")[0]
    aside.rename(redaction)
    member.git("checkout", "--", ".gsd/journal")
    assert "still shows what was redacted" in faults(member, base="HEAD")[0]
    member.gsd("replay")
    assert faults(member, base="HEAD") == []


def test_other_line_ends_and_a_bom_change_nothing(member):
    member.project.tasks.complete(T01)
    for path in (*journal_files(member), *(member.path / ".gsd").rglob("*.md")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert faults(member) == faults(member, **BASE) == []
    member.commit()
    member.project.tasks.complete(T02)
    assert faults(member, base="HEAD") == []


def test_a_project_that_commits_no_documents_passes(member, team):
    member.prefer("git: {journal_only: true}")
    member.project.tasks.complete(T01)
    member.save()
    member.git("push", "-q", "origin", "pr")
    runner = team.join("runner", "--branch", "pr")
    assert not (runner.path / PLAN).exists() and faults(runner) == faults(runner, **BASE) == []
