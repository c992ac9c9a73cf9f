import pytest

from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.input import plan_file
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.adapters.preferences.reader import merged
from gsd_journal.adapters.preferences.writer import set_journal_url
from gsd_journal.engine import Refusal

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 8}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("milestones:\n  - title: a: b\n", "line 2"),
        (
            "milestones:\n  - title: a\n    slices:\n      - titel: b\n",
            r"line 4: milestones\[0\].slices\[0\].titel is not a known field; choose from .*goal, .*title",
        ),
        ("milestones:\n  - title: a\n    id: ../up\n", "line 3: .*cannot be an id"),
        ("milestones:\n  - title: a\n    title: b\n", "line 3: title is given twice"),
        ("milestones:\n  - title: [a]\n", "line 2: .*should be a valid string"),
        ('{"milestones": [\n{"title": "a"},\n{"titel": "b"}]}', "line 3"),
        ("milestones: !!python/object/apply:os.getcwd []", "line 1"),
        ("milestones:\n\t- title: a\n", "line 2: it is indented with a tab"),
        ("milestones:\n  - title:\xa0a\n    id: b\n", "line 2: it holds a no-break space"),
        ("```yaml\nmilestones:\n  - titel: a\n```\n", r"line 3: milestones\[0\].titel"),
        ("", "begins with `milestones:`"),
        (BOMB, "aliases expand past the limit"),
        ("milestones: " + "[" * 40 + "]" * 40, "nested deeper"),
        ("[" * 100_000, "line 1: .*nest"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_plan_is_refused_with_its_line(text, message):
    with pytest.raises(Refusal, match=message):
        plan_file.parse(text, "plan.yaml")


def test_a_plan_keeps_text_as_it_was_typed():
    plan = plan_file.parse("Milestones:\r\n- {Title: No, id: 01, vision: 1.10, Done-When: 2026-01-02}\r\n-\r\n", "plan")
    assert plan.milestones[0].given() == {"title": "No", "id": "01", "vision": "1.10", "done_when": ["2026-01-02"]}


def load(repo, text):
    repo.write(".gsd/PREFERENCES.md", text)
    return preference_files.load(ProjectDirs(repo.path))


@pytest.mark.parametrize(
    "text",
    [
        "---\ngit:\n  isolation: worktree\n---\n",
        "\ufeff---\r\ngit:\r\n  isolation: worktree\r\n---\r\n",
        "\n--- \nGit:\n  Isolation: Worktree\nmode:\nmodels: {a: b}\n---",
        "# Preferences\n\n---\ngit: {isolation: worktree}\n---\n",
        "# Preferences\n\n```yaml\ngit:\n  isolation: worktree\n```\n",
        "# Preferences\n\nNote: prose\n\n## Git\n\n- isolation: worktree\n",
    ],
)
def test_preferences_are_honoured_however_they_were_saved(repo, text):
    assert load(repo, text).git.isolation == "worktree"


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        ("git:\n  isolation: tree", "line 3: git.isolation should be 'none', 'worktree' or 'branch'"),
        ("git:\n  commit_docs: perhaps", "line 3: git.commit_docs should be true or false"),
        ("mode: solo\nparallel: {max_workers: 9}", "line 3: parallel.max_workers should be 1, 2, 3 or 4"),
        ("git:\n  main_branch: --force", "line 3: git.main_branch"),
        ("git: [", "line 3"),
        ("git: yes", "line 2: git should be a group of keys"),
        ("journal: {url: 'postgresql://me:secret@db/x'}", "line 2: journal.url holds a password"),
        ("journal: {url: 'postgresql://me@db/x?%70assword=secret'}", "line 2: journal.url holds a password"),
    ],
)
def test_a_wrong_preference_names_its_key_line_and_choices(repo, yaml, message):
    with pytest.raises(Refusal, match=message) as refusal:
        load(repo, f"---\n{yaml}\n---\n")
    assert "secret" not in str(refusal.value)


def test_frontmatter_that_is_never_closed_is_not_taken_for_none(repo):
    with pytest.raises(Refusal, match="line 1: this block is never closed"):
        load(repo, "---\ngit:\n  commit_docs: false\n")


def test_the_projects_preferences_lie_over_the_users(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GSD_HOME", str(tmp_path))
    (tmp_path / "PREFERENCES.md").write_text(
        "---\ngit: {isolation: branch, remote: up}\nverification_commands: [lint]\nmodels: {n: 2}\n---\n"
    )
    found = load(repo, "---\ngit: {isolation: none}\nverification_commands: [test]\nagent: {command: run -p}\n---\n")
    assert (found.git.isolation, found.git.remote) == ("none", "up")
    assert (found.verification_commands, found.agent.command) == (["lint", "test"], ["run", "-p"])
    assert merged(preference_files.sources(ProjectDirs(repo.path)))["models"] == {"n": 2}


@pytest.mark.parametrize("text", ["---\n# mine\nmode: solo\n---\nProse\n", "---\r\n---\r\n", "## Git\n- remote: up\n"])
def test_setting_the_journal_url_and_taking_it_out_leaves_the_rest(repo, text):
    path = repo.write(".gsd/PREFERENCES.md", text)
    set_journal_url(path, "postgresql://db/x", repo.path)
    assert preference_files.load(ProjectDirs(repo.path)).journal.url == "postgresql://db/x"
    set_journal_url(path, None, repo.path)
    assert repo.read(".gsd/PREFERENCES.md") == text
