"""A secret in the files that are not simply written again from the journal."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from gsd_journal.adapters.disk import blotting, files
from gsd_journal.adapters.disk.own_files import SPARE
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.disk.rendered_files import digest, is_sealed
from gsd_journal.domain.audit.secret import Secret
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.projections import catalog

REPORT = "-report.html"


def holding(dirs: ProjectDirs, secret: Secret) -> list[Path]:
    """The agents' output, and what is in quarantine or in `runtime/`, under either of their names."""
    return _among(dirs.own.folders(), secret)


def reports(dirs: ProjectDirs, secret: Secret) -> list[Path]:
    """Those that may show it, whole or shortened."""
    return [path for path in _among([dirs.gsd / "reports"], secret.beginnings) if path.name.endswith(REPORT)]


def clear(journal: Journal, secret: Secret) -> None:
    """A report is deleted, since it can be written again."""
    for path in reports(journal.dirs, secret):
        files.delete(path)
    for path in holding(journal.dirs, secret):
        try:
            blotting.blot(path, secret.in_bytes)
        except OSError as error:
            journal.notify(f"{journal.dirs.shown(path)} still holds the redacted text ({error.strerror}). Delete it.")


def mask_documents(journal: Journal, secret: Secret) -> None:
    """Have those that hold it written again. A hand edit would go to quarantine or be imported, so it is masked."""
    disk, views = journal.rendered_files(), journal.views

    @cache
    def documents() -> set[str]:
        """A restored database may not have written them yet."""
        return set(catalog.pages_of(views, views.changed_after(-1)))

    def mask(path: str, data: bytes) -> bool:
        """Say whether that is settled. It is not if the file has been saved again."""
        if file := journal.written.get(path):
            journal.written.add_due([(file.owner or "", file.role)] if file.role else [])
        edited = digest(data) != file.digest if file else not is_sealed(data) and path in {"STATE.md", *documents()}
        if not edited or path in disk.committed:
            return True
        masked = secret.in_bytes.sub(MASK.encode(), data)
        return files.replace_if(journal.dirs.gsd / path, data, masked, journal.dirs.runtime)

    for path in (each for each in files.walk(journal.dirs.gsd) if secret and each.lower().endswith(".md")):
        with suppress(OSError):
            while secret.in_bytes.search(data := disk.read(path) or b"") and not mask(path, data):
                pass


def _among(folders: list[Path], secret: Secret) -> list[Path]:
    paths = (folder / name for folder in (folders if secret else ()) for name in files.walk(folder) if name != SPARE)
    return [path for path in paths if not os.path.islink(path) and blotting.holds(path, secret.in_bytes)]
