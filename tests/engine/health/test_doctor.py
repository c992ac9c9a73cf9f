"""`doctor` only looks."""

import pytest


def files_of(repo):
    paths = (path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: path.read_bytes() for path in paths if "gsd.db" not in path.name and "runtime" not in path.parts}


@pytest.mark.parametrize("news", ["a fresh clone", "a typed rule", "a merge", "a committed hand edit"])
def test_doctor_changes_no_file_and_says_what_the_next_command_will(repo, planned, tmp_path, news):
    planned.decisions.add("Queue")
    repo.commit()
    place = repo.clone(tmp_path / "clone")
    if news == "a typed rule":
        place.gsd("status")
        place.write(".gsd/KNOWLEDGE.md", place.read(".gsd/KNOWLEDGE.md") + "\n- Money is cents\n")
    elif news == "a merge":
        for clone in (repo, place):
            clone.gsd("decision", "add", clone.path.name)
            clone.commit()
        place.git("pull", "-q", "--no-rebase", "--no-edit")
    elif news == "a committed hand edit":
        place.write(".gsd/DECISIONS.md", "# Mine\n")
        place.commit()
    before = files_of(place)
    findings = [each for each in place.json("doctor")["findings"] if each["area"] == "files"]
    assert files_of(place) == before
    assert [each["cure"] for each in findings] == ["gsd status"] * (news != "a fresh clone")
    place.gsd("status")
    assert [each for each in place.json("doctor")["findings"] if each["area"] == "files"] == []
