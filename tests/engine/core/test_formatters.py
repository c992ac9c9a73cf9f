"""Documents live with formatters."""

import os

import pytest

from git_support import Shop, changed_by, dirt


def padded(text):
    return text.replace("|---", "| --- ")


def test_a_formatted_document_is_no_fault_and_a_read_leaves_it(repo, planned, tmp_path):
    planned.decisions.add("Queue")
    planned.knowledge.add("rule", "Money is cents")
    for name in (".gsd/DECISIONS.md", ".gsd/KNOWLEDGE.md"):
        repo.write(name, padded(repo.read(name)))
    assert planned.doctor() == []
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    with clone.open() as project:
        assert (project.status()["notices"], dirt(clone), project.doctor()) == ([], [], [])
        assert len(project.history.log()) == len(planned.history.log())
        project.decisions.add("Money")
        assert (project.notices(), clone.quarantined(), clone.read(".gsd/DECISIONS.md").count("| D00")) == ([], [], 2)


def test_a_change_of_words_in_a_formatted_document_is_still_a_fault(repo, planned):
    planned.decisions.add("Queue")
    repo.write(".gsd/DECISIONS.md", padded(repo.read(".gsd/DECISIONS.md")).replace("Queue", "Stack"))
    assert [finding.fault for finding in planned.doctor()] == [True]


@pytest.mark.parametrize(
    ("path", "text", "ignore_file"),
    [
        (".prettierrc.json", "{}", ".prettierignore"),
        ("package.json", '{"devDependencies": {"markdownlint-cli": "*"}}', ".markdownlintignore"),
        (".githooks/pre-commit", "#!/bin/sh\n: npx markdownlint\n", ".markdownlintignore"),
    ],
)
def test_only_a_formatter_that_is_in_use_gets_an_ignore_file(repo, project, path, text, ignore_file):
    Shop.of(repo, project)
    assert {".prettierrc", ".markdownlint-cli2.jsonc"} <= set(os.listdir(repo.path / ".gsd"))
    assert [each.name for each in repo.path.glob(".*ignore")] == [".gitignore"]
    repo.write(path, text)
    repo.git("config", "core.hooksPath", ".githooks")
    project.worktrees.commit_planning()
    assert ignore_file in changed_by(repo) and "\n.gsd/\n" in repo.read(ignore_file)
