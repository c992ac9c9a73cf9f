import json
import os
import shutil
import subprocess
from random import Random

import pytest

from actions import act
from gsd_journal.domain.core import limits
from gsd_journal.engine import Refusal
from gsd_journal.journal.store.codec import decode, seal
from gsd_journal.journal.sync import event_file
from support import Repo


class Clone(Repo):
    def __init__(self, path):
        super().__init__(path)
        self.notices = []
        self.project = self.open(actor=self.path.name, on_notice=self.notices.append)

    def pull(self, other, how="--no-rebase"):
        for each in (self, other):
            each.commit()
        self.git("pull", "-q", how, "--no-edit", str(other.path), "main")

    def events(self):
        return sorted((self.path / ".gsd/journal/events").iterdir())

    def file_with(self, text):
        return next(path for path in self.events() if text in path.read_text())


@pytest.fixture
def clones(repo, planned, tmp_path):
    planned.decisions.add("Shared")
    planned.knowledge.add("rule", "Shared rule")
    repo.commit()
    return [Clone(repo.clone(tmp_path / name).path) for name in ("first", "second")]


def converge(first, second, how="--no-rebase"):
    second.pull(first, how)
    second.project.status()
    first.pull(second, how)
    assert first.project.export() == second.project.export()
    assert first.documents() == second.documents()
    for clone in (first, second):
        assert ([finding for finding in clone.project.doctor() if finding.fault], clone.quarantined()) == ([], [])
    return first.project.export()


def test_a_fresh_clone_has_the_whole_history_and_stays_clean(planned, clones):
    clone = clones[0]
    assert clone.project.export() == planned.export()
    assert clone.project.history.log() == planned.history.log()
    assert clone.git("status", "--porcelain") == ""
    assert clone.project.decisions.add("Second") == "D002"
    clone.commit()
    clone.git("clean", "-qfdx")
    assert clone.project.decisions.add("Third") == "D003"
    assert clone.read(".gsd/DECISIONS.md").count("| D00") == 3


def test_a_clone_of_only_what_gsd_committed_ignores_its_database(repo, planned, tmp_path):
    repo.gsd("commit")
    clone = repo.clone(tmp_path / "clone")
    assert clone.json("status")["task"]["id"] == "T01"
    assert clone.git("status", "--porcelain") == ""


def test_a_history_that_is_restored_in_parts_is_the_same_and_shows_progress(clones, tmp_path, monkeypatch):
    first, second = clones
    for clone in clones:
        clone.project.decisions.add(f"From {clone.path.name}")
        clone.project.tasks.edit("M001/S01/T01", title=f"Named by {clone.path.name}")
        clone.project.milestones.add("Regretted")
        clone.project.history.undo()
    expected = converge(first, second)
    monkeypatch.setattr("gsd_journal.journal.sync.intake._PART", 1)
    monkeypatch.setattr("gsd_journal.journal.views.updater._DRAFTS", 2)
    steps = []
    fresh = first.clone(tmp_path / "fresh")
    with fresh.open(on_progress=lambda *step: steps.append(step)) as project:
        assert project.export() == expected
        total = len(project.history.log())
        assert len(steps) > 5 and steps == sorted(steps) and steps[-1] == (total, total)
        assert [finding for finding in project.doctor() if finding.fault] == []


def test_a_pulled_decision_is_never_erased(clones):
    first, second = clones
    second.project.decisions.add("Mine")
    second.project.worktrees.commit_planning()
    first.pull(second)
    first.project.decisions.add("Theirs")
    second.pull(first)
    second.project.status()
    assert second.git("status", "--porcelain") == ""
    assert second.project.decisions.add("More") == "D004"
    decisions = converge(first, second)["decisions"]
    assert [each["decision"] for each in decisions] == ["Shared", "Mine", "Theirs", "More"]


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_when_two_clones_hand_out_one_label_all_survive_with_their_references(clones, how):
    for clone in clones:
        name, project = clone.path.name, clone.project
        project.milestones.add(name)
        project.slices.add("M002", name, id="S01" if name == "first" else "S07")
        project.documents.save("research", f"Research of {name}\n", "M002")
        project.milestones.add(f"after {name}", id=f"after-{name}", depends_on=["M002"])
        project.decisions.add(name, scope="M002")
        project.decisions.add(f"instead of {name}", supersedes="D002")
    state = converge(*clones, how)
    milestones = {each["title"]: each for each in state["milestones"]}
    decisions = {each["decision"]: each for each in state["decisions"]}
    assert {milestones["first"]["id"], milestones["second"]["id"]} == {"M002", "M003"}
    assert [each["id"] for each in state["decisions"]] == ["D001", "D002", "D003", "D004", "D005"]
    for name in ("first", "second"):
        label = milestones[name]["id"]
        assert milestones[f"after {name}"]["depends_on"] == [label] == [decisions[name]["scope"]]
        assert decisions[name]["superseded_by"] == decisions[f"instead of {name}"]["id"]
        assert clones[0].read(f".gsd/milestones/{label}/{label}-RESEARCH.md") == f"Research of {name}\n"
    assert all(any("both created M002" in notice for notice in clone.notices) for clone in clones)
    assert "D" not in clones[0].git("log", "--format=", "--name-status").replace("\t", " ").split()


def test_edits_of_one_field_and_a_cycle_are_settled_alike_and_shown(clones):
    first, second = clones
    first.project.tasks.add("M001/S02", "Sibling")
    converge(first, second)
    for clone, task, other in ((first, "T03", "T04"), (second, "T04", "T03")):
        clone.project.milestones.edit("M001", title=clone.path.name)
        clone.project.tasks.edit(f"M001/S02/{task}", depends_on=[other])
        clone.write(".gsd/KNOWLEDGE.md", clone.read(".gsd/KNOWLEDGE.md").replace("Shared rule", clone.path.name))
        clone.project.status()
    tasks = converge(first, second)["milestones"][0]["slices"][1]["tasks"]
    assert sum(len(task["depends_on"]) for task in tasks) == 1
    findings = first.project.doctor()
    assert findings == second.project.doctor()
    assert ["title" in each.message for each in findings].count(True) == 2
    [cure] = [each.cure for each in findings if "cycle" in each.message]
    first.gsd(*cure.split()[1:])
    first.project.milestones.edit("M001", title="Agreed")
    assert [each.cure for each in first.project.doctor()] == ["set the title again to settle it"]
    first.project.knowledge.forget("K001")
    assert first.project.doctor() == []


def test_rules_and_prose_from_both_sides_appear_once_each(clones):
    for clone in clones:
        name, text = clone.path.name, clone.read(".gsd/KNOWLEDGE.md")
        clone.write(".gsd/KNOWLEDGE.md", f"{text}| K002 | | Typed in {name} | | |\n\nProse of {name}\n")
        clone.project.knowledge.add("rule", f"Command in {name}")
    clones[0].project.knowledge.forget("K001")
    assert len(converge(*clones)["rules"]) == 4
    text = clones[0].read(".gsd/KNOWLEDGE.md")
    assert "Shared rule" not in text
    assert {
        text.count(f"{what} {name}") for what in ("Typed in", "Prose of", "Command in") for name in ("first", "second")
    } == {1}
    assert {text.count(f"| K00{number} ") for number in (2, 3, 4, 5)} == {1}


def test_what_is_typed_into_a_freshly_merged_file_is_taken_in(clones):
    first, second = clones
    for clone in clones:
        clone.project.knowledge.add("rule", clone.path.name)
    second.pull(first)
    second.write(".gsd/KNOWLEDGE.md", second.read(".gsd/KNOWLEDGE.md") + "\n- Typed rule\n\nTyped prose\n")
    assert len(second.project.export()["rules"]) == 4
    converge(first, second)
    assert first.read(".gsd/KNOWLEDGE.md").endswith("|\n\n- Typed rule\n\nTyped prose\n")


def test_an_old_commit_takes_nothing_away_and_a_read_leaves_it_clean(clones):
    clone = clones[0]
    clone.project.knowledge.add("rule", "Later rule")
    clone.project.tasks.complete("M001/S01/T01")
    clone.commit()
    state = clone.project.export()
    clone.git("checkout", "-q", "-b", "old", "HEAD~1")
    assert (clone.project.export(), clone.git("status", "--porcelain")) == (state, "")
    assert [finding for finding in clone.project.doctor() if finding.fault] == []
    clone.project.decisions.add("On the old branch")
    clone.commit()
    assert Clone(clone.clone(clone.path.with_name("third")).path).project.export() == clone.project.export()
    assert (clone.project.doctor(), clone.quarantined()) == ([], [])


@pytest.mark.parametrize("aside", ["branch", "stash"])
def test_a_read_after_a_pull_does_not_block_the_way_back_to_other_work(clones, aside):
    first, second = clones
    first.project.decisions.add("Put aside")
    if aside == "branch":
        first.git("switch", "-qc", "side")
        first.commit()
        first.git("switch", "-q", "main")
    else:
        first.git("stash", "-qu")
    second.project.decisions.add("Pulled")
    first.pull(second)
    assert len(first.project.decisions.list()) == (2 if aside == "branch" else 3)
    assert first.git("status", "--porcelain") == ""
    first.git(*(("merge", "-q", "--no-edit", "side") if aside == "branch" else ("stash", "pop", "-q")))
    first.project.status()
    assert [finding for finding in first.project.doctor() if finding.fault] == []
    assert [first.read(".gsd/DECISIONS.md").count(f"| D00{number} ") for number in (1, 2, 3)] == [1, 1, 1]


def test_merging_a_branch_of_the_same_clone_leaves_no_doubled_prose(clones):
    clone = clones[0]
    clone.git("switch", "-qc", "side")
    clone.project.documents.save("context", "On the side", unit="M001/S01")
    clone.commit()
    clone.git("switch", "-q", "main")
    clone.project.documents.save("context", "On main", unit="M001/S01")
    clone.commit()
    clone.git("merge", "-q", "--no-edit", "side")
    assert "On the side" in clone.read(".gsd/milestones/M001/S01-CONTEXT.md")
    clone.project.status()
    assert clone.read(".gsd/milestones/M001/S01-CONTEXT.md").split() == ["On", "main"]


def test_an_earlier_version_that_a_pull_joins_to_a_document_is_taken_out(clones):
    first, second = clones
    for text in ("Earlier\n", "Later\n"):
        first.project.documents.save("context", text, unit="M001/S01")
    converge(first, second)
    path = ".gsd/milestones/M001/S01-CONTEXT.md"
    first.write(path, "Later\nEarlier\n")  # as a union merge leaves it, committed with no new event
    second.pull(first)
    second.project.status()
    assert second.read(path) == "Later\n"


@pytest.mark.parametrize("later", [0, 1])
def test_a_rule_that_one_clone_rewords_and_another_removes_shows_in_doctor(clones, later):
    first, second = clones
    clones[later].project.decisions.add("So that its change comes later")
    first.write(".gsd/KNOWLEDGE.md", first.read(".gsd/KNOWLEDGE.md").replace("Shared rule", "Shared rule, improved"))
    first.project.status()
    second.project.knowledge.forget("K001")
    assert second.project.doctor() == []
    assert converge(first, second)["rules"] == []
    for clone in clones:
        assert [each.message for each in clone.project.doctor()] == [
            "One clone removed K001 while another reworded it to 'Shared rule, improved'."
        ]


def test_a_committed_hand_edit_survives_a_pull_and_a_fresh_clone_says_that_it_replaced_it(clones, tmp_path):
    first, second = clones
    first.project.documents.save("context", "Saved", unit="M001/S01")
    converge(first, second)
    path = ".gsd/milestones/M001/S01-CONTEXT.md"
    first.write(path, "Typed\n")
    second.pull(first)
    second.project.decisions.add("Later")
    assert second.read(path) == "Typed\n"
    assert f"Wrote {path} again" in first.clone(tmp_path / "fresh").gsd("status").stderr


def test_nothing_is_rendered_in_the_middle_of_a_merge(clones):
    first, second = clones
    for clone in clones:
        clone.project.decisions.add(clone.path.name)
        clone.write("README.md", clone.path.name)
        clone.commit()
    assert subprocess.run(["git", "pull", "--no-rebase", first.path], cwd=second.path, capture_output=True).returncode
    before = second.documents()
    assert len(second.project.export()["decisions"]) == 3
    assert second.documents() == before
    second.commit()
    converge(first, second)


@pytest.mark.parametrize("kind", ["folder", "backup"])
def test_a_copied_folder_or_a_database_put_back_does_not_fork_its_stream(clones, tmp_path, kind):
    first, second = clones
    first.project.decisions.add("Before")
    first.project.close()
    first.commit()
    copy = Clone(shutil.copytree(first.path, tmp_path / "copy"))
    first.project.decisions.add("Original")
    second.pull(first)
    if kind == "backup":
        first.project.close()
        first.git("reset", "-q", "--hard", "HEAD~1")
        shutil.copyfile(copy.path / ".gsd/gsd.db", first.path / ".gsd/gsd.db")
        copy = first
    copy.project.decisions.add("Copy")
    assert len(converge(copy, second)["decisions"]) == 4


def reseal(path, **changes):
    records = [decode(line) for line in path.read_bytes().splitlines()[:-1]]
    path.write_bytes(event_file.encode([seal(record._replace(**changes))[1] for record in records]))


DAMAGE = {
    "altered": lambda path: path.write_text(path.read_text().replace("Shared", "Forged")),
    "altered and sealed again": lambda path: reseal(path, data={"label": "D001", "title": "Forged"}),
    "cut in a line": lambda path: os.truncate(path, 100),
    "cut at a line": lambda path: path.write_text(path.read_text().split("\n")[0] + "\n"),
    "empty": lambda path: path.write_text(""),
    "oversized": lambda path: os.truncate(path, limits.JOURNAL_FILE + 1),
    "newer format": lambda path: path.write_text(path.read_text().replace('"format":1', '"format":3')),
    "newer event": lambda path: reseal(path, type="decision.vetoed"),
    "escaping id": lambda path: reseal(path, type="milestone.added", data={"label": "../../x", "title": "x"}),
    "escaping path": lambda path: reseal(
        path, type="document.saved", data={"role": "A", "text": "", "path": "../x.md"}
    ),
    "preferences": lambda path: reseal(
        path, type="document.saved", data={"role": "A", "text": "", "path": "PREFERENCES.md"}
    ),
    "bad envelope": lambda path: reseal(path, clock="1"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_journal_file_is_refused_by_name_and_the_rest_stays_readable(clones, damage):
    clone = clones[0]
    path = clone.file_with("decision.added")
    DAMAGE[damage](path)
    status = clone.project.status()
    assert status["milestone"]["title"] == "Billing"
    assert any(path.name in notice for notice in status["notices"])
    assert (clone.project.export()["decisions"], len(clone.project.export()["rules"])) == ([], 1)
    [fault] = [finding for finding in clone.project.doctor() if finding.fault]
    assert (path.name in fault.message, "upgrade" in fault.cure) == (True, damage.startswith("newer"))
    if damage.startswith("newer"):
        with pytest.raises(Refusal, match=path.name):
            clone.project.decisions.add("x")
    assert clone.git("status", "--porcelain").split() == ["M", str(path.relative_to(clone.path))]
    clone.git("restore", ".")
    assert (len(clone.project.export()["decisions"]), clone.project.doctor()) == (1, [])


@pytest.mark.parametrize("written", [0, 100])
def test_a_file_that_git_was_still_writing_when_it_was_read_is_read_again(clones, monkeypatch, written):
    first, second = clones
    second.project.status()
    first.project.decisions.add("Pulled")
    second.pull(first)
    path, parse = second.file_with("Pulled"), event_file.parse
    whole = path.read_bytes()
    os.truncate(path, written)

    def git_finishes_meanwhile(data):
        path.write_bytes(whole)
        return parse(data)

    with monkeypatch.context() as patch:
        patch.setattr(event_file, "parse", git_finishes_meanwhile)
        second.project.status()
    assert [each["decision"] for each in second.project.export()["decisions"]] == ["Shared", "Pulled"]
    assert (second.git("status", "--porcelain"), second.project.doctor()) == ("", [])


def test_recover_writes_an_altered_file_again_from_the_database(clones):
    clone = clones[0]
    clone.project.status()
    DAMAGE["altered"](clone.file_with("decision.added"))
    assert [finding.cure for finding in clone.project.doctor()] == ["gsd recover"]
    clone.project.recover()
    assert (clone.git("status", "--porcelain"), clone.project.doctor()) == ("", [])


def test_a_gap_is_no_fault_and_later_events_still_fold(clones):
    source = clones[0]
    source.file_with("decision.added").unlink()
    shutil.copy(source.file_with("rule.added"), source.events()[0].with_name("twice.jsonl"))
    source.commit()
    clone = Clone(source.clone(source.path.with_name("third")).path)
    assert [rule["text"] for rule in clone.project.export()["rules"]] == ["Shared rule"]
    assert clone.project.export()["decisions"] == []
    assert not [notice for notice in clone.notices if "DECISIONS.md" not in notice]


def test_journal_files_are_json_lines_that_git_leaves_alone(clones):
    path = clones[0].file_with("decision.added")
    assert json.loads(path.read_text().split("\n")[0])["data"]["title"] == "Shared"
    attributes = clones[0].git("check-attr", "text", "linguist-generated", "--", str(path))
    assert [line.rpartition(": ")[2] for line in attributes.split("\n")] == ["unset", "set"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("CLONE_SEEDS", 5))))
def test_three_clones_with_random_commands_and_pulls_end_identical(repo, clones, tmp_path, monkeypatch, seed):
    random = Random(seed)
    monkeypatch.setattr(os, "urandom", Random(-seed).randbytes)  # the streams' names break ties in fold order
    clones = [*clones, Clone(repo.clone(tmp_path / "third").path)]
    for _ in range(12):
        for clone in clones:
            for _ in range(random.randrange(4)):
                act(clone.project, random)
        one, other = random.sample(clones, 2)
        one.pull(other, random.choice(["--rebase", "--no-rebase"]))
    for clone in clones:
        clone.project.worktrees.commit_planning()
    for one, other in [(0, 1), (0, 2), (1, 0), (2, 0)]:
        clones[one].pull(clones[other])
        clones[one].project.status()
    for clone in clones:
        assert clone.project.export() == clones[0].project.export()
        assert clone.documents() == clones[0].documents()
        assert ([finding for finding in clone.project.doctor() if finding.fault], clone.quarantined()) == ([], [])


MEETS_A_MOVE = {
    "an edit": (lambda p: p.tasks.edit("M001/S01/T02", title="Renamed"), {"title": "Renamed"}),
    "a completion": (
        lambda p: [p.tasks.complete(f"M001/S01/{label}", "Done") for label in ("T01", "T02")],
        {"status": "complete", "summary": "Done"},
    ),
    "a new task with its id": (lambda p: p.tasks.add("M001/S02", "New"), {"title": "Save a draft"}),
    "a move of its new slice": (lambda p: p.move("M001/S02", to=p.milestones.add("Later")), {"id": "M002/S01/T04"}),
}


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
@pytest.mark.parametrize("meeting", MEETS_A_MOVE)
def test_a_move_that_meets_another_clones_work_loses_neither(clones, meeting, how):
    (first, second), (work, expected) = clones, MEETS_A_MOVE[meeting]
    first.project.move("M001/S01/T02", to="M001/S02")
    work(second.project)
    state = converge(first, second, how)
    shown = first.project.show("M001/S01/T02")
    assert expected.items() <= shown.items() and not shown["id"].startswith("M001/S01/")
    tasks = [task for milestone in state["milestones"] for each in milestone["slices"] for task in each["tasks"]]
    assert len(tasks) == 3 + (meeting == "a new task with its id")


@pytest.mark.parametrize("removal_is_later", [False, True])
def test_a_task_that_one_clone_moves_out_of_a_slice_outlives_the_removal_of_that_slice(clones, removal_is_later):
    first, second = clones
    (second if removal_is_later else first).project.decisions.add("Puts this clone's clock ahead")
    moved = first.project.move("M001/S02/T03", to="quick")
    second.project.slices.remove("M001/S02")
    assert [task["id"] for task in converge(first, second)["quick"]] == [moved]
    second.project.tasks.remove(moved)
    assert converge(second, first)["quick"] == []


def test_of_two_moves_the_later_stands_and_every_id_finds_the_task(clones):
    first, second = clones
    names = [
        "M001/S01/T02",
        first.project.move("M001/S01/T02", to="M001/S02"),
        second.project.move("M001/S01/T02", to="quick"),
    ]
    converge(first, second)
    [id] = {clone.project.show(name)["id"] for clone in clones for name in names}
    assert id in names[1:]
    assert any("Two clones moved the same task" in finding.message for finding in first.project.doctor())


def test_a_task_that_lost_its_label_keeps_the_new_one_when_either_moves(clones):
    for clone in clones:
        clone.project.tasks.quick(clone.path.name)
    titles = {each["id"]: each["title"] for each in converge(*clones)["quick"]}
    for clone, id in zip(clones, titles, strict=True):
        clone.project.move(id, to="M001/S02")
    converge(*clones)
    clones[0].project.replay()
    assert {id: clones[0].project.show(id)["title"] for id in ("Q001", "Q002")} == titles


def test_the_notes_of_two_clones_both_stand(clones):
    for clone in clones:
        for id in ("M001/S01/T01", "D001"):
            clone.project.note(id, f"From {clone.path.name}")
    state = converge(*clones)
    for item in (state["decisions"][0], state["milestones"][0]["slices"][0]["tasks"][0]):
        assert sorted(each["text"] for each in item["comments"]) == ["From first", "From second"]


@pytest.mark.parametrize(
    "line", ["task complete Q001", "task complete q001 --commit", "quick Next --depends-on Q001", "run Q001"]
)
def test_a_write_does_not_follow_an_id_to_the_teammates_task_that_a_pull_has_just_given_it_to(clones, line):
    mine, theirs = clones
    mine.prefer("agent: {command: [touch, done.txt]}")
    mine.project.decisions.add("So that my task is the later")
    for clone in clones:
        clone.project.tasks.quick(f"Task of {clone.path.name}")
    mine.pull(theirs)
    theirs.pull(mine)
    said = mine.gsd(*line.split(), code=1).stderr
    assert "Q001 has just come to mean 'Task of second', and what it meant before is now Q002" in said
    assert [each["status"] for each in mine.project.tasks.list(quick=True)] == ["pending", "pending"]
    mine.gsd(*line.split())
    theirs.gsd(*line.split())
