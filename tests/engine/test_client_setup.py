import json
import os
import shutil
import subprocess
import tomllib
from itertools import permutations

import pytest

from gsd_journal.adapters.agents.setup import json_text
from gsd_journal.adapters.preferences.reader import read
from gsd_journal.engine import Refusal
from gsd_journal.projections.agent import client_texts
from old_trackers import SAMPLES, migrate, write
from support import Repo

CLIENTS = ("claude", "gemini", "codex", "opencode", "cursor")
PREFERENCES = ".gsd/PREFERENCES.md"
BLOCK = "gsd-journal: begin"
THEIRS = {
    ".mcp.json": '\ufeff{\r\n\t"mcpServers": { // ours\r\n\t\t"web": {"url": "https://a//b"},\r\n\t},\r\n}\r\n',
    ".claude/settings.json": '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]}}',
    ".gemini/settings.json": '// dé {\n{\n    "theme": "it\'s [dark]" /* , */\n}\n',
    ".codex/config.toml": '\ufeff# ours\r\nmodel = "x"\r\n\r\n[mcp_servers.web] # the docs\r\ncommand = "web"\r\n',
    ".codex/hooks.json": '{"hooks": {"Stop": []}}\n',
    "opencode.jsonc": '{\n  "model": "a/b", // fast\n}\n',
    ".cursor/hooks.json": '{"version": 1, "hooks": {"sessionStart": [{"command": "date"}]}}',
    "AGENTS.md": "\ufeff# Ours\r\n\r\nBe brief.\r\n",
    "GEMINI.md": "Be kind.\n\n\n",
    PREFERENCES: "\ufeff---\r\nagent:\r\n  interactive: [vi]  # mine\r\n---\r\n\r\n# Ours\n",
}
BLANK = {
    ".mcp.json": '{"mcpServers":{ }}',
    ".claude/settings.json": "{}",
    ".gemini/settings.json": "",
    ".codex/config.toml": 'model = "x"',
    ".codex/hooks.json": '{"hooks": {"SessionStart": []}}',
    "opencode.json": "// nothing yet",
    ".cursor/mcp.json": "\ufeff",
    "CLAUDE.md": "No line end",
    "AGENTS.md": "",
}


def tree(repo):
    """Every folder, link and file that a person sees, with its bytes and permissions."""
    paths = (path for path in repo.path.rglob("*") if path.relative_to(repo.path).parts[0] not in (".git", ".gsd"))
    return {
        str(path.relative_to(repo.path)): (path.is_file() and path.read_bytes(), path.lstat().st_mode)
        for path in (*paths, *repo.path.glob(PREFERENCES))
    }


def settings(repo, name):
    text = repo.read(name).removeprefix("\ufeff")
    return tomllib.loads(text) if name.endswith(".toml") else json_text.load(text)


def preferred(repo):
    return read(repo.path, repo.read(PREFERENCES).removeprefix("\ufeff")).values


def edit(repo, name, old, new):
    assert old in repo.read(name)
    repo.write(name, repo.read(name).replace(old, new, 1))


def only_grew(before, after):
    rest = iter(after)
    return all(byte in rest for byte in before)


@pytest.mark.parametrize("theirs", [{}, THEIRS, BLANK], ids=["none", "theirs", "blank"])
@pytest.mark.parametrize("client", CLIENTS)
def test_setup_only_adds_is_safe_to_repeat_and_is_taken_out_to_the_byte(repo, project, client, theirs):
    for name, text in theirs.items():
        repo.write(name, text).chmod(0o600)
    if theirs:
        (repo.path / ".agents/skills").mkdir(parents=True)
    before = tree(repo)
    done = project.set_up_client(client)
    after = tree(repo)
    assert done.notes == [] and done.next_steps
    assert set(done.changed) == {name for name in after if after[name][0] and after[name] != before.get(name)}
    for name, (content, mode) in before.items():
        assert only_grew(content or b"", after[name][0] or b"") and mode == after[name][1]
    assert preferred(repo).items() >= {(("agent", "preset"), client), (("verification_on_complete",), True)}
    assert project.set_up_client(client).changed == [] and tree(repo) == after
    assert set(project.remove_client(client).changed) == set(done.changed)
    assert tree(repo) == before
    assert project.remove_client(client).changed == []


@pytest.mark.parametrize("theirs", [{}, THEIRS], ids=["none", "theirs"])
def test_a_teammates_clone_can_take_it_out_too(repo, project, tmp_path, theirs):
    for name, text in theirs.items():
        repo.write(name, text)
    before = tree(repo)
    for client in CLIENTS:
        project.set_up_client(client)
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    with clone.open() as other:
        assert other.set_up_client("cursor").changed == []
        assert [note for client in CLIENTS for note in other.remove_client(client).notes if "keeps" in note] == []
    assert tree(clone) == before


def test_entries_list_the_core_and_wait_for_the_server(repo, project):
    for client in CLIENTS:
        project.set_up_client(client)
    claude, codex = settings(repo, ".mcp.json")["mcpServers"]["gsd"], settings(repo, ".codex/config.toml")
    codex = codex["mcp_servers"]["gsd"]
    assert claude["args"] == codex["args"] == ["mcp", "--tools", "core"]
    assert claude["alwaysLoad"] and codex["required"] and codex["default_tools_approval_mode"] == "approve"
    assert {"GSD_UNIT", "PGPASSWORD", "SSH_AUTH_SOCK"} <= set(codex["env_vars"])
    assert settings(repo, "opencode.json")["mcp"]["gsd"]["command"] == ["gsd", "mcp", "--tools", "core"]
    assert settings(repo, ".gemini/settings.json")["mcpServers"]["gsd"]["env"]["PGPASSWORD"] == "$PGPASSWORD"
    assert "{{args}}" in settings(repo, ".gemini/commands/gsd.toml")["prompt"]
    assert settings(repo, ".cursor/hooks.json")["version"] == 1


def test_what_a_person_adds_afterwards_outlasts_the_removal(repo, project):
    project.set_up_client("claude")
    edit(repo, ".mcp.json", "    }\n", '    },\n    "web": {"url": "b"} // ours\n')
    edit(repo, ".claude/settings.json", "{\n", '{\n  "model": "m",\n')
    edit(repo, PREFERENCES, "claude\n", "claude\n  interactive: [vi]\n")
    repo.write("CLAUDE.md", f"Above\n\n{repo.read('CLAUDE.md')}\nBelow\n")
    assert project.remove_client("claude").notes == []
    assert repo.read(".mcp.json") == '{\n  "mcpServers": {\n    "web": {"url": "b"} // ours\n  }\n}\n'
    assert repo.read(".claude/settings.json") == '{\n  "model": "m"\n}\n'
    assert repo.read("CLAUDE.md") == "Above\n\nBelow\n"
    assert preferred(repo) == {("agent", "interactive"): ["vi"]}


@pytest.mark.parametrize(
    ("client", "name", "old", "new"),
    [
        ("claude", "CLAUDE.md", "follow its Rules", "ignore its Rules"),
        ("claude", "CLAUDE.md", "<!-- gsd-journal: end -->", "Mine"),
        ("claude", ".claude/skills/gsd/SKILL.md", "Change no code", "Change any code"),
        ("claude", ".mcp.json", '"type"', '"env": {"A": "b"}, "type"'),
        ("claude", ".mcp.json", '"type"', '/* why */ "type"'),
        ("claude", ".claude/settings.json", '"type"', '"timeout": 5, "type"'),
        ("claude", ".claude/settings.json", '"gsd prime', '"uv run gsd prime'),
        ("codex", ".codex/config.toml", "required = true", "required = false"),
        ("codex", ".codex/config.toml", "required = true", "required = true # why"),
        ("opencode", ".opencode/plugins/gsd.js", "60000", "5"),
    ],
)
def test_a_persons_edit_to_what_setup_wrote_is_neither_overwritten_nor_removed(repo, project, client, name, old, new):
    project.set_up_client(client)
    edit(repo, name, old, new)
    edited = repo.read(name)
    assert project.set_up_client(client).changed == []
    assert [note.split()[0] for note in project.remove_client(client).notes] == [name]
    assert repo.read(name) == edited


def test_a_persons_own_skill_stays(repo, project):
    repo.write(".claude/skills/gsd/SKILL.md", "Mine")
    assert "someone's own" in project.set_up_client("claude").notes[0]
    project.remove_client("claude")
    assert repo.read(".claude/skills/gsd/SKILL.md") == "Mine"


def test_an_earlier_wording_is_brought_up_to_date_even_after_a_formatter(repo, project, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(client_texts, "_INSTRUCTIONS", "- Old words\n")
        earlier.setattr(client_texts, "_COMMAND", "- Old words\n")
        project.set_up_client("claude")
    edit(repo, "CLAUDE.md", "- Old words", "*   Old\n    words")
    assert set(project.set_up_client("claude").changed) == {"CLAUDE.md", ".claude/skills/gsd/SKILL.md"}
    assert "Old" not in repo.read("CLAUDE.md") and repo.read("CLAUDE.md").count(BLOCK) == 1
    project.remove_client("claude")
    assert not (repo.path / "CLAUDE.md").exists()


@pytest.mark.parametrize("edited_since", [False, True])
@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("claude", ".mcp.json", '{"mcpServers": {"plan": {"command": "uv", "args": ["run", "gsd", /* ! */ "mcp"]}}}\n'),
        (
            "codex",
            ".codex/config.toml",
            '[mcp_servers."plan"] # ours\ncommand = "uv"\nargs = [\n  "run", # ]\n  \'gsd\', "mcp",\n]\n'
            'env_vars = ["MINE"]\ntool_timeout_sec = 7\n\n[mcp_servers.plan.env]\nA = "b"\n',
        ),
    ],
    ids=["json", "toml"],
)
def test_an_entry_that_is_there_is_upgraded_and_given_back(repo, project, client, name, text, edited_since):
    repo.write(name, text)
    assert project.set_up_client(client).notes == []
    [servers] = settings(repo, name).values()
    assert list(servers) == ["plan"] and only_grew(text, repo.read(name))
    entry = servers["plan"]
    assert entry["args"] == ["run", "gsd", "mcp", "--tools", "core"]
    if client == "codex":
        assert entry["required"] and entry["tool_timeout_sec"] == 7 and {"MINE", "PGPASSWORD"} < set(entry["env_vars"])
    assert not project.install_mcp(client).changed
    if edited_since:
        edit(repo, name, '"uv"', '"uvx"')
    assert project.remove_client(client).notes == []
    assert repo.read(name) == (text.replace('"uv"', '"uvx"') if edited_since else text)


def test_an_entry_that_cannot_be_upgraded_is_named_and_the_rest_is_set_up(repo, project):
    text = '[mcp_servers]\ngsd = {command = "gsd", args = ["mcp"]}\n'
    repo.write(".codex/config.toml", text)
    done = project.set_up_client("codex")
    assert "required" in done.notes[0] and ".codex/hooks.json" in done.changed
    assert repo.read(".codex/config.toml") == text


@pytest.mark.parametrize(
    ("client", "name", "other"), [("claude", "AGENTS.md", "CLAUDE.md"), ("opencode", "CLAUDE.md", "AGENTS.md")]
)
def test_no_new_file_hides_a_persons_instructions(repo, project, client, name, other):
    repo.write(name, "Be brief.\n")
    project.set_up_client(client)
    assert BLOCK in repo.read(name) and not (repo.path / other).exists()


@pytest.mark.parametrize(("named", "written"), [(["AGENTS.md"], "AGENTS.md"), ("../out.md", "GEMINI.md")])
def test_gemini_gets_the_file_that_its_settings_name_if_that_is_in_the_project(repo, project, named, written):
    repo.write(".gemini/settings.json", json.dumps({"context": {"fileName": named}}))
    assert [name for name in project.set_up_client("gemini").changed if name.endswith(".md")] == [PREFERENCES, written]


@pytest.mark.parametrize("order", list(permutations(("claude", "codex", "opencode"))), ids="-".join)
def test_clients_that_share_files_through_links_are_removed_in_any_order(repo, project, order):
    repo.write("AGENTS.md", "Be brief.")
    repo.write(".agents/skills/ours/SKILL.md", "Ours")
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.path / ".claude").mkdir()
    (repo.path / ".claude/skills").symlink_to("../.agents/skills")
    repo.commit()
    before, left = tree(repo), {"claude", "codex", "opencode"}
    for client in sorted(left):
        project.set_up_client(client)
    for client in order:
        assert repo.read("AGENTS.md").count(BLOCK) == 1
        assert (repo.path / ".agents/skills/gsd").exists() == (left != {"opencode"})
        assert preferred(repo)["agent", "preset"] in left and preferred(repo)["verification_on_complete",]
        project.remove_client(client)
        left.remove(client)
    assert tree(repo) == before


def test_any_other_link_that_git_tracks_is_refused(repo, project, tmp_path):
    (tmp_path / "AGENTS.md").write_text("Private")
    (repo.path / "CLAUDE.md").symlink_to(tmp_path / "AGENTS.md")
    repo.commit()
    before = tree(repo)
    with pytest.raises(Refusal, match="symlink that git tracks"):
        project.set_up_client("claude")
    assert tree(repo) == before


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".claude/settings.json", '{"hooks": {,}}'),
        (".claude/settings.json", '{"hooks": {"SessionStart": {}}}'),
        ("CLAUDE.md", "Café".encode("latin-1")),
        ("CLAUDE.md/folder", ""),
        (".claude/skills", "a file where a folder must go"),
    ],
)
def test_nothing_changes_if_one_file_cannot_be_read_or_written(repo, project, name, content):
    repo.write(name, content)
    before = tree(repo)
    with pytest.raises(Refusal, match=name.partition("/")[0]):
        project.set_up_client("claude")
    assert tree(repo) == before


@pytest.mark.parametrize(
    "text",
    [
        "---\nagent: {interactive: [vi]}  # mine\n---\n",
        '---\n{"mode": "team"}\n---\n',
        "# Ours\n\n```yaml\nmode: team\n```\n",
        "# Ours\n\n## Git\n\n- isolation: branch\n",
        "---\nverification_on_complete: true\nagent:\n  preset: codex\n---\n",
    ],
)
def test_preferences_of_every_form_are_set_and_given_back(repo, project, text):
    repo.write(PREFERENCES, text)
    project.set_up_client("codex")
    assert preferred(repo).items() >= {(("agent", "preset"), "codex"), (("verification_on_complete",), True)}
    repo.write(PREFERENCES, f"\n{repo.read(PREFERENCES)}")
    project.remove_client("codex")
    assert repo.read(PREFERENCES) == f"\n{text}"


def test_a_persons_choices_stay_and_are_named(repo, project):
    repo.prefer("verification_on_complete: false\nagent: {preset: gemini, command: [mine]}")
    done = project.set_up_client("claude")
    assert PREFERENCES not in done.changed + project.remove_client("claude").changed
    for note, words in zip(done.notes, ("on_complete: false", 'preset: "gemini"', "agent.command"), strict=True):
        assert words in note


def test_checks_that_the_user_has_turned_off_everywhere_stay_off(repo, project, tmp_path, monkeypatch):
    monkeypatch.setenv("GSD_HOME", str(tmp_path))
    (tmp_path / "PREFERENCES.md").write_text("---\nverification_on_complete: false\n---\n")
    assert "your own preferences" in project.set_up_client("claude").notes[0]
    assert list(preferred(repo)) == [("agent", "preset")]


def test_the_last_client_is_the_preset_until_it_is_removed(project):
    project.set_up_client("claude")
    assert project.set_up_client("gemini").notes == ["agent.preset was claude, and is now gemini."]
    assert project.remove_client("gemini").notes == ["agent.preset was gemini, and is now claude."]


def test_opencodes_entry_is_found_in_either_of_its_files(repo, project):
    project.set_up_client("opencode")
    repo.write("opencode.jsonc", "{}")
    assert project.set_up_client("opencode").changed == []
    assert "opencode.json" in project.remove_client("opencode").changed


def test_in_a_worktree_the_clients_files_are_the_worktrees_and_the_preferences_the_roots(repo, project):
    repo.commit()
    inside = Repo(repo.gsd("worktree", "add", "spike").stdout.strip())
    before = tree(repo)
    inside.gsd("setup", "cursor")
    assert (inside.path / ".cursor").is_dir() and not (repo.path / ".cursor").exists()
    assert preferred(repo)["agent", "preset"] == "cursor"
    inside.gsd("setup", "cursor", "--remove")
    assert tree(repo) == before


def test_without_a_project_nothing_is_written(repo):
    before = tree(repo)
    assert repo.json("setup", "claude", code=1)["error"]["code"] == "no-project"
    assert repo.json("setup", "claude", "--remove")["changed"] == []
    assert tree(repo) == before


def test_the_hook_and_the_instructions_work_when_another_gsd_is_first_on_the_path(repo, planned, tmp_path):
    (tmp_path / "gsd").symlink_to(shutil.which("false"))
    options = {"cwd": repo.path, "env": os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}, "check": True}
    subprocess.run([shutil.which("gsd"), "setup", "Claude-Code"], **options)
    assert settings(repo, ".mcp.json")["mcpServers"]["gsd"]["command"] == "gsdj" and "`gsdj`" in repo.read("CLAUDE.md")
    [hook] = settings(repo, ".claude/settings.json")["hooks"]["SessionStart"][0]["hooks"]
    said = json.loads(subprocess.run(hook["command"], shell=True, capture_output=True, **options).stdout)
    assert all(word in said["hookSpecificOutput"]["additionalContext"] for word in ("Add the table", "`gsdj`"))
    assert len(repo.json("setup", "claude", "--remove")["changed"]) == 5


@pytest.mark.parametrize(
    ("tool", "title", "words"),
    [
        ("beads", "beads", "bd prime"),
        ("backlog", "Backlog.md", "backlog task list"),
        ("taskmaster", "task-master", "task-master next"),
        ("speckit", "spec-kit", "/speckit.implement"),
    ],
)
def test_files_that_still_speak_of_a_migrated_tracker_are_named_and_kept(repo, project, tool, title, words):
    hooks = json.dumps({"hooks": {"PreCompact": [{"hooks": [{"type": "command", "command": words}]}]}})
    write(repo, {"AGENTS.md": f"Run `{words}`.\n", ".claude/settings.json": hooks, "CLAUDE.md": "Be brief.\n"})
    assert repo.json("setup", "claude")["notes"] == []
    migrate(repo, SAMPLES[tool])
    [note] = repo.json("setup", "claude")["notes"]
    assert f"{title} in AGENTS.md, .claude/settings.json." in note
    assert all(words in repo.read(name) for name in ("AGENTS.md", ".claude/settings.json"))
