from old_projects import M001, NESTED, PLAN, PLAN_PATH, everything, lay_out


def test_migrate_shows_its_plan_and_needs_consent(repo):
    before = everything(lay_out(repo, NESTED))
    refused = repo.gsd("migrate", code=1)
    assert "5 tasks, 2 done" in refused.stdout
    assert f"{M001}/slices/S01/S01-PLAN.md:7  M001/S01/T03 is open in a finished slice" in refused.stdout
    assert "--yes" in refused.stderr
    assert everything(repo) == before
    assert repo.json("migrate", "--yes")["counts"]["tasks"] == 5
    assert "nothing to add" in repo.gsd("migrate").stdout


def test_import_shows_its_changes_and_needs_consent(repo):
    project = lay_out(repo, NESTED).open()
    project.migration.migrate()
    repo.write(PLAN_PATH, PLAN.replace("[ ] **T01", "[x] **T01"))
    assert "M001/S02/T01: pending -> complete" in repo.gsd("import", PLAN_PATH, code=1).stdout
    assert project.show("M001/S02/T01")["status"] == "pending"
    assert repo.json("import", PLAN_PATH, "--yes")["changed"]
    assert project.show("M001/S02/T01")["status"] == "complete"
