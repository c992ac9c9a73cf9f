import json

import pytest

from agent_scripts import Agent
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.engine.migration import apply
from support import Repo

ROADMAP = "# Roadmap\n\n- [x] **Phase 1: Secret pricing**\n- [ ] **Phase 2: Launch**\n"
OVERRIDES = """\
# GSD Overrides

## Override: 2026-01-01

**Change:** Use the old queue
**Scope:** resolved

---
## Override: 2026-01-02

**Change:** Use the new queue,
and drain it first
**Scope:** active
**Applied-at:** M001/S01/T01

---
"""


def planning(repo, config=None):
    repo.write(".planning/ROADMAP.md", ROADMAP)
    if config is not None:
        repo.write(".planning/config.json", config if isinstance(config, str) else json.dumps(config))


def old_project(repo):
    repo.write(".gsd/milestones/M001/M001-ROADMAP.md", "# M001: Secret pricing\n\n## Slices\n\n- [ ] **S01: Bills**\n")
    repo.write(".gsd/milestones/M001/slices/S01/S01-PLAN.md", "# S01: Bills\n\n## Tasks\n\n- [ ] **T01: Table**\n")


def migrate(repo, *arguments, **options):
    with repo.open() as project:
        remarks = project.migration.migrate(*arguments, **options)["remarks"]
    return "\n".join(f"{each['path']} {each['message']}" for each in remarks)


def settings(repo):
    return preference_files.load(ProjectDirs(repo.path))


def stays_private(repo):
    """Whether git would take none of the plans, even from `git add -A`."""
    return not settings(repo).git.commit_docs and not repo.git(
        "ls-files", "--others", "--exclude-standard", ".gsd", ".planning"
    )


@pytest.mark.parametrize("existing", [None, "---\nmode: solo\n---\n", "---\ngit: {commit_docs: true}\n---\n"])
@pytest.mark.parametrize(
    "config",
    [
        {"commit_docs": False},
        {"commit_doc": False},
        {"planning": {"commit_docs": False}, "commit_docs": True},
        '{"commit_docs": false,}',
    ],
)
def test_private_plans_stay_private(repo, config, existing):
    planning(repo, config)
    if existing:
        repo.write(".gsd/PREFERENCES.md", existing)
    assert "git.commit_docs: false" in migrate(repo, dry_run=True) and settings(repo).git.commit_docs
    migrate(repo)
    assert stays_private(repo)
    assert [path.read_text() for path in repo.path.glob(".gsd-backups/*/PREFERENCES.md")] == [existing] * bool(existing)


@pytest.mark.parametrize(
    ("make", "ignored"), [(planning, ".planning/"), (old_project, ".gsd/*"), (old_project, "milestones/")]
)
def test_plans_that_git_ignores_stay_private(repo, make, ignored):
    make(repo)
    repo.write(".gitignore", f"{ignored}\n")
    assert "Git ignores these plans" in migrate(repo)
    assert stays_private(repo)


def test_one_ignored_document_is_named_and_hides_no_plan(repo):
    planning(repo)
    repo.write(".planning/debug/notes.md", "Notes")
    repo.write(".gitignore", "debug/\n")
    assert ".planning/debug/notes.md Git ignores this" in migrate(repo) and settings(repo).git.commit_docs


@pytest.mark.parametrize("moment", ["_record", "_finish"])
def test_plans_are_private_wherever_the_migration_is_cut_short(repo, monkeypatch, moment):
    def interrupt(*_):
        raise KeyboardInterrupt

    planning(repo, {"commit_docs": False})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(apply, moment, interrupt)
        migrate(repo)
    assert stays_private(repo)
    migrate(repo)
    assert stays_private(repo) and "Secret pricing" in repo.gsd("export").stdout


def test_the_config_is_mapped_and_its_other_keys_are_named(repo):
    workflow, at_once = (
        {"research": True, "verifier": False, "plan_check": True},
        {"enabled": True, "max_concurrent_agents": 9},
    )
    planning(
        repo,
        {"mode": "yolo", "workflow": workflow, "parallelization": at_once, "git": {"branching_strategy": "milestone"}},
    )
    repo.prefer("phases: {skip_uat: false}")
    said, found = migrate(repo), settings(repo)
    unused = "not applied: mode, workflow.plan_check, parallelization.max_concurrent_agents"
    assert unused in said and "phases.skip_uat: true is not taken over" in said
    assert (found.phases.skip_research, found.phases.skip_uat) == (False, False)
    assert (found.parallel.enabled, found.git.isolation, found.mode) == (True, "branch", None)
    assert unused in repo.gsd("doctor").stdout


def test_doctor_says_when_the_config_asks_for_privacy_that_is_not_in_force(repo):
    planning(repo)
    migrate(repo)
    planning(repo, {"commit_docs": False})
    assert "git.commit_docs: false, which is not in force" in repo.gsd("doctor").stdout


def test_the_plan_names_every_setting_that_has_no_effect(repo):
    old_project(repo)
    repo.prefer("post_unit_hooks: [{name: audit, criticality: blocking}]\nbudget_celing: 1\nmodels: {a: b}")
    before, said = repo.read(".gsd/PREFERENCES.md"), migrate(repo)
    assert all(name in said for name in ("blocking audit", "budget_ceiling?", "models"))
    assert repo.read(".gsd/PREFERENCES.md") == before


def test_another_projects_guards_are_taken_over_and_the_rest_is_named(project, repo, tmp_path):
    other = Repo(tmp_path / "other")
    old_project(other)
    other.prefer(
        "git: {auto_pr: true, commit_docs: false, isolation: x}\ncustom_instructions: [Be brief]\nmode: solo\nmodles: 1"
    )
    other.write(".gsd/OVERRIDES.md", OVERRIDES)
    said = migrate(repo, other.path)
    assert all(name in said for name in ("Not taken over: mode", "modles", "git.isolation should be"))
    assert settings(repo).git.auto_pr and settings(repo).mode is None and stays_private(repo)
    assert all(text in project.context("M001").text for text in ("Be brief", "new queue"))


def test_instructions_and_active_overrides_reach_the_agent(repo):
    old_project(repo)
    repo.write(".gsd/OVERRIDES.md", OVERRIDES)
    agent = Agent(repo, custom_instructions=["Leave vendor/ alone"])
    assert "active override" in migrate(repo)
    repo.gsd("auto")
    prompt = agent.note("M001-T01.prompt")
    assert "- Leave vendor/ alone" in prompt and "- Use the new queue,\n  and drain it first\n" in prompt
    assert "old queue" not in prompt
    repo.write(".gsd/OVERRIDES.md", OVERRIDES.replace("active", "resolved"))
    assert "queue" not in repo.gsd("context", "M001").stdout


def test_a_small_budget_cuts_the_plan_before_the_instructions(planned, repo):
    planned.tasks.add("M001/S01", "Long", id="T09", description="Much to say. " * 2000)
    repo.prefer("custom_instructions: [Leave vendor/ alone]")
    repo.write(".gsd/OVERRIDES.md", f"## Override: 1\n**Change:** {'Pasted. ' * 9000}\n{OVERRIDES}")
    found = planned.context("M001/S01/T09", max_tokens=200)
    assert found.tokens <= 200 and "the rest of the override of 1" in found.left_out
    assert all(text in found.text for text in ("Leave vendor/ alone", "drain it first", "Task M001/S01/T09"))
