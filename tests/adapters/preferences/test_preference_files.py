import pytest

from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.adapters.preferences.reader import merged, read
from gsd_journal.adapters.preferences.writer import set_journal_url, with_settings
from gsd_journal.engine import Refusal

URL = "postgresql://db.invalid/x"


@pytest.fixture(autouse=True)
def own(tmp_path, monkeypatch):
    """The user's own file."""
    monkeypatch.setenv("GSD_HOME", str(tmp_path / "own"))
    (tmp_path / "own").mkdir()
    return tmp_path / "own/PREFERENCES.md"


def load(repo, text=""):
    repo.write(".gsd/PREFERENCES.md", text)
    (repo.path / ".gsd/runtime").mkdir(exist_ok=True)
    return preference_files.load(ProjectDirs(repo.path))


def notes(project):
    found = [each for each in project.doctor() if each.area == "preferences"]
    assert not any(each.fault for each in found)
    return "\n".join(each.message for each in found)


@pytest.mark.parametrize(
    "text",
    [
        "## Git\n- auto_pr: true\n\n## Verification Commands\n- make test\n- `make lint`\n",
        "## Git\nauto_pr: true\n## Settings\nverification_commands:\n- make test\n- make lint\n",
        "## Git\ngit:\n  auto_pr: true\n## Verification Commands\nverification_commands:\n  - make test\n  - make lint",
        "## Git\n### Reviews\n* auto_pr: yes\n## Checks\n* verification_commands:\n  * make test\n  * make lint\n",
        "## Git\n- remote: up\n## Other\n- verification_commands: [make test, make lint]\n## Git\n- auto_pr: true\n",
        "---\ngit: {auto_pr: true}\nverification_commands: [make test, make lint]\n-----\n",
    ],
)
def test_every_form_that_gsd_reads_is_read(repo, text):
    found = load(repo, text)
    assert (found.git.auto_pr, found.verification_commands) == (True, ["make test", "make lint"])


def test_sections_of_gsds_own_reach_agents_and_set_nothing_of_ours(repo):
    load(repo, "## Workspace\n- mode: parent\n## Post Unit Hooks\n- name: review\n  after: [execute-task]\n")
    assert merged(preference_files.sources(ProjectDirs(repo.path))) == {
        "workspace": {"mode": "parent"},
        "post_unit_hooks": [{"name": "review", "after": ["execute-task"]}],
    }


@pytest.mark.parametrize("text", ["## Custom Instructions\n- Agent: be brief\n", "## Models\n- planning: big\n"])
def test_a_journal_url_is_read_after_any_last_section(repo, text):
    instructions = load(repo, text).custom_instructions
    set_journal_url(repo.path / ".gsd/PREFERENCES.md", URL, repo.path)
    found = preference_files.load(ProjectDirs(repo.path))
    assert (found.journal.url, found.custom_instructions) == (URL, instructions)


def test_a_wrong_value_under_a_heading_names_its_line(repo):
    with pytest.raises(Refusal, match=r"line 4: git\.isolation should be"):
        load(repo, "# Mine\n\n## Git\n- isolation: tree\n")


@pytest.mark.parametrize(
    "text", ["---\ncustom_instructions:\n- Note: be brief\n---\n", "## Custom Instructions\n- Note: be brief\n"]
)
def test_an_instruction_may_hold_a_colon_and_follows_the_users(repo, own, text):
    own.write_text("---\ncustom_instructions: Use tabs\n---\n")
    assert load(repo, text).custom_instructions == ["Use tabs", "Note: be brief"]


def test_the_oldest_global_file_is_read_until_a_newer_one_shadows_it(project, repo, own, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    oldest = repo.write("../.pi/agent/gsd-preferences.md", "---\ngit: {remote: up}\n---\n").resolve()
    assert load(repo).git.remote == "up" and str(oldest) in preference_files.candidates(ProjectDirs(repo.path))
    own.write_text("---\n---\n")
    assert load(repo).git.remote == "origin" and f"{oldest}: This file is ignored" in notes(project)


def test_a_wrong_value_in_the_users_file_is_dropped_alone_and_warned_of_each_time(repo, own):
    own.write_text("---\nparallel: {max_workers: 8, enabled: true}\ngit: yes\n---\n")
    for _ in ("checked", "cached"):
        found = load(repo)
        assert (found.parallel.max_workers, found.parallel.enabled, len(found.warnings)) == (2, True, 2)
        assert "line 2: parallel.max_workers should be" in found.warnings[0]
    assert (repo.path / ".gsd/runtime/settings.json").exists()


@pytest.mark.parametrize("content", [b"---\ngit: [\n---\n", b"---\nmode: solo\n", b"---\n- a\n---\n", b"\xff"])
def test_a_broken_file_only_warns_if_it_is_the_users(repo, own, content):
    own.write_bytes(content)
    assert [str(own) in warning for warning in load(repo).warnings] == [True]
    with pytest.raises(Refusal):
        load(repo, content)


def test_a_url_is_the_projects_until_the_user_names_one(repo, own, monkeypatch):
    text = f"---\njournal: {{url: '{URL}'}}\nonly_the_project_names_the_url: false\nwarnings: [boo]\n---\n"
    assert not load(repo).journal_url_is_the_projects
    assert load(repo, text).journal_url_is_the_projects and not load(repo, text).warnings
    own.write_text(f"---\njournal: {{url: '{URL}y'}}\n---\n")
    assert load(repo, text).journal_url_is_the_projects and not load(repo).journal_url_is_the_projects
    with monkeypatch.context() as patch:
        patch.setenv("GSD_JOURNAL_URL", URL)
        assert not load(repo, text).journal_url_is_the_projects
    own.write_text(text)
    assert not load(repo, text).journal_url_is_the_projects


def test_the_projects_models_lie_over_the_users(project, repo, own):
    own.write_text("---\nagent: {preset: claude}\nModels: {Planning: big, execution: small, research: tiny}\n---\n")
    found = load(repo, "---\nmodels:\n  execution: {model: mid, fallbacks: [small]}\n  research:\n---\n").models
    assert found == {"planning": "big", "execution": {"model": "mid", "fallbacks": ["small"]}, "research": "tiny"}
    assert notes(project) == ""


@pytest.mark.parametrize(
    ("text", "models"),
    [
        ("---\nmodels: big\n---\n", {}),
        ("---\nmodels: [a, {b: c}]\n---\n", {}),
        ("models: whichever: is [best\nmodels: twice\n", {}),
        ("## Models\n- planning: big\n- execution: small\n", {"planning": "big", "execution": "small"}),
    ],
)
def test_models_loads_in_any_shape(repo, text, models):
    assert load(repo, text).models == models


def test_a_new_project_and_gsds_empty_template_get_no_note(project, repo):
    assert notes(project) == ""
    repo.write(
        ".gsd/PREFERENCES.md", "---\nversion: 1\nmodels: {}\ncmux:\n  enabled:\npost_unit_hooks: []\n---\nMode: x"
    )
    assert notes(project) == ""


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (
            "---\ngit: {isolaton: worktree}\n---\n",
            "line 2: git.isolaton is not a setting, and has no effect. Did you mean git.isolation?",
        ),
        ("---\nbudgetCeiling: 5\n---\n", "Did you mean budget_ceiling?"),
        ("---\nauto_pr: true\n---\n", "Did you mean git.auto_pr?"),
        ("---\ngit.auto_pr: true\n---\n", "Did you mean git: {auto_pr: ...}?"),
        ("---\ngti: {auto_pr: true}\n---\n", "Did you mean git?"),
        ("## Git\n- isolaton: worktree\n", "Did you mean git.isolation?"),
        ("---\nzzyzx: 1\n---\n", "zzyzx is not a setting"),
        ("---\ncmux: {a: b}\ngit: {snapshots: true}\n---\n", "not applied: cmux, git.snapshots"),
        ("---\nmodels: {planning: big}\n---\n", "line 2: models has no effect, as no agent.preset"),
        ("---\nmodels: {planning: big}\nagent: {preset: codex, command: x}\n---\n", "agent.command wins"),
        ("---\nmodels: {subagent: big}\nagent: {preset: codex}\n---\n", "models.subagent is not applied"),
        ("---\nmodels: {discuss: big}\nagent: {preset: codex}\n---\n", "models.discuss is not applied"),
        ("---\nmodels: big\nagent: {preset: codex}\n---\n", "names no kind of work"),
        ("---\nmodels: {planning: {fallbacks: [a]}}\nagent: {preset: codex}\n---\n", "models.planning names no model"),
        ("---\npost_unit_hooks: [{name: audit, criticality: blocking}]\n---\n", "without the blocking audit"),
        ("---\nmode: solo\nMode: team\n---\n", "mode is given twice"),
        (
            "---\nmode: solo\n---\n\n---\ngit:\n  auto_pr: true\n---\n",
            "line 7: Ignored, as only the block at line 1 is read: git.auto_pr",
        ),
        ("---\n---\n```yaml\nbudget_ceiling: 5\n```\n", "is read: budget_ceiling"),
        ("---\n---\n## Custom Instructions\n- Be brief\n", "is read: custom_instructions"),
        ("---\ngit: {auto_pr: true}\n---\n", "opens no pull request"),
    ],
)
def test_doctor_names_a_setting_that_has_no_effect(project, repo, text, note):
    repo.write(".gsd/PREFERENCES.md", text)
    assert note in notes(project)


def test_doctor_names_what_is_lost_in_the_users_file(project, own):
    own.write_text("---\nplanning_depth: deep\nparallel: {max_workers: 8}\nbudget_celing: 1\n---\n")
    assert all(name in notes(project) for name in ("planning_depth", "max_workers", "budget_celing"))


def test_doctor_names_a_file_that_another_shadows(project, repo):
    if (repo.path / ".gsd/preferences.md").exists():
        pytest.skip("the file system does not tell case apart")
    repo.write(".gsd/preferences.md", "---\nmode: solo\n---\n")
    assert ".gsd/preferences.md: This file is ignored, because PREFERENCES.md" in notes(project)


@pytest.mark.parametrize(
    "text",
    [
        "---\n# mine\n---\nProse\n",
        "---\r\n# mine\r\ngit:\r\n    remote: up\r\n---\r\n",
        "---\ngit: {remote: up}  # mine\n---\n",
        "---\ngit: {}  # mine\nmode: solo\n---\n",
        "---\n# mine é\ngit:\nmode: solo\n---\n",
        "---\nGit:\n  commit_docs: true  # mine\n---\n",
        "---\ngit:\n  commit_docs:\n  remote: mine\n---\n",
        '---\n{"models": "mine"}\n---\n',
        "```yaml\n  models: mine\n```\n",
        "## Git\n- remote: mine\n",
        "## Git\ncommit_docs: true\nremote: mine\n",
        "Only prose of mine",
    ],
)
def test_a_setting_is_added_to_any_form_and_the_rest_stays(repo, text):
    path, settings = repo.write("file", text), {("git", "commit_docs"): False, ("parallel", "max_workers"): 3}
    after = with_settings(path, settings).decode()
    assert read(path, after).values == read(path, text).values | settings
    assert "mine" in after and ("\r\n" in after) == ("\r\n" in text)


def test_a_file_that_cannot_be_added_to_is_left_to_its_owner(repo):
    path = repo.write("file", "---\nshared: &shared {remote: up}\ngit: *shared\n---\n")
    with pytest.raises(Refusal, match=r"git\.commit_docs: false"):
        with_settings(path, {("git", "commit_docs"): False})
