"""What must hold after every fault."""


def require_sound(repo):
    """`doctor` finds no fault, nothing is in quarantine, and a replay gives the same state and the same bytes."""
    with repo.open() as project:
        assert not (faults := [each.message for each in project.doctor() if each.fault]), faults
        project.decisions.add("One more write, so that everything has travelled")
        state, documents = project.export(), repo.documents()
        project.replay()
        assert project.export() == state, "a replay gives another state"
    assert not (changed := dict(documents.items() ^ repo.documents().items())), f"a replay changes {[*changed]}"
    assert not (quarantined := repo.quarantined()), f"quarantined: {quarantined}"


def require_restorable(repo):
    """The spare copy gives the same state, and so does the travelling copy alone."""
    state = repo.json("export")
    (repo.path / ".gsd/gsd.db").unlink()
    assert repo.json("export") == state, "the spare copy gives another state"
    repo.lose_database()
    assert repo.json("export") == state, "the travelling copy gives another state"


def require_whole(repo, acknowledged=frozenset()):
    """After `recover`, none of these ids of commands is lost, with the database or without it."""
    repo.gsd("recover")
    repo.gsd("doctor")
    assert not (lost := acknowledged - {event["command"] for event in repo.json("log")}), f"lost: {lost}"
    repo.gsd("decision", "add", "One more write, so that everything has travelled")
    require_restorable(repo)
