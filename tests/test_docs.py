"""The manual is held true: its examples run as shown, its links lead somewhere, and it leaves nothing out."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import surface
from gsd_journal.adapters.preferences.keys import APPLIED

ROOT = Path(__file__).parent.parent
PAGES = {
    str(path.relative_to(ROOT)): path.read_text() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
TYPED = re.compile(r"^[$>](?: (.*))?$", re.MULTILINE)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def steady(text):
    """The lines, without the hashes and times that differ from run to run."""
    return re.sub(r"\b[0-9a-f]{8,}\b|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d", "#", text).splitlines()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_a_pages_commands_work_in_a_new_repository_and_print_what_it_shows(repo, page):
    session = "".join(blocks(page, "console"))
    typed = TYPED.findall(session)
    assert typed
    done = subprocess.run(
        ["bash", "-exc", "\n".join(typed)], cwd=repo.path, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    printed = steady((done.stdout + done.stderr).replace("tester", "dev"))
    for line in filter(None, steady(TYPED.sub("", session))):
        start = line.removesuffix("...")
        assert line in printed or (start != line and any(each.startswith(start) for each in printed)), line


def test_the_python_example_runs(repo):
    [example] = blocks("docs/api.md", "python")
    done = subprocess.run([sys.executable, "-c", example], cwd=repo.path, capture_output=True, text=True)
    assert done.stdout.startswith("M001/S01/T02 is waiting for T01"), done.stderr
    assert done.returncode == 0


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    here = ROOT / page
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(here)):
        target = here.parent / file if file else here
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], file


def test_each_flag_that_the_text_gives_a_command_is_one_of_its_own():
    commands = surface.commands()
    mention = re.compile(rf"`gsd\s+({'|'.join(sorted(commands, reverse=True))})\s([^`&]*)")
    mentions = [(page, *found) for page in PAGES for found in mention.findall(prose(ROOT / page))]
    assert len(mentions) > 50
    for page, name, rest in mentions:
        flags = {flag for option in commands[name].params for flag in option.opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= flags, (page, name)


def test_every_command_has_help_and_an_example_and_is_in_the_reference():
    rows = re.findall(r"^\| `([^`]*)`", PAGES["docs/cli.md"], re.MULTILINE)
    for name, command in surface.commands().items():
        assert command.help and "gsd" in command.epilog, name
        assert all(option.help for option in command.params if option.param_type_name == "option"), name
        flags = {option.opts[0] for option in command.params if option.opts[0][0] == "-" and not option.hidden}
        words = {word for row in rows if f"{row} ".startswith(f"{name} ") for word in re.findall(r"[\w-]+", row)}
        assert {*name.split(), *flags} - {"--json"} <= words, name


def test_every_event_type_is_in_the_format():
    rows = re.findall(r"^\| (`.*?) \| (`.*?) \|", PAGES["docs/format.md"].partition("## Types")[2], re.MULTILINE)
    listed = {
        f"{kind}.{verb}" for kinds, verbs in rows for kind in kinds.split("`")[1::2] for verb in verbs.split("`")[1::2]
    }
    assert set(surface.event_classes()) <= listed


def test_every_preference_is_documented():
    assert [key for key in map(".".join, APPLIED) if f"`{key}`" not in PAGES["docs/preferences.md"]] == []
