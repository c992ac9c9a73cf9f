"""Work that was done in one clone while its guidance changed in another."""

import pytest

from team import T01, T02


@pytest.fixture
def pair(planned, request):
    planned.decisions.add("Storage", choice="SQLite", scope="M001")
    team = request.getfixturevalue("team")
    return team.join("ann"), team.join("bob")


def push(member):
    member.save()
    member.git("pull", "-q", "--no-rebase", "--no-edit")
    member.save()
    member.git("push", "-q")


def supersede(member):
    member.project.decisions.add("Storage", choice="PostgreSQL", supersedes="D001")


def get_ahead(member):
    for number in range(4):
        member.project.tasks.edit(T02, description=f"Draft {number}")


def named(member):
    return [(each["id"], each["certain"]) for each in member.project.impact.list()]


def test_work_finished_without_the_change_is_named_although_it_came_later(pair):
    ann, bob = pair
    supersede(ann)
    bob.project.tasks.complete(T01)
    for member in (ann, bob, ann):
        push(member)
    assert named(ann) == named(bob) == [(T01, True)]


def test_a_higher_clock_is_no_proof_of_having_seen_the_change(pair):
    ann, bob = pair
    supersede(ann)
    get_ahead(bob)
    bob.project.tasks.complete(T01)
    for member in (ann, bob, ann):
        push(member)
    assert (named(ann), named(bob)) == ([(T01, False)], [(T01, True)])
    assert "Nothing shows whether" in ann.project.impact.list()[0]["because"]


def test_work_finished_after_the_pull_is_not_named_and_a_look_travels(pair):
    ann, bob = pair
    bob.project.tasks.complete(T01)
    get_ahead(ann)
    supersede(ann)
    push(ann)
    push(bob)
    bob.project.tasks.complete(T02)
    push(bob)
    push(ann)
    assert named(ann) == named(bob) == [(T01, True)]
    ann.project.impact.mark(T01)
    push(ann)
    push(bob)
    assert named(bob) == [] == bob.faults()


def test_only_its_own_clone_knows_that_a_busy_teammate_had_pulled(pair):
    ann, bob = pair
    supersede(ann)
    push(ann)
    get_ahead(bob)
    push(bob)
    bob.project.tasks.complete(T01)
    push(bob)
    push(ann)
    assert (named(ann), named(bob)) == ([(T01, False)], [])


def test_work_that_never_had_the_guidance_is_not_named(pair):
    ann, bob = pair
    ann.project.knowledge.add("rule", "Cents")
    bob.project.tasks.complete(T01)
    for member in (ann, bob, ann):
        push(member)
    ann.project.knowledge.forget("K001")
    assert named(ann) == []


def test_a_look_does_not_cover_a_change_that_it_had_not_seen(pair):
    ann, bob = pair
    ann.project.requirements.add("Ten years", owner="M001")
    ann.project.tasks.complete(T01)
    ann.project.requirements.update("R001", title="Seven years")
    push(ann)
    push(bob)
    bob.project.requirements.update("R001", description="And encrypted")
    get_ahead(ann)
    ann.project.impact.mark(T01)
    for member in (ann, bob, ann):
        push(member)
    assert named(ann) == named(bob) == [(T01, True)]


def test_work_finished_while_the_change_was_on_another_branch_is_named_once_that_is_merged(pair):
    ann, _ = pair
    ann.git("switch", "-qc", "idea")
    supersede(ann)
    ann.save()
    ann.look_at("main")
    ann.project.tasks.complete(T01)
    ann.save()
    assert named(ann) == []
    ann.git("merge", "-q", "--no-edit", "idea")
    assert named(ann) == [(T01, False)]


def test_a_typed_rule_that_two_clones_each_read_in_binds_the_work_of_both(pair):
    ann, bob = pair
    text = ann.read(".gsd/KNOWLEDGE.md").replace("## Rules\n", "## Rules\n\n- Money is integer cents\n")
    for member in pair:
        member.write(".gsd/KNOWLEDGE.md", text)
        assert member.rules() == ["Money is integer cents"]
    for member in pair:
        member.project.tasks.complete(member.project.tasks.quick("Fix a total"))
    for member in (ann, bob, ann):
        push(member)
    push(bob)
    for member in pair:
        member.project.knowledge.forget("K001")
        assert named(member) == [("Q001", True), ("Q002", True)]
