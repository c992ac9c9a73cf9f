"""Git will not pop a stash over a document that was written since. So the documents that one holds wait for it."""

import json

from gsd_journal.engine.core.open_journal import Journal

_KEY = "stashes"


def held(journal: Journal) -> set[str]:
    """The paths under `.gsd/` that are not to be written."""
    return {path for paths in _saved(journal).values() for path in paths}


def release(journal: Journal) -> None:
    """The plan is being committed, so its documents can wait no longer."""
    journal.database.set_meta(_KEY, json.dumps({commit: [] for commit in _saved(journal)}))


def follow(journal: Journal, *, first: bool) -> None:
    """Note the stashes that there are now. Those from before gsd `first` looked may be long forgotten."""
    from gsd_journal.adapters.git import holdings, queries, revisions

    folder, saved = journal.dirs.root, _saved(journal)

    def documents(commit: str) -> list[str]:
        paths = set(holdings.files(folder, ".gsd", commit, since=f"{commit}^"))
        if revisions.commit_of(folder, f"{commit}^3"):
            paths |= set(holdings.files(folder, ".gsd", f"{commit}^3"))
        return sorted(path for path in paths if (file := journal.written.get(path)) and file.role)

    commits = (queries.ask(folder, "rev-list", "--walk-reflogs", "refs/stash", "--") or "").split()
    found = {each: saved[each] if each in saved else [] if first else documents(each) for each in commits}
    journal.database.set_meta(_KEY, json.dumps(found))


def _saved(journal: Journal) -> dict[str, list[str]]:
    saved: dict[str, list[str]] = json.loads(journal.database.get_meta(_KEY) or "{}")
    return saved
