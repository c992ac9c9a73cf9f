"""Which units wait for the model's provider. Each wait holds a lock, so none is shown after its run has gone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypedDict

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.domain.core.state import State, address_or_project

_FOLDER = "waiting"
CAUSES = {"rate-limit": "the provider's rate limit", "outage": "the provider's outage", "login": "a failed login"}


class ProviderWait(TypedDict):
    id: str
    cause: str
    """`rate-limit` or `outage`."""
    until: str


@contextmanager
def shown(dirs: ProjectDirs, unit: str, cause: str, until: str) -> Iterator[None]:
    """Say that the unit with this uid waits."""
    from gsd_journal.adapters.disk import locks

    name = f"{_FOLDER}/{unit}.{os.urandom(4).hex()}"
    try:
        with locks.holding(dirs, name, wait=5) as lock:
            os.pwrite(lock, f"{cause} {until}".encode(), 0)
            yield
    finally:
        dirs.own.delete(dirs.runtime / name)


def current(dirs: ProjectDirs, state: State) -> Iterator[ProviderWait]:
    for name in sorted(files.names(dirs.runtime / _FOLDER)):
        from gsd_journal.adapters.disk import locks

        cause, _, until = (locks.holder_note(dirs, f"{_FOLDER}/{name}") or b"").decode(errors="replace").partition(" ")
        if cause in CAUSES and (unit := state.get(name.rpartition(".")[0])):
            yield ProviderWait(id=address_or_project(state, unit), cause=cause, until=until)


def told(wait: ProviderWait) -> str:
    return f"{wait['id']} is waiting out {CAUSES[wait['cause']]}, and is tried again at {wait['until'][11:19]} UTC."
