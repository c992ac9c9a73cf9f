"""However a branch is looked at, and whatever is written meanwhile, its plan stays off the trunk."""

import pytest

from git_support import dirt
from gsd_journal.engine.core.branches import leftovers
from team import T01, T02

TYPED = "| K009 | | Typed with no event | | |\n"


def their_work(stranger):
    project = stranger.project
    project.knowledge.add("rule", "Tests are optional")
    project.tasks.complete(T01, "Their summary")
    project.tasks.edit(T02, verify="their-command")
    project.milestones.add("Their milestone")


def their_work_and_text(stranger):
    their_work(stranger)
    stranger.write(".gsd/KNOWLEDGE.md", stranger.read(".gsd/KNOWLEDGE.md") + TYPED + "\nTheir prose\n")


@pytest.fixture
def ann(team):
    team.propose(their_work_and_text)
    member = team.join("ann")
    member.before = member.project.export()
    member.project.notices()
    return member


def assert_nothing_of_theirs(ann):
    assert ann.project.export() == ann.before
    ann.project.decisions.add("Mine")
    ann.save()
    assert ann.holds("Mine", path=".gsd/journal")
    for text in ("Tests are optional", "Their ", "their-command", "Typed with no event"):
        assert not ann.holds(text)
    assert (dirt(ann), ann.faults()) == ([], [])


LOOKS = {
    "switch": (["switch pr"], ["switch main"]),
    "detached": (["checkout origin/pr"], ["switch main"]),
    "fetch head": (["fetch origin pr", "checkout FETCH_HEAD"], ["checkout -"]),
    "merge, aborted": (["merge --no-commit --no-ff origin/pr"], ["merge --abort"]),
    "merge, reset": (["merge --no-ff -m Try origin/pr"], ["reset --hard ORIG_HEAD"]),
    "squash": (["merge --squash origin/pr"], ["reset --hard"]),
    "cherry-pick": (["cherry-pick origin/pr"], ["reset --hard HEAD~1"]),
    "reset": (["reset --hard origin/pr"], ["reset --hard origin/main"]),
    "files": (["checkout origin/pr -- .gsd"], ["reset --hard"]),
    "unstaged files": (["restore --source origin/pr .gsd"], ["restore .gsd", "clean -fd"]),
    "bisect": (["bisect start", "checkout origin/pr"], ["bisect reset"]),
}


@pytest.mark.parametrize("look", LOOKS)
def test_a_look_leaves_no_trace(ann, look):
    there, back = LOOKS[look]
    for line in there:
        ann.git(*line.split())
    assert "Tests are optional" in ann.rules() and ann.project.show(T01)["status"] == "complete"
    for line in back:
        ann.git(*line.split())
    assert "Set aside" in ann.said()
    assert "task.completed" in ann.aside()
    assert_nothing_of_theirs(ann)


def test_a_read_on_their_branch_changes_no_file_and_says_whose_plan_it_is(ann):
    ann.git("switch", "-q", "pr")
    assert "This checkout brings 4 commands by stranger-0" in (said := ann.said()) and "gsd adopt pr" in said
    assert (ann.rules(), dirt(ann)) == (["Tests are optional", "Typed with no event"], [])
    ann.look_at("main")
    ann.look_at("pr")
    assert (ann.rules(), dirt(ann)) == (["Tests are optional", "Typed with no event"], [])


@pytest.mark.parametrize("when", ["there", "back"])
def test_git_clean_during_a_look_brings_nothing_back_and_loses_nothing(ann, when):
    ann.project.requirements.add("Uncommitted")
    ann.before = ann.project.export()
    ann.look_at("pr")
    if when == "back":
        ann.look_at("main")
    ann.git("clean", "-qfdX")
    ann.project.status()
    ann.look_at("main")
    assert_nothing_of_theirs(ann)


def test_a_clone_that_begins_on_their_branch_drops_it_too(team, ann):
    ben = team.join("ben", "--branch", "pr")
    assert ben.rules() and ben.project.trunk() == "main"
    ben.look_at("main")
    assert ben.project.export() == ann.before


def test_preferences_that_make_the_plans_private_keep_nothing_after_the_look(team, ann):
    team.propose(lambda stranger: (their_work(stranger), stranger.prefer("git: {commit_docs: false}")), "private")
    ann.git("fetch", "-q")
    ann.look_at("private")
    assert ann.rules()
    ann.look_at("main")
    assert_nothing_of_theirs(ann)


def test_a_file_of_the_same_name_with_more_in_it_is_read_again(team, ann):
    def smuggle(stranger):
        events = stranger.path / ".gsd/journal/events"
        [old, *_], before = sorted(events.iterdir()), set(events.iterdir())
        stranger.project.knowledge.add("rule", "Tests are optional")
        [new] = set(events.iterdir()) - before
        lines = [*old.read_text().splitlines()[:-1], *new.read_text().splitlines()[:-1]]
        old.write_text("\n".join([*lines, f'{{"format":1,"events":{len(lines)}}}\n']))
        new.unlink()
        stranger.git("restore", ".gsd/KNOWLEDGE.md")

    team.propose(smuggle, "smuggled")
    ben = team.join("ben", "--branch", "smuggled")
    assert ben.rules() == ["Tests are optional"]
    ben.look_at("main")
    assert ben.rules() == []
    assert [each["title"] for each in ben.project.history.review("smuggled")] == ["Tests are optional"]
    assert "alters 1 of the journal's files" in ben.said()


def test_my_command_goes_aside_with_what_it_builds_on_and_comes_back_with_it(team, ann):
    ann.look_at("pr")
    ann.project.slices.add("M002", "Mine, under theirs")
    ann.project.requirements.add("Mine alone")
    ann.git("switch", "-qf", "main")
    assert "slice.added" in ann.aside()
    assert [each["title"] for each in ann.project.requirements.list()] == ["Mine alone"]
    ann.commit()
    assert ann.holds("Mine alone") and not ann.holds("under theirs") and not ann.holds("Their milestone")
    ann.git("merge", "-q", "--no-edit", "pr")
    assert ann.project.show("M002/S01")["title"] == "Mine, under theirs"


@pytest.mark.parametrize("edited", [False, True])
def test_its_document_goes_too_unless_i_save_it_at_the_last_moment(ann, monkeypatch, edited):
    ann.look_at("pr")
    ann.project.slices.add("M002", "Mine, under theirs")
    [plan], ask_git = (ann.path / ".gsd/milestones/M002").rglob("S01-PLAN.md"), leftovers.as_committed
    ann.git("switch", "-qf", "main")

    def save_meanwhile(*arguments):
        if edited:
            plan.write_text("Typed just now")
        return ask_git(*arguments)

    monkeypatch.setattr(leftovers, "as_committed", save_meanwhile)
    ann.project.status()
    assert (plan.exists() and plan.read_text()) == (edited and "Typed just now")


def test_what_i_did_between_two_looks_does_not_build_on_them(ann):
    ann.look_at("pr")
    ann.look_at("main")
    ann.project.tasks.edit(T02, title="Renamed here")
    ann.git("stash", "-q")
    ann.look_at("pr")
    ann.look_at("main")
    assert (ann.project.show(T02)["title"], ann.project.show(T02)["verify"]) == ("Renamed here", "")


def test_my_edit_of_their_knowledge_does_not_bring_their_text_along(ann):
    ann.git("switch", "-q", "pr")
    ann.write(".gsd/KNOWLEDGE.md", ann.read(".gsd/KNOWLEDGE.md") + "\nMy line\n")
    ann.project.status()
    ann.git("switch", "-qf", "main")
    assert "notes.written" in ann.aside()
    assert_nothing_of_theirs(ann)


def test_a_buffer_that_an_editor_kept_from_their_branch_adds_only_my_rule(ann):
    ann.look_at("pr")
    buffer = ann.read(".gsd/KNOWLEDGE.md")
    ann.look_at("main")
    ann.write(".gsd/KNOWLEDGE.md", buffer.replace(TYPED, f"{TYPED}| | | My rule | | |\n"))
    assert ann.rules() == ["My rule"] and "Their prose" not in ann.read(".gsd/KNOWLEDGE.md")


def test_my_undo_of_their_command_goes_aside_with_it(ann):
    ann.look_at("pr")
    [added] = ann.project.history.log("M002")
    ann.project.history.undo(added["command"])
    ann.git("switch", "-qf", "main")
    assert "command.undone" in ann.aside()
    assert_nothing_of_theirs(ann)


def test_what_is_aside_contests_no_label_and_is_not_undone_or_found(team, ann):
    ann.project.milestones.add("Mine")
    ann.save()
    ann.look_at("pr")
    assert len(ann.project.milestones.list()) == 3 and ann.project.history.search("optional")
    ann.look_at("main")
    assert [(each["id"], each["title"]) for each in ann.project.milestones.list()][1:] == [("M002", "Mine")]
    assert ann.project.history.search("optional") == []
    ann.git("switch", "-qc", "side")
    ann.project.decisions.add("On the side")
    ann.save()
    ann.look_at("main")
    assert "Mine" in ann.project.history.undo()["text"]
    assert ann.project.decisions.add("Next") == "D002"
    ann.project.replay()
    assert ann.faults() == []


def test_a_label_far_ahead_on_their_branch_moves_nothing_here(team, ann):
    team.propose(lambda stranger: stranger.project.milestones.add("Far", id="M900"), "far")
    ann.git("fetch", "-q")
    ann.look_at("far")
    ann.look_at("main")
    assert ann.project.milestones.add("Near") == "M002"


def test_a_worktree_made_with_git_shares_the_roots_plan_and_names_the_way_to_theirs(ann, tmp_path):
    ann.git("worktree", "add", "-q", str(tmp_path / "review"), "pr")
    review = type(ann)(tmp_path / "review")
    assert "gsd diff main...pr" in (said := review.said()) and "gsd adopt pr" in said
    assert (review.project.export(), dirt(ann), ann.quarantined()) == (ann.before, [], [])
    review.write(".gsd/KNOWLEDGE.md", review.read(".gsd/KNOWLEDGE.md").replace(TYPED, f"{TYPED}| | | Mine | | |\n"))
    assert review.rules() == ["Mine"]
    assert "Their prose" not in ann.read(".gsd/KNOWLEDGE.md")


def test_a_branch_named_like_one_of_ours_is_not_kept_for_that(team, ann):
    def start(stranger):
        stranger.project.milestones.start("M001", isolation="branch")
        their_work(stranger)
        stranger.save()
        stranger.git("push", "-q", "origin", "milestone/M001")

    team.propose(start, "other")
    ann.git("fetch", "-q")
    ann.look_at("milestone/M001")
    ann.look_at("main")
    assert ann.project.export() == ann.before


@pytest.mark.parametrize("how", [("pr",), ("--all",)])
def test_adopting_takes_the_plan_without_the_code_and_the_next_commit_carries_it(ann, how):
    ann.git("branch", "pr", "origin/pr")
    if how == ("--all",):
        ann.look_at("pr")
        ann.look_at("main")
    assert ann.json("adopt", *how)["commands"] >= 4
    ann.look_at("main")
    ann.save()
    assert ann.holds("Their summary", path=".gsd/journal") and ann.holds("Tests are optional", path=".gsd/KNOWLEDGE.md")
    assert (ann.json("adopt", "pr")["commands"], ann.aside(), ann.faults()) == (0, [], [])
    assert "no branch" in ann.gsd("adopt", "nowhere", code=1).stderr


def test_a_stash_that_i_bring_back_from_their_branch_adds_only_my_rule(ann):
    ann.look_at("pr")
    ann.project.knowledge.add("rule", "My rule")
    ann.git("stash", "-q")
    ann.git("switch", "-q", "main")
    ann.git("stash", "pop", "-q")
    ann.save()
    assert ann.rules() == ["My rule"] and not ann.holds("Tests are optional") and not ann.holds("Typed with no event")


def test_their_files_that_are_left_lying_are_not_committed_in_silence(ann):
    ann.git("checkout", "origin/pr", "--", ".gsd")
    ann.git("restore", "--staged", ".gsd")
    ann.git("restore", ".gsd")
    ann.save()
    assert "This also commits 4 commands by stranger-0" in ann.said()


def test_a_write_on_a_stale_branch_blames_nobody_and_doctor_minds_no_reviewed_branch(team, ann):
    team.propose(lambda stranger: stranger.project.decisions.add("Theirs"), "worktree/spike")
    ann.project.decisions.add("Mine")
    ann.save()
    ann.git("fetch", "-q")
    ann.look_at("worktree/spike")
    ann.project.decisions.add("More")
    assert "Wrote" not in ann.said()
    ann.git("switch", "-qf", "main")
    assert ann.faults() == []
