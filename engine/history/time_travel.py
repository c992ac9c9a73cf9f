"""The project as it stood at another moment: as a state to read, or as a folder of documents."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.rendered_files import sealed
from gsd_journal.domain.core.errors import Invalid, Refusal, Taken
from gsd_journal.domain.core.items import KINDS
from gsd_journal.domain.core.state import State
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.history.when import moment_at
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.journal.views.moment import When
from gsd_journal.projections import catalog
from gsd_journal.projections.documents import state_md


@contextmanager
def state_at(workspace: Workspace, when: str | int) -> Iterator[State]:
    with workspace.reading() as views:
        past = StateAtMoment(views, workspace.journal.log, moment_at(workspace.journal, when))
        try:
            yield past
        except Refusal as refusal:  # or else it would deny a unit that exists now
            refusal.args = (f"As of {when}: {refusal}",)
            raise


def write_documents(workspace: Workspace, when: When, into: Path) -> list[str]:
    """Write into a folder what `.gsd/` would have held, and give the files' names. No file is ever overwritten."""
    into = Path(files.real(into))
    if any(into.is_relative_to(gsd) for gsd in (workspace.dirs.gsd, workspace.dirs.checkout / ".gsd")):
        raise Invalid(f"{into} is inside the project's .gsd/, which holds the present. Choose another folder.")
    with workspace.reading() if when is None else state_at(workspace, when) as state:
        pages = _pages(workspace, state)
    for name, data in pages.items():
        place = into / name
        if place.is_symlink() or files.read(place) not in (None, data):
            raise Taken(f"Nothing was written: {place} exists, and differs. Choose a new or empty folder.")
    for name, data in pages.items():
        files.write(into / name, data)
    return sorted(pages)


def _pages(workspace: Workspace, state: State) -> dict[str, bytes]:
    items = [item for kind in list(KINDS.values()) for item in state.each(kind, None, gone=True)]
    pages = {path: page.text.encode() for path, page in catalog.pages_of(state, items).items()}
    return pages | {"STATE.md": sealed(state_md.render(state, workspace.preferences.policy()).encode())}
