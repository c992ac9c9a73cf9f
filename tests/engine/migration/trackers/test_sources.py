"""Finding a tracker, choosing among several, and refusing one that cannot be read."""

import json
import os
import pty
import subprocess

import pytest

from gsd_journal.domain.core import limits
from gsd_journal.engine import Refusal
from old_trackers import BEADS, SAMPLES, TASKMASTER, bead, beads, card, migrate, places, says, units, write
from support import Repo

PLANNING = {".planning/ROADMAP.md": "# Roadmap\n\n### Phase 1: Login\n"}
CONFLICT = "<<<<<<< ours\n=======\n>>>>>>> theirs\n"
CARD = "backlog/tasks/task-1 - card.md"


@pytest.mark.parametrize("tool", SAMPLES)
def test_init_and_a_missing_project_point_to_the_tracker(repo, tool):
    write(repo, SAMPLES[tool])
    assert "gsd migrate to bring in its work in" in repo.gsd("status", code=1).stderr
    assert f"gsd migrate --from {tool}" in repo.gsd("init").stderr
    repo.gsd("quick", "Ours")
    repo.gsd("migrate", "--yes")
    assert repo.json("show", "Q001")["source"] is None and places(repo.open())


def test_several_trackers_are_refused_with_the_commands_for_each(repo):
    write(repo, SAMPLES["beads"] | SAMPLES["backlog"])
    assert repo.json("migrate", "--yes", code=1)["error"]["next"] == [
        "gsd migrate --from beads",
        "gsd migrate --from backlog",
    ]
    assert not (repo.path / ".gsd").exists()
    assert "gsd migrate --from beads" in repo.gsd("migrate", "--from", "backlog", "--yes").stdout
    assert "nothing to add" in repo.gsd("migrate").stdout


def test_a_terminal_is_asked(repo):
    write(repo, SAMPLES["beads"] | PLANNING)
    ours, theirs = pty.openpty()
    os.write(ours, b"beads\ny\n")
    subprocess.run(
        ["gsd", "migrate"], cwd=repo.path, stdin=theirs, stdout=theirs, stderr=theirs, check=True, timeout=60
    )
    assert b"(planning, beads)" in os.read(ours, 4096) and "shop-1" in places(repo.open())
    for end in (ours, theirs):
        os.close(end)


def test_a_script_for_release_1_still_gets_the_gsd_folder(repo):
    project, remarks = migrate(repo, SAMPLES["beads"] | PLANNING)
    assert says(remarks, "gsd migrate --from beads") and not project.migration.migrate()["changed"]
    assert places(project) == {}
    project.migration.migrate(source="beads")
    assert places(project)["shop-1"] == "M002/S01"


def test_gsd_documents_that_no_journal_has_come_first(repo):
    write(repo, SAMPLES["beads"] | {".gsd/milestones/M001/M001-ROADMAP.md": "# M001: Billing\n"})
    assert repo.json("migrate", "--from", "beads", "--yes", code=1)["error"]["next"] == ["gsd migrate --from gsd"]


@pytest.mark.parametrize("inner", ["", ".beads", BEADS])
def test_another_projects_tracker_is_read_by_its_path(repo, tmp_path, inner):
    write(Repo(tmp_path / "other"), beads(bead("shop-1", title="Theirs")))
    project, _ = migrate(repo, SAMPLES["beads"])
    assert project.migration.migrate(tmp_path / "other" / inner)["counts"]["quick_tasks"] == 1


@pytest.mark.parametrize("rule", [".beads/", ".beads/*", "*.jsonl"])
def test_a_tracker_that_git_ignores_stays_private(repo, rule):
    _, remarks = migrate(repo, SAMPLES["beads"] | {".gitignore": f"{rule}\n"})
    assert says(remarks, "git.commit_docs is set to false")
    assert ".gsd" not in repo.git("status", "--porcelain")


def test_a_ceiling_of_zero_still_allows_nothing(repo):
    from gsd_journal.domain.records.migration_origin import spending_limit

    project, _ = migrate(repo, SAMPLES["beads"])
    with project._workspace.reading() as state:
        assert spending_limit(state, 0) == 0


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({".beads/config.yaml": ""}, "bd export -o .beads/issues.jsonl"),
        ({BEADS: ""}, "bd export"),
        ({BEADS: '{"id": "a"}\n{"id": "b", "tit'}, "issues.jsonl, line 2: .*cut short"),
        ({BEADS: '{"id": "a"}\n' + CONFLICT}, "issues.jsonl, line 2: this is a conflict"),
        ({BEADS: '\n{"title": "a"}'}, "line 2: this issue has no id"),
        ({BEADS: "[1]"}, "line 1: .* objects"),
        ({BEADS: "[" * 100_000}, "line 1: .*nested too deeply"),
        ({BEADS: b'{"id": "a"}\n{"id": "caf\xe9"}'}, "line 2: this is not UTF-8"),
        (beads(bead("a"), bead("b", notes="x" * (limits.TEXT + 1))), "line 2: b has a text .* limit of 1 MiB"),
        (beads(*(bead("a" + ".1" * n) for n in range(33))), "line 33: .* limit of 32 levels"),
        ({TASKMASTER: '{"tasks": [\n{"id": 1},\n{"id": '}, "tasks.json, line 3: .*cut short"),
        ({TASKMASTER: '{\n"master": {"tasks": 3}}'}, "tasks.json, line 2: tasks should be a list"),
        (beads(bead("a" * 1001)), "line 1: this id is past the limit"),
        ({CARD: "---\nid: task-1\ntitle: Ro"}, "card.md, line 3: the file is cut short"),
        (card("task-1", body="<!-- AC:BEGIN -->\n- [ ] #1 It ad"), "card.md, line 6: the file is cut short"),
        (card("task-1", body=CONFLICT), "card.md, line 6: this is a conflict"),
        ({"specs/001-a/tasks.md": "- [ ] T001 A\n" + CONFLICT}, "tasks.md, line 2: this is a conflict"),
        ({"specs/001-a/tasks.md": "x" * (limits.DOCUMENT + 1)}, "tasks.md is larger than the limit of 8 MiB"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_is_written(repo, files, cause):
    with pytest.raises(Refusal, match=cause):
        migrate(repo, files)
    assert not (repo.path / ".gsd").exists() and not (repo.path / ".gitignore").exists()


def test_backlog_settings_cannot_lead_out_of_the_project(repo, tmp_path):
    write(Repo(tmp_path), card("task-1", title="Private"))
    with pytest.raises(Refusal, match="There is no Backlog"):
        migrate(repo, {"backlog.config.yml": "backlog_directory: ../backlog\n"}, source="backlog")


def test_text_stays_text(repo):
    title = "\x1b]0;x\x07 **<script>** \ud83d"
    write(repo, beads(bead("a\x1b[2J b", "blocked\x1b\ud800", title=title, **{"\x1b[1m\ud800": "\0"})))
    said = repo.gsd("migrate", "--yes").stdout + repo.gsd("show", "a\x1b[2J b").stdout + repo.read(".gsd/QUICK.md")
    assert "\x1b" not in said and "<script>" not in repo.read(".gsd/QUICK.md")


@pytest.mark.parametrize("tool", SAMPLES)
@pytest.mark.parametrize(
    "save",
    [lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: f"\n{text.rstrip()}"],
    ids=["windows", "blank-lines"],
)
def test_files_as_editors_save_them_give_the_same_project(repo, tmp_path, tool, save):
    def result(repo, files):
        found = units(migrate(repo, files)[0])
        return json.dumps({id: unit | dict.fromkeys(("created", "slices", "tasks")) for id, unit in found.items()})

    saved = {name: save(text) for name, text in SAMPLES[tool].items()}
    assert result(Repo.create(tmp_path / "saved"), saved) == result(repo, SAMPLES[tool])
