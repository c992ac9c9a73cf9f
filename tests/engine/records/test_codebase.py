import json
import sys

import pytest

from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine import Project
from gsd_journal.engine.migration import gsd_plan
from support import Repo

MAP = ".gsd/CODEBASE.md"


@pytest.fixture
def shop(repo):
    repo.write("pyproject.toml", '[project]\nname = "shop"\ndependencies = ["click>=8"]\n')
    for name in ("src/cart.py", "src/tax.py", "tests/test_cart.py"):
        repo.write(name, "")
    repo.commit()
    with Project.init(repo.path, actor="tester") as project:
        repo.commit()
        project.codebase.update()
        yield project


def edit(repo, old, new):
    assert old in repo.read(MAP)
    repo.write(MAP, repo.read(MAP).replace(old, new, 1))


def describe(repo, path, words):
    edit(repo, f"- `{path}`\n", f"- `{path}` — {words}\n")


def track(repo, *names):
    for name in names:
        repo.write(name, "")
    repo.git("add", *names)


def test_init_writes_the_map_in_its_one_command_and_a_second_init_adds_nothing(repo):
    repo.write("secret.env", "")
    with Project.init(repo.path) as project:
        events = project.history.log()
        track(repo, "new.py")
        project.set_up()
        assert project.history.log() == events
    assert [event["type"] for event in events] == ["project.initialised", "document.saved"]
    assert len({event["command"] for event in events}) == 1
    assert "- `README.md`" in repo.read(MAP)
    assert "secret.env" not in repo.read(MAP)


def test_outside_git_it_maps_what_is_neither_hidden_nor_built(tmp_path):
    folder = Repo(tmp_path)
    for name in ("app.py", ".env", "node_modules/left/index.js"):
        folder.write(name, "")
    Project.init(tmp_path).close()
    assert "Files: 1 |" in folder.read(MAP)
    assert "- `app.py`" in folder.read(MAP)


def test_an_unchanged_repository_records_nothing(shop, repo):
    events = shop.history.log()
    repo.commit()
    assert repo.json("codebase", "update") == {"path": MAP, "changed": False, "files": 6, "described": 0}
    assert shop.history.log() == events


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_what_was_typed_anywhere_survives_refreshes_and_a_replay(shop, repo, saved):
    describe(repo, "src/cart.py", "the basket\n  and its totals")
    edit(repo, "- `src/tax.py`", "- `src/tax.py`: VAT")
    edit(repo, "### src/\n", "### src/ - the shop itself\nKeep it free of I/O.\n")
    edit(repo, "## Build and test\n", "## Build and test\n- `make deploy`\n")
    flow = "Cart to tax.\n\n```\n## Modules\n- `src/tax.py`\n```\n\n### Refunds\n- `src/cart.py` runs backwards"
    edit(repo, "## Data flow\n", f"## Data Flow\n{flow}\n")
    repo.write(MAP, saved(repo.read(MAP) + "\n## Gotchas\nPrices are in cents.\n"))
    shop.codebase.update()
    repo.write("pyproject.toml", '[project]\nname = "shop"\ndependencies = ["httpx"]\n')
    track(repo, "src/ship.py")
    assert shop.codebase.update()["described"] == 2
    text = repo.read(MAP)
    for kept in (
        "- `src/cart.py` — the basket\n  and its totals\n- `src/ship.py`\n- `src/tax.py` — VAT\n",
        "### src/ — the shop itself\nKeep it free of I/O.\n",
        "- `make deploy`\n",
        f"## Data flow\n\n{flow}\n",
        "## Gotchas\n\nPrices are in cents.\n",
    ):
        assert text.count(kept) == 1
    assert "httpx" in text and "click" not in text
    assert not shop.codebase.update()["changed"]
    assert (shop.notices(), repo.quarantined()) == ([], [])
    (repo.path / MAP).unlink()
    repo.git("rm", "-rqf", "src")
    shop.replay()
    assert repo.read(MAP) == text


def test_a_fence_left_open_does_not_swallow_the_map(shop, repo):
    edit(repo, "## Data flow\n", "## Data flow\n```\ncart -> tax\n")
    shop.codebase.update()
    assert not shop.codebase.update()["changed"]
    assert repo.read(MAP).count("- `src/cart.py`") == repo.read(MAP).count("cart -> tax") == 1


def test_a_deleted_note_stays_deleted_but_an_old_or_missing_file_deletes_nothing(shop, repo):
    stale = repo.read(MAP)
    describe(repo, "src/cart.py", "the basket")
    shop.codebase.update()
    for copy in (stale, "", stale.replace("- `src/tax.py`", "- `src/tax.py` — VAT")):
        repo.write(MAP, copy)
        shop.codebase.update()
        assert "the basket" in repo.read(MAP)
    edit(repo, " — the basket", "")
    shop.codebase.update()
    assert "the basket" not in repo.read(MAP) and "VAT" in repo.read(MAP)
    assert repo.quarantined() == []


def test_a_description_outlives_its_file_and_returns_with_it(shop, repo):
    describe(repo, "src/cart.py", "the basket")
    repo.git("rm", "-q", "src/cart.py", "src/tax.py")
    shop.codebase.update()
    assert repo.read(MAP).endswith("## No longer tracked\n\n- `src/cart.py` — the basket\n")
    assert "tax.py" not in repo.read(MAP)
    track(repo, "src/cart.py")
    shop.codebase.update()
    assert "### src/\n- `src/cart.py` — the basket\n" in repo.read(MAP)
    assert "No longer tracked" not in repo.read(MAP)


def test_a_saved_document_is_taken_in_beside_the_notes_that_it_does_not_mention(shop, repo):
    describe(repo, "src/cart.py", "the basket")
    shop.codebase.update()
    shop.documents.save("codebase", "Start at the cart.\n\n- `src/tax.py` — VAT\n\n## Data flow\nCart to tax.\n")
    assert shop.codebase.update()["described"] == 2
    assert "Start at the cart." in repo.read(MAP) and "## Data flow\n\nCart to tax.\n" in repo.read(MAP)


def test_a_map_by_gsd_gives_up_its_descriptions_and_nothing_else(shop, repo):
    plain = repo.read(MAP)
    head = """# Codebase Map

Generated: 2026-04-30T16:18:15Z | Files: 48 | Described: 0/48
<!-- gsd:codebase-meta {"generatedAt":"2026-04-30T16:18:15Z","fileCount":48} -->

### (root)/
- `deleted.txt`

### src/
- *(29 files: 28 .py, 1 (no ext))*
"""
    shop.documents.save("codebase", head)
    shop.codebase.update()
    assert repo.read(MAP) == plain
    shop.documents.save("codebase", head + "<!-- gsd:collapsed-descriptions\n- `src/tax.py` — VAT\n-->\n")
    shop.codebase.update()
    assert "### src/\n- `src/cart.py`\n- `src/tax.py` — VAT\n" in repo.read(MAP)


def test_notes_from_two_clones_both_survive(shop, repo, tmp_path):
    repo.commit()
    other = repo.clone(tmp_path / "other")
    with other.open() as theirs:
        for place, project, path in ((repo, shop, "src/cart.py"), (other, theirs, "src/tax.py")):
            describe(place, path, f"about {path}")
            project.codebase.update()
            place.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", str(other.path))
    assert shop.codebase.update()["described"] == 2
    assert repo.read(MAP).count("Files: ") == 1


def test_a_broken_manifest_loses_only_its_own_part(shop, repo):
    track(repo, "package.json")
    repo.write("package.json", '{"scripts": ')
    shop.codebase.update()
    assert "`click`" in repo.read(MAP) and "npm" not in repo.read(MAP)
    assert "package.json" in shop.notices()[0]


def test_odd_file_names_stay_text_and_keep_their_descriptions(shop, repo):
    track(repo, "a\n## Data flow.py", "tick`s.py", "__tests__/<b> — x.py", "caf\udce9.py")
    shop.codebase.update()
    edit(repo, "x.py`\n\n", "x.py` — odd\n\n")
    assert shop.codebase.update()["described"] == 1
    assert not shop.codebase.update()["changed"]
    assert repo.read(MAP).count("\n## Data flow") == repo.read(MAP).count("tick`s") == 1


def agent(repo, script):
    repo.prefer(f"agent: {{command: {json.dumps([sys.executable, '-c', script])}}}")


@pytest.mark.parametrize(("opening", "closing"), [("", ""), ("```markdown\n", "```\nAnything else?")])
def test_the_agent_adds_what_is_missing_and_overwrites_nobody(shop, repo, opening, closing):
    describe(repo, "src/cart.py", "the basket")
    answer = f"Sure!\n\n{opening}## Data flow\nCart to tax.\n## Modules\n### src/ — the shop\n"
    answer += f"- `src/cart.py` — wrong\n- `src/tax.py` — VAT\n- `src/invented.py` — nothing\n{closing}"
    agent(repo, f"import sys; assert 'the basket' in sys.stdin.read(); print({json.dumps({'result': answer})!r})")
    shop.codebase.update(agent=True)
    text = repo.read(MAP)
    assert "### src/ — the shop\n- `src/cart.py` — the basket\n- `src/tax.py` — VAT\n" in text
    assert "Cart to tax." in text and "Sure!" not in text and "invented" not in text


def test_an_agent_may_edit_the_file_instead_of_answering(shop, repo):
    agent(repo, f"open({MAP!r}, 'a').write('\\n## Data flow\\nCart to tax.\\n')")
    shop.codebase.update(agent=True)
    assert "## Data flow\n\nCart to tax.\n" in shop.documents.read("codebase")
    assert shop.notices() == []


def test_a_missing_or_failing_agent_is_refused_with_the_way_out(shop, repo):
    with pytest.raises(Refusal, match=r"agent\.command"):
        shop.codebase.update(agent=True)
    agent(repo, "raise SystemExit('no credit')")
    with pytest.raises(Refusal, match=r"exited with 1.*\.gsd/exec/codebase\.stderr"):
        shop.codebase.update(agent=True)
    assert repo.read(".gsd/exec/codebase.stderr") == "no credit\n"


def test_the_stub_that_an_undo_leaves_is_not_taken_for_a_note(repo, monkeypatch):
    repo.write(".planning/ROADMAP.md", "# Roadmap\n\n### Phase 1: Start\n")
    monkeypatch.setattr(gsd_plan, "lacks_map", lambda *_: False)  # as release 1.0 migrated
    with repo.open() as project:
        project.migration.migrate()
        project.codebase.update()
        project.history.undo()
        assert "no longer applies" in (repo.path / MAP).read_text()
        project.codebase.update()
    assert "no longer applies" not in (repo.path / MAP).read_text()
