import os
import subprocess
import sys

import pytest

from agent_scripts import Agent
from gsd_journal.adapters.codebase.nearby import LARGEST, look
from gsd_journal.adapters.disk import files
from old_projects import NESTED, lay_out
from support import Repo

TASK = "M001/S01/T02"
CODE = {
    "Makefile": "test:\n\tpytest\n",
    "src/shop/cart.py": "PRICE = 'hunter2'\n\ndef _round(): ...\nclass Cart:\n    def add(self): ...\ndef total(): ...",
    "src/shop/tax.py": "def vat(): ...\n",
    "src/shop/debug.log": "noise\n",
    "src/mail/send.py": "def send(): ...\n",
    "tests/shop/test_cart.py": "def test_total(): ...\n",
    "tests/shop/test_tax.py": "",
    "tests/mail/test_send.py": "",
}
NOTES = """\
## Data flow

Carts become invoices.

## Traps

Never round twice.

## Modules

### src/shop/ — the shop itself
- `src/shop/cart.py` — the basket
- `src/shop/tax.py` — rates by country

### src/mail/ — letters
- `src/mail/send.py` — talks to SMTP
"""


@pytest.fixture
def shop(planned, repo):
    lay_out(repo, CODE).commit()
    planned.documents.save("codebase", NOTES)
    planned.codebase.update()
    return planned


def about(project, *paths, **options):
    project.tasks.edit(TASK, files=list(paths))
    return project.context(TASK, **options).text


def test_a_task_gets_its_files_then_their_tests_and_neighbours(shop):
    text = about(shop, "./src/shop/cart.py", "src/shop/new.py")
    rows = [
        "- `src/shop/cart.py` (6 lines: Cart, total, _round) — the basket\n",
        "- `src/shop/new.py` (does not exist yet)\n",
        "- `src/shop/` — the shop itself\n",
        "- `tests/shop/test_cart.py` (1 line)\n",
        "- `src/shop/tax.py` (1 line: vat) — rates by country\n",
        "- `tests/shop/test_tax.py` (0 lines)\n",
    ]
    assert sorted(rows, key=text.index) == rows
    assert not [words for words in ("send.py", "debug.log", "hunter2") if words in text]


def test_the_general_sections_stay_and_the_omission_is_said(shop, repo):
    text = about(shop, "src/shop/cart.py")
    assert all(words in text for words in ("`make test`", "Tests are in", "Carts become", "Never round twice"))
    assert "Not given here" in text and "run: gsd doc show codebase" in text and "<!--" not in text
    assert "talks to SMTP" in repo.gsd("doc", "show", "codebase").stdout


def test_inputs_and_outputs_count_as_files(shop):
    shop.tasks.edit(TASK, inputs=["src/mail/send.py", "what T01 found"], outputs=["docs/mail.md"])
    text = shop.context(TASK).text
    assert "(1 line: send)" in text and "`docs/mail.md` (does not exist yet)" in text and "`what T01" not in text


def test_files_are_read_as_they_stand_and_need_no_map(repo):
    project = lay_out(repo, NESTED | {".gsd/CODEBASE.md": "", "app/tax.py": "def vat(): ...\n"}).open()
    project.migration.migrate()
    assert "`app/tax.py` (1 line: vat)" in project.context("M001/S02/T01").text
    repo.write("app/tax.py", "def vat(): ...\ndef duty(): ...\n")
    assert "`app/tax.py` (2 lines: vat, duty)" in project.context("M001/S02/T01").text


def test_a_folder_gives_what_is_in_it(shop):
    text = about(shop, "src", "src/shop/")
    assert "- `src/` (a folder of 0 files and 2 folders: mail/, shop/)" in text
    assert "- `src/shop/` (a folder of 3 files)" in text and "(1 line: vat)" in text


def test_a_pattern_gives_its_matches(shop, repo):
    repo.write("app/[id].tsx", "export default function Page() {}\n")
    text = about(shop, "src/**/*.py", "lib/*.go", "app/[id].tsx", "app/[slug].tsx")
    assert "`src/**/*.py` (matches 3 files)" in text and "(1 line: send)" in text
    assert "`lib/*.go` (matches no file yet)" in text
    assert "`app/[id].tsx` (1 line: Page)" in text and "`app/[slug].tsx` (does not exist yet)" in text


@pytest.mark.parametrize("unit", [TASK, "M001/S01", "M001", "PROJECT"])
def test_without_files_there_is_an_outline_of_the_folders(shop, unit):
    text = shop.context(unit).text
    assert "- `src/shop/` (3 files) — the shop itself" in text and "- `tests/` (3 files)" in text
    assert "Carts become" in text and "talks to SMTP" in text and "Not given here" in text
    assert "test_cart.py" not in text


def test_the_near_files_keep_to_their_share_and_the_cut_is_named(shop, repo):
    lay_out(repo, {f"src/shop/part_{n:03}.py": f"def a_rather_long_name_{n}(): ...\n" for n in range(100)})
    assert "- and 79 more\n" in about(shop, "src/shop/cart.py")
    context = shop.context(TASK, max_tokens=2000)
    near = context.text.partition("### Near the task's files")[2].partition("\n##")[0]
    assert "test_cart.py" in near and len(near) < 2000 * 4 // 10
    assert context.left_out == ["the rest of the files near its own"]


def test_a_map_of_another_shape_is_given_whole(shop):
    own = "# Our code\n\n### src/mail/\n- `src/mail/send.py`\n\n| File | Job |\n|---|---|\n| cart.py | Baskets |"
    shop.documents.save("codebase", own)
    text = about(shop, "src/shop/cart.py")
    assert own in text and "Cart, total" in text and "Not given here" not in text


def test_gsds_own_map_gives_its_descriptions_and_what_people_added(shop):
    shop.documents.save(
        "codebase",
        "# Codebase Map\r\n\r\nGenerated: 2026-04-16T08:00:31Z | Files: 31 | Described: 1/31\r\n\r\n"
        "### src/shop/\n- *(30 files: 30 .py)*\n<!-- gsd:collapsed-descriptions\n- `src/shop/tax.py` — rates\n-->\n\n"
        "### src/mail/\n- `src/mail/send.py`\n\nAsk Ann first.\n\n## Running\n\n```sh\n# start it\nmake up\n```\n",
    )
    assert "- `src/shop/` (30 files)" in shop.context("M001").text
    text = about(shop, "src/shop/cart.py")
    assert "(1 line: vat) — rates" in text and "### src/mail/\nAsk Ann first." in text
    assert "### Running\n```sh\n# start it\nmake up\n```" in text and "send.py" not in text


@pytest.mark.parametrize("tracked", [True, False])
def test_no_link_is_followed(shop, repo, tmp_path, tracked):
    outside = Repo(tmp_path / "outside").write("keys.py", "def private_name(): ...\n")
    (repo.path / "src/shop/link.py").symlink_to(outside)
    (repo.path / "src/out").symlink_to(outside.parent)
    if tracked:
        repo.commit()
    text = about(shop, "src/shop/link.py", "src/out/keys.py", "src/out", "src/*/*.py", "src/**")
    assert "private_name" not in text and text.count("a link or behind one") == 3


def test_a_path_outside_the_code_is_not_read(repo, tmp_path):
    """No command accepts one, but a migrated plan or another clone's events may hold it."""
    outside = Repo(tmp_path / "outside").write("keys.py", "def private_name(): ...\n")
    near = look(repo.path, ["../outside/*.py", str(outside), "src/../../outside/keys.py", ".git/config"], ())
    assert [each.remark for each in near.own] == ["outside the project, so not read"] * 3 + ["not code, so not read"]
    assert near.neighbours == []


def test_secrets_and_what_is_not_source_text_are_not_described(shop, repo):
    repo.write("src/shop/.env", "def leak(): ...\n")
    repo.write("src/shop/signer.py", "-----BEGIN RSA PRIVATE KEY-----\ndef leak(): ...\n")
    repo.write("src/shop/logo.py", b"\0\ndef leak(): ...\n")
    repo.write("src/shop/table.py", "def leak(): ...\n" + "#" * LARGEST)
    os.mkfifo(repo.path / "src/shop/pipe.py")
    names = (".env", "signer.py", "logo.py", "table.py", "pipe.py", "x" * 300)
    text = about(shop, *(f"src/shop/{name}" for name in names))
    assert "leak" not in text and (text.count("may hold secrets"), text.count("cannot be read")) == (2, 2)
    assert "logo.py` (binary)" in text and "table.py` (over 512 KiB, so not read)" in text
    assert not [name for name in names if name in about(shop, "src/shop/cart.py")]


def test_no_more_is_listed_in_a_larger_repository(shop, repo, monkeypatch):
    def listed(pattern):
        shop.tasks.edit(TASK, files=[pattern])
        folders, names = [], files.names
        with monkeypatch.context() as patch:
            patch.setattr(files, "names", lambda folder: folders.append(str(folder)) or names(folder))
            text = shop.context(TASK).text
        return [folder for folder in folders if ".gsd" not in folder and ".git" not in folder], text

    before, _ = listed("src/shop/cart.py")
    lay_out(repo, {f"{top}/far_{n}/code.py": "" for top in ("src", "tests") for n in range(150)})
    assert before and listed("src/shop/cart.py")[0] == before
    folders, text = listed("**/*.rs")
    assert len(folders) <= 50 and "matches 0 files in the first folders searched" in text


def test_a_caller_in_a_worktree_is_told_of_that_checkout(shop, repo, tmp_path):
    shop.tasks.edit(TASK, files=["src/shop/tax.py"])
    repo.commit()
    repo.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    side = Repo(tmp_path / "side")
    side.write("src/shop/tax.py", "def duty(): ...\n")
    assert "(1 line: duty)" in side.gsd("context", TASK).stdout
    assert "(1 line: vat)" in repo.gsd("context", TASK).stdout


def test_a_run_reads_the_milestones_worktree(planned, repo):
    script = 'write_named_files; echo "def after_$(echo $NAME | tr -d -)(): ..." >> made.py'
    agent = Agent(repo, script, git={"isolation": "worktree"})
    planned.tasks.edit(TASK, inputs=["made.py"])
    repo.commit()
    repo.gsd("auto")
    assert ".gsd-worktrees" in agent.note("M001-T02.folder")
    assert "`made.py` (1 line: after_M001T01)" in agent.note("M001-T02.prompt")


def test_a_context_loads_no_markdown_parser_and_starts_no_process(shop, repo):
    about(shop, "src/shop/cart.py")
    script = f"import sys, gsd_journal.engine as e; e.Project('.').context('{TASK}'); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=repo.path, capture_output=True, text=True, check=True)
    assert not set(done.stdout.split()) & {"mistune", "pydantic", "eventsourcing", "subprocess"}
