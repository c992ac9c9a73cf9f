"""Preferences and checks that cannot be read are named, and do not stop a migration."""

import pytest

from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.preferences import preference_files
from old_trackers import SAMPLES, migrate, says

PREFERENCES = ".gsd/PREFERENCES.md"
ROADMAP = {".gsd/milestones/M001/M001-ROADMAP.md": "# M001: Billing\n\n- [ ] **S01: Invoices**\n"}


@pytest.mark.parametrize("source", [ROADMAP, SAMPLES["beads"]], ids=["gsd", "beads"])
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# Notes\n\n## Isolation\n\nmode: worktree\n\n## Git\n\n- main_branch: trunk\n", 5),
        ("---\ngit:\n  isolation: island\n  main_branch: trunk\n---\nProse\n", 3),
        ('---\r\nmode: "solo\r\ngit: {main_branch: trunk}\r\n---\r\n', 2),
        ("---\nverification_commands:\n- make test\n- {a: [b}\ngit:\n  main_branch: trunk\n---\n", 2),
        ("---\ngit:\n  main_branch: trunk\n", 1),
    ],
    ids=["headings", "value", "quote", "list", "unclosed"],
)
def test_a_wrong_setting_becomes_a_comment_and_the_others_apply(repo, source, text, line):
    project, remarks = migrate(repo, source | {PREFERENCES: text}, dry_run=True)
    assert says(remarks, f"{PREFERENCES}:{line} ", "becomes a comment") and repo.read(PREFERENCES) == text
    backup = project.migration.migrate()["backup"]
    preferences = preference_files.load(ProjectDirs(repo.path))
    assert (preferences.git.main_branch, preferences.verification_commands) == ("trunk", [])
    assert repo.read(f"{backup}/PREFERENCES.md") == text
    assert all(each.strip() in repo.read(PREFERENCES) for each in text.splitlines())


@pytest.mark.parametrize("content", ["---\ngit:\n  Commit-Docs: never\n---\n", b"caf\xe9\n"], ids=["value", "bytes"])
def test_what_may_have_asked_for_private_plans_keeps_them_private(repo, content):
    _, remarks = migrate(repo, ROADMAP | {PREFERENCES: content})
    assert says(remarks, "git.commit_docs is set to false") and ".gsd" not in repo.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("verify", "runs"),
    [
        ("make test (all green)", False),
        ("grep 'total src/a.py", False),
        ("make test &&", False),
        ("done when it passes", False),
        ("make test && (cd docs && touch ran)", True),
        ("grep -q 'a (b)' x | wc -l", True),
    ],
)
def test_a_verify_that_no_shell_can_parse_stays_text(repo, verify, runs):
    plan = f"# S01: Invoices\n\n- [ ] **T01: Table**\n  - Verify: {verify}\n"
    project, remarks = migrate(repo, ROADMAP | {".gsd/milestones/M001/slices/S01/S01-PLAN.md": plan})
    task = project.show("M001/S01/T01")
    assert (task["verify"], task["details"].get("Verification")) == ((verify, None) if runs else ("", verify))
    assert says(remarks, "S01-PLAN.md:3", "no shell can parse") != runs
