import pytest

from old_projects import NESTED, PLANNING, add_database, faults, lay_out
from support import Repo

MAP = ".gsd/CODEBASE.md"


@pytest.mark.parametrize("source", ["gsd", "planning", "database"])
def test_a_migration_writes_the_map_that_a_refresh_would(repo, source):
    lay_out(repo, (PLANNING if source == "planning" else NESTED) | {"app/tax.py": "", ".gitignore": ""}).commit()
    if source == "database":
        add_database(repo)
    project = repo.open()
    assert project.migration.migrate()["codebase_map"]
    assert "- `app/tax.py`" in repo.read(MAP)
    assert not project.codebase.update()["changed"]
    assert (repo.quarantined(), faults(project)) == ([], [])


def test_a_dry_run_announces_the_map_and_writes_none(repo):
    lay_out(repo, NESTED)
    assert "There is no CODEBASE.md" in repo.gsd("migrate", "--dry-run").stdout
    assert repo.json("migrate", "--dry-run")["counts"]["documents"] == len(NESTED)
    assert not (repo.path / MAP).exists()


def test_a_second_migration_leaves_the_map_although_the_code_has_changed(repo):
    project = lay_out(repo, NESTED).open()
    project.migration.migrate()
    before = repo.read(MAP)
    lay_out(repo, {"new.py": ""}).commit()
    again = project.migration.migrate()
    assert (again["changed"], again["codebase_map"], repo.read(MAP)) == (False, False, before)


@pytest.mark.parametrize(("name", "text"), [(MAP, "Ours.\n"), (".gsd/codebase.md", "Ours.\n"), (MAP, "")])
def test_the_sources_own_map_is_never_replaced(repo, name, text):
    assert not lay_out(repo, NESTED | {name: text}).open().migration.migrate()["codebase_map"]
    assert (repo.read(name), repo.quarantined()) == (text, [])


def test_the_map_of_a_project_elsewhere_comes_along(repo, tmp_path):
    other = lay_out(Repo(tmp_path / "other"), NESTED | {MAP: "Theirs.\n"})
    assert not repo.open().migration.migrate(other.path)["codebase_map"]
    assert repo.read(MAP) == "Theirs.\n"


def test_a_project_that_has_a_map_keeps_it_when_plans_join_it(project, repo):
    project.documents.save("codebase", "Ours.\n")
    lay_out(repo, PLANNING)
    assert not project.migration.migrate()["codebase_map"]
    assert repo.read(MAP) == "Ours.\n"


def test_a_link_in_the_maps_place_stays(repo, tmp_path):
    outside = Repo(tmp_path / "outside").write("map.md", "Private\n")
    (lay_out(repo, NESTED).path / MAP).symlink_to(outside)
    assert not repo.open().migration.migrate()["codebase_map"]
    assert (repo.path / MAP).is_symlink() and outside.read_text() == "Private\n"


def test_clones_that_migrate_with_different_code_are_brought_together_by_a_refresh(repo, tmp_path):
    lay_out(repo, NESTED).commit()
    mate = repo.clone(tmp_path / "mate")
    lay_out(mate, {"theirs.py": ""}).commit()
    for clone in (repo, mate):
        clone.open().migration.migrate()
        clone.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", str(mate.path), "main")
    project = repo.open()
    project.codebase.update()
    assert repo.read(MAP).count("`theirs.py`") == 1 and faults(project) == []
