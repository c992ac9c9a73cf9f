import json
import os
import random
import subprocess

import pytest

from agent_scripts import Agent
from audit_support import SECRET, T01, T02, faults, forge, journal_files, leak, plant, purge, traces
from git_support import Shop, dirt
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.engine import Refusal
from killing import kills
from support import Repo


def publish(member):
    member.save()
    member.git("push", "-q")


def pull(member):
    member.git("pull", "-q", "--no-rebase", "--no-edit")
    return member.said()


@pytest.fixture
def leaked(team):
    """Three clones that all hold the secret, as the trunk does."""
    first = team.join("first")
    leak(first, first.project)
    publish(first)
    others = [team.join(name) for name in ("second", "third")]
    for member in others:
        assert member.project.history.search(SECRET) and member.project.reports.write()
    return first, *others


def test_a_write_that_holds_a_token_warns_and_no_commit_message_repeats_it(repo, planned):
    repo.write("db/schema.sql", "")
    done = repo.gsd("task", "complete", T01, "--summary", f"Signed in with {SECRET}", "--commit")
    assert "a GitHub token" in done.stderr and "gsd redact" in done.stderr and SECRET not in done.stderr
    assert f"Signed in with {MASK}" in repo.git("log", "-1") and SECRET[4:12] not in repo.git("log")
    assert repo.gsd("decision", "add", "Plain words").stderr == ""


def test_before_any_commit_no_trace_is_left(repo, planned):
    leak(repo, planned)
    kinds = {path.split("/")[1] for path in traces(repo) if path.startswith(".gsd")}
    assert kinds >= {"journal", "runtime", "exec", "quarantine", "reports", "milestones", "KNOWLEDGE.md", "gsd.db-wal"}
    result = planned.redact(SECRET)
    assert traces(repo) == []
    assert (result["commits"], result["left"], result["ids"]) == ([], [], [T01, "D001", "M001", "K001"])
    assert planned.show(T01)["summary"] == f"Used {MASK}, twice: {MASK}"
    assert MASK in repo.read(".gsd/reports/project-report.html")
    assert planned.doctor() == [] and planned.history.search(SECRET) == [] and planned.history.search("twice")
    planned.worktrees.commit_planning()
    assert SECRET[4:] not in repo.git("log", "--all", "-p") and faults(repo) == []


def test_replay_time_travel_and_a_restore_stay_whole(repo, planned):
    leak(repo, planned)
    [completion] = planned.history.log(type="task.completed")
    planned.redact(SECRET)
    state, documents = planned.export(), repo.documents()
    assert planned.show(T01, at=completion["position"] - 1)["description"] == f"Log in with {MASK}"
    planned.replay()
    assert (planned.export(), repo.documents()) == (state, documents)
    planned.close()
    (repo.path / ".gsd/gsd.db").unlink()
    assert planned.export() == state and planned.doctor() == []
    planned.close()
    repo.lose_database()
    assert (planned.export(), planned.doctor(), traces(repo)) == (state, [], [])


def test_it_reaches_every_byte_of_three_clones_and_lists_the_commits(leaked, team):
    first, second, third = leaked
    third.write(".gsd/exec/attempt/stderr", f"401 for {SECRET}")
    result = first.project.redact(SECRET)
    assert [each["id"] for each in result["commits"]] == [first.git("rev-parse", "HEAD")]
    publish(first)
    assert "Masked what first redacted" in pull(second)
    third.project.worktrees.sync()
    for member in (*leaked, team.join("fresh")):
        assert member.project.export() == first.project.export()
        assert (traces(member), dirt(member), faults(member, base="HEAD~")) == ([], [], [])
        assert [each for each in member.project.doctor() if each.fault] == []


def test_a_clone_redacts_the_copies_that_the_redactor_never_saw(leaked):
    first, second, third = leaked
    second.project.tasks.complete(T02, summary=f"Also {SECRET}")
    second.save()
    first.project.redact(SECRET)
    publish(first)
    assert "It stood in 1 more here" in pull(second)
    assert traces(second) == []
    publish(second)
    for member in (first, third):
        pull(member)
        assert (traces(member), member.project.show(T02)["summary"]) == ([], f"Also {MASK}")


@pytest.mark.parametrize("shared", ["p%40ss%2Fw0rd", "p@ss/w0rdp@ss/w0rd", "p\\@ss\\/w0rd"])
def test_it_does_so_however_the_shared_event_spelt_the_text(team, shared):
    first = team.join("first")
    first.project.decisions.add(f"Use {shared}")
    publish(first)
    second = team.join("second")
    second.project.note(T01, "Try p@ss/w0rd")
    second.save()
    first.project.redact("p@ss/w0rd")
    publish(first)
    pull(second)
    assert traces(second, "w0rd") == []


def test_the_beginning_of_a_secret_is_never_taken_for_one(team):
    address, first = "postgres://app:hunter2@db/x", team.join("first")
    first.project.tasks.complete(T01, summary=f"{'x' * 191} {address}")
    first.project.documents.save("context", f"{'Long. ' * 50}We chose postgres", "M001")
    publish(first)
    second = team.join("second")
    second.project.tasks.complete(T02)
    second.project.slices.complete("M001/S01", summary=f"- T01: {'x' * 191} postgres")
    second.save()
    first.project.redact(address)
    publish(first)
    pull(second)
    publish(second)
    pull(first)
    assert first.project.show("M001/S01")["summary"].endswith(MASK)
    assert "We chose postgres" in first.read(".gsd/milestones/M001/M001-CONTEXT.md")


def test_a_write_on_the_redactions_branch_does_not_put_the_text_back(leaked, team):
    second = leaked[1]
    team.propose(lambda stranger: stranger.project.redact(SECRET))
    second.git("fetch", "-q")
    second.look_at("pr")
    assert [each["kind"] for each in second.project.history.review("pr", base="main")] == ["redaction"]
    second.project.decisions.add("More")
    second.save()
    assert not second.holds(SECRET) and faults(second, base="main") == second.faults() == []
    second.look_at("main")
    assert second.decisions()[0] == f"Token {SECRET}"


@pytest.mark.parametrize(
    ("type", "schema", "data"),
    [("task.poked", 1, json.loads('{"a":' * 600 + "1" + "}" * 600)), ("project.redacted", 2, {})],
    ids=["deep", "later"],
)
def test_an_odd_event_of_a_later_release_stops_no_redaction(repo, planned, type, schema, data):
    plant(repo, type, data, item="project", schema=schema, extra={"optional": True})
    planned.decisions.add(f"Token {SECRET}")
    repo.commit()
    assert planned.redact(SECRET)["events"] == 1 and traces(repo) == faults(repo) == []


def test_the_purge_leaves_every_branch_whole_and_no_commit_with_the_text(leaked, team):
    first, second, _ = leaked
    second.git("switch", "-qc", "pr")
    second.project.tasks.add("M001/S02", "Theirs ==> \\1 ü", description=f"Try {SECRET}")
    second.commit(f"Use {SECRET}")
    second.git("push", "-q", "origin", "pr")
    first.git("fetch", "-q")
    first.project.redact(SECRET)
    publish(first)
    purge(first, team.host)
    fresh = team.join("fresh")
    assert SECRET[4:] not in fresh.git("log", "--all", "-p", "--text")
    assert fresh.project.export() == first.project.export() and faults(fresh) == fresh.faults() == []
    assert fresh.project.show("D001", at="HEAD~")["decision"] == f"Token {MASK}"
    fresh.look_at("pr")
    assert fresh.project.show("M001/S02/T04")["description"] == f"Try {MASK}"
    assert faults(fresh, base="origin/main") == []


def test_what_only_a_stash_holds_needs_no_purge(repo, planned):
    repo.commit()
    planned.decisions.add(f"Token {SECRET}")
    repo.git("stash", "-qu")
    said = repo.gsd("redact", SECRET, "--yes").stdout
    assert "drop any stash" in said and "filter-repo" not in said


def test_what_is_meant_for_a_pull_request_shows_no_token_and_the_audit_names_it(repo, planned):
    repo.commit()
    planned.tasks.complete(T01, summary=f"Used {SECRET}")
    repo.commit()
    for command in ("diff HEAD~...HEAD --format md", "digest"):
        assert f"Used {MASK}" in repo.gsd(*command.split()).stdout
    assert "1 of these events holds what looks like a GitHub token" in repo.gsd("audit", "--base", "HEAD~").stdout


def test_a_fetch_erases_the_database_and_leaves_the_committed_files_to_the_pull(leaked):
    first, second, _ = leaked
    first.project.redact(SECRET)
    publish(first)
    second.git("fetch", "-q")
    assert SECRET not in json.dumps(second.project.export()) and dirt(second) == []
    assert set(traces(second)) <= set(second.git("ls-files").split("\n"))
    pull(second)
    assert traces(second) == []


@pytest.mark.parametrize("fresh", [False, True])
def test_an_old_commit_does_not_bring_it_back(leaked, team, fresh):
    member, old = leaked[0], leaked[0].git("rev-parse", "HEAD")
    member.project.redact(SECRET)
    publish(member)
    member = team.join("fresh") if fresh else member
    member.git("switch", "-q", "--detach", old)
    assert SECRET not in json.dumps([member.project.export(), member.project.history.log(all=True)])
    assert member.rules() == [f"Deploy with {MASK}"] and dirt(member) == []
    assert set(traces(member)) <= set(member.git("ls-files").split("\n"))
    member.git("switch", "-q", "main")
    assert (member.rules(), traces(member), dirt(member)) == ([f"Deploy with {MASK}"], [], [])


def test_nor_does_a_rule_that_was_committed_before_gsd_had_read_it(team):
    member = team.join("first")
    member.write(".gsd/KNOWLEDGE.md", member.read(".gsd/KNOWLEDGE.md") + f"\n- {SECRET}\n")
    member.commit("Typed")
    member.project.decisions.add("Later")
    member.save()
    member.project.redact(SECRET)
    member.save()
    member.look_at(member.git("branch", "old", "HEAD~2") or "old")
    assert member.rules() == [MASK] and traces(member) == [".gsd/KNOWLEDGE.md"]


@pytest.mark.parametrize("rule", ["pa_ss*word1", "Deploy with pa_ss*word1 | or not"])
@pytest.mark.parametrize("typed", [False, True])
def test_nor_does_an_editor_that_saves_the_file_as_it_was(repo, planned, rule, typed):
    if typed:
        repo.write(".gsd/KNOWLEDGE.md", repo.read(".gsd/KNOWLEDGE.md") + f"\n- {rule}\n\n## Mine\n\nSee pa_ss*word1.\n")
    else:
        planned.knowledge.add("rule", rule)
    planned.status()
    buffer = repo.read(".gsd/KNOWLEDGE.md")
    planned.redact("pa_ss*word1")
    repo.write(".gsd/KNOWLEDGE.md", buffer.replace("## Rules\n", "## Rules\n\n- Same length\n"))
    assert {each["text"] for each in planned.knowledge.list()} == {rule.replace("pa_ss*word1", MASK), "Same length"}
    assert traces(repo, "word1") == []


def test_nor_does_a_commit_of_the_file_as_git_had_it(repo, planned):
    planned.knowledge.add("rule", f"Deploy with {SECRET}")
    repo.commit()
    planned.redact(SECRET)
    repo.commit()
    repo.git("checkout", "HEAD~", "--", ".gsd/KNOWLEDGE.md")
    assert SECRET[4:12] not in repo.gsd("commit").stderr
    assert SECRET not in repo.git("show", "HEAD:.gsd/KNOWLEDGE.md") and traces(repo) == []


def test_an_agent_that_is_at_work_may_write_it_again_and_that_is_said(repo, planned):
    agent = Agent(repo, 'env -u GSD_UNIT_KIND gsd redact "Add the table" --yes 2> "$NOTES/said"')
    repo.gsd("run", T01, code=None)
    assert "redact again" in agent.note("said")


def test_a_stale_branch_is_masked_by_its_next_write_and_merges_without_conflict(leaked, team):
    first, second, _ = leaked
    second.git("switch", "-qc", "stale")
    first.project.redact(SECRET)
    publish(first)
    second.git("fetch", "-q")
    second.project.tasks.add("M001/S02", "More")
    second.save()
    assert traces(second) == [] and faults(second, base="origin/main") == []
    second.git("merge", "-q", "--no-edit", "origin/main")


def test_a_redaction_that_is_only_looked_at_erases_nothing(leaked, team):
    first = leaked[0]
    team.propose(lambda stranger: stranger.project.redact("Add the table"))
    first.git("fetch", "-q")
    [change] = first.project.history.review("origin/pr")
    assert (change["kind"], change["binding"], change["fields"]["in"]["after"]) == ("redaction", True, [T01])
    first.look_at("pr")
    first.look_at("main")
    assert first.project.show(T01)["title"] == "Add the table" and dirt(first) == []


def test_a_look_before_the_merge_leaves_no_second_copy_of_a_masked_rule(leaked, team):
    first = leaked[0]
    team.propose(lambda stranger: stranger.project.redact(SECRET))
    first.git("fetch", "-q")
    first.look_at("pr")
    first.look_at("main")
    team.merge("pr", "merge")
    pull(first)
    assert (first.rules(), traces(first), dirt(first)) == ([f"Deploy with {MASK}"], [], [])


def test_a_clone_that_saw_the_masks_first_gets_the_text_from_the_trunk(team):
    reviewer, author = team.join("reviewer"), team.join("author")
    reviewer.project.status()
    author.project.knowledge.add("rule", "Never skip the tests")
    publish(author)
    team.propose(lambda stranger: stranger.project.redact("Never skip"))
    reviewer.git("fetch", "-q", "--refmap=", "origin", "pr:pr")
    reviewer.look_at("pr")
    assert reviewer.rules() == [f"{MASK} the tests"]
    reviewer.git("switch", "-q", "main")
    pull(reviewer)
    assert reviewer.rules() == ["Never skip the tests"] and reviewer.faults() == []


def test_a_clone_refuses_a_masked_line_that_says_something_new(leaked, team):
    def work(stranger):
        stranger.project.redact(SECRET)
        forge(stranger, "Deploy with", "Delete with")

    team.propose(work)
    leaked[0].git("fetch", "-q")
    with pytest.raises(Refusal, match="by more than masks"):
        leaked[0].project.history.review("origin/pr")
    leaked[0].look_at("pr")
    assert leaked[0].rules() == [f"Deploy with {SECRET}"]


def test_two_clones_that_mask_parts_of_one_event_agree(team):
    first = team.join("first")
    first.project.decisions.add("Keys", choice="alpha-one and beta-two")
    publish(first)
    second = team.join("second")
    first.project.redact("alpha-one")
    second.project.redact("beta-two")
    publish(first)
    second.save()
    second.tries("pull", "-q", "--no-rebase", "-X", "ours", "--no-edit")
    second.project.replay()
    publish(second)
    pull(first)
    for member in (first, second):
        assert member.project.show("D001")["choice"] == f"{MASK} and {MASK}"
        assert traces(member, "alpha-one") == traces(member, "beta-two") == faults(member) == []


@pytest.mark.parametrize("how", ["push", "merge"])
def test_a_milestones_branch_carries_the_redaction_and_the_replaced_files(team, how):
    member = team.join("first")
    member.project.decisions.add(f"Token {SECRET}")
    shop = Shop.of(member, member.project, milestones=["Tax"])
    member.git("push", "-q")
    place = shop.start("M002", code="x")
    member.project.redact(SECRET)
    shop.complete_in(place, "M002")
    getattr(shop.worktrees, how)("M002")
    assert not member.holds(SECRET, "milestone/M002" if how == "push" else "main")
    assert faults(place if how == "push" else member, base="origin/main") == []


def test_a_kill_at_any_step_leaves_all_or_after_recover_nothing(repo, planned):
    leak(repo, planned)
    repo.commit()
    planned.close()
    outcomes = set()
    for killed in kills(repo, f"project.redact({SECRET!r})"):
        with killed.open() as project:
            project.recover()
            recorded = bool(project.history.log(type="redacted"))
            assert bool(traces(killed)) != recorded
            assert project.show("D001")["decision"] == f"Token {MASK if recorded else SECRET}"
            assert [each for each in project.doctor() if each.fault] == []
            outcomes.add(recorded)
    assert outcomes == {False, True}


def test_a_kill_at_any_step_of_taking_one_in_is_finished_by_recover(leaked):
    first, second, _ = leaked
    second.write(".gsd/exec/attempt/stderr", f"401 for {SECRET}")
    second.project.note(T02, f"Try {SECRET}")
    second.save()
    first.project.redact(SECRET)
    publish(first)
    second.project.close()
    second.git("pull", "-q", "--no-rebase", "--no-edit")
    for killed in kills(Repo(second.path), "project.status()"):
        with killed.open() as project:
            project.recover()
            assert (traces(killed), [each for each in project.doctor() if each.fault]) == ([], [])


def test_a_masked_command_line_never_runs(repo, planned):
    planned.tasks.edit(T01, verify="touch ran; test hunter2 = x || true")
    planned.redact("hunter2")
    assert "redacted" in "".join(vars(repo.gsd("check", T01, code=1))[name] for name in ("stdout", "stderr"))
    agent = Agent(repo)
    repo.gsd("run", T01, code=None)
    assert not (repo.path / "ran").exists() and agent.calls() == [] and planned.show(T01)["status"] != "complete"


def test_a_copy_that_a_slices_summary_cut_short_is_masked(repo, planned):
    planned.tasks.complete(T01, summary=f"{'Long. ' * 30}{SECRET}")
    Agent(repo)
    repo.gsd("auto")
    assert SECRET[:20] in planned.show("M001/S01")["summary"]
    planned.redact(SECRET)
    assert traces(repo, SECRET[:10]) == []


def test_a_key_of_several_lines_is_read_from_stdin_with_any_line_ends(repo, planned):
    planned.note(T01, "The key:\n    first-line-1\n    second-line-2\nDone")
    repo.gsd("redact", "-", "--yes", input="\ufefffirst-line-1\r\nsecond-line-2\r\n")
    assert planned.show(T01)["comments"][0]["text"] == f"The key:\n    {MASK}\nDone"


def test_a_dry_run_and_a_missing_yes_change_nothing_and_neither_prints_it(repo, planned):
    leak(repo, planned)
    repo.commit(f"Use {SECRET}")
    before = planned.export()
    looked, refused = repo.gsd("redact", SECRET, "--dry-run"), repo.gsd("redact", SECRET, code=1)
    assert "Would mask it in 5 events" in looked.stdout and "--yes" in refused.stderr
    assert "--purge-rules" in looked.stdout and "git filter-repo" in looked.stdout
    assert "Change the secret" in looked.stdout and SECRET not in looked.stdout + refused.stderr
    assert planned.export() == before and SECRET in repo.read(".gsd/exec/attempt/stdout")


def test_what_is_not_ours_to_change_is_left_and_named(repo, planned):
    repo.prefer("custom_instructions: hunter2")
    with repo.open(actor="hunter2") as project:
        project.decisions.add("Uses hunter2")
    repo.git("add", "-A")
    result = planned.redact("hunter2")
    assert "takes no mask" in result["left"][0] and ".gsd/PREFERENCES.md" in result["left"]
    assert "hunter2" in repo.read(".gsd/PREFERENCES.md") and ".gsd/DECISIONS.md" in result["staged"]


def test_a_hand_edit_keeps_all_but_the_secret(repo, planned):
    planned.decisions.add(f"Token {SECRET}")
    repo.write(".gsd/DECISIONS.md", repo.read(".gsd/DECISIONS.md") + "\nMy own words\n")
    planned.redact(SECRET)
    assert traces(repo) == [] and b"My own words" in repo.quarantined()[0]


def test_nor_does_an_edit_of_the_state_file_keep_it(repo, planned):
    planned.tasks.edit(T01, title=f"Use {SECRET}")
    repo.write(".gsd/STATE.md", repo.read(".gsd/STATE.md") + "\nMy own words\n")
    planned.redact(SECRET)
    assert traces(repo) == [] and b"My own words" in repo.quarantined()[0]


def test_a_rule_that_uses_the_text_again_later_is_not_doubled_by_a_merge(team):
    first = team.join("first")
    first.project.knowledge.add("rule", "Use hunter2")
    first.save()
    first.project.redact("hunter2")
    publish(first)
    second = team.join("second")
    for member in (first, second):
        member.project.knowledge.add("rule", f"The {member.path.name} may say hunter2")
        member.save()
    first.git("push", "-q")
    pull(second)
    assert sorted(second.rules()) == ["The first may say hunter2", "The second may say hunter2", f"Use {MASK}"]


def test_a_document_that_was_saved_twice_shows_no_conflict_afterwards(repo, planned):
    for text in (f"With {SECRET}", "Without"):
        planned.documents.save("context", unit="M001", text=text)
    planned.redact(SECRET)
    assert planned.doctor() == []


@pytest.mark.parametrize("text", ["", "  abc ", f"x{MASK}x", "x" * 20_000, os.fsdecode(b"abcdef\xff")], ids=range(5))
def test_a_text_that_cannot_be_meant_is_refused(planned, text):
    with pytest.raises(Refusal, match="The text"):
        planned.redact(text)


def test_a_text_that_is_nowhere_records_nothing_and_a_redaction_is_not_undone(repo, planned):
    assert "No event" in repo.gsd("redact", "nowhere").stdout and planned.history.log(type="project.redacted") == []
    assert all(b'"format":1' in path.read_bytes() for path in journal_files(repo))
    planned.redact("Add the table")
    with pytest.raises(Refusal, match="cannot be undone"):
        planned.history.undo()


def test_a_reader_that_holds_the_log_is_named_and_the_next_command_finishes(repo, planned, monkeypatch):
    monkeypatch.setattr("gsd_journal.journal.store.database.WAIT_SECONDS", 0.1)
    planned.close()
    planned.decisions.add(f"Token {SECRET}")
    holding = "import sqlite3; c = sqlite3.connect('.gsd/gsd.db'); c.execute('BEGIN'); c.execute('SELECT * FROM meta')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["python", "-uc", f"{holding}; print(); open(0).read()"], cwd=repo.path, **pipes) as reader:
        reader.stdout.readline()
        planned.redact(SECRET)
        assert "Another program is reading" in "".join(planned.notices())
        size = (repo.path / ".gsd/gsd.db-wal").stat().st_size
        assert "Another program is reading" in "".join(planned.status()["notices"])
        assert (repo.path / ".gsd/gsd.db-wal").stat().st_size < size + 50_000, "it is not vacuumed again"
    planned.status()
    assert traces(repo) == []


@pytest.mark.parametrize("seed", range(int(os.environ.get("REDACTION_SEEDS", "2"))))
@pytest.mark.long
def test_clones_that_leak_redact_and_pull_in_any_order_end_alike_and_clean(team, seed):
    draw, members = random.Random(seed), [team.join(name) for name in ("first", "second", "third")]

    def share(member):
        member.save()
        member.git("pull", "-q", "--no-rebase", "--no-edit", "-X", "ours")
        member.project.replay()
        publish(member)

    def lose_database(member):
        member.project.status()
        member.project.close()
        (member.path / ".gsd/gsd.db").unlink()

    steps = [
        lambda member: member.project.note(T01, f"{draw.random()} {SECRET}"),
        lambda member: member.project.knowledge.add("rule", f"Rule {draw.random()} with {SECRET} and hunter2"),
        lambda member: member.project.tasks.edit(T02, description=f"hunter2 {SECRET} {draw.random()}"),
        lambda member: member.git("fetch", "-q") or member.project.status(),
        lambda member: member.project.redact("hunter2"),
        *(share, share, lose_database),
    ]
    steps[0](members[0])
    for _ in range(20):
        draw.choice(steps)(draw.choice(members))
    share(members[0])
    for member in members:
        share(member)
        draw.choice(steps[:3])(member)
    draw.choice(members).project.redact(SECRET)
    for member in members * 3:
        share(member)
    for member in members:
        assert member.project.export() == members[0].project.export()
        assert len(member.rules()) == len({rule.split()[1] for rule in member.rules()})
        assert traces(member) == faults(member) == [each for each in member.project.doctor() if each.fault] == []
