"""Reading a `.gsd/` or a `.planning/` with the readers of its parts."""

from pathlib import Path

from gsd_journal.adapters.importers.gsd import gsd_files, gsd_signs, pi_database
from gsd_journal.adapters.importers.gsd_v1 import in_gsd_folder, planning_config, planning_folder
from gsd_journal.adapters.importers.load_folder import LoadedFolder
from gsd_journal.adapters.importers.model import FoundProject


def read(source: Path, shown_as: str, loaded: LoadedFolder, database: bool, milestones: int) -> FoundProject:
    """`milestones` is the highest number that the project has given to one."""
    of_pi = source.name == ".gsd" and (database or not in_gsd_folder.fits(loaded.texts))
    if of_pi:
        project = gsd_files.read(loaded.texts, shown_as)
    elif source.name == ".gsd":
        project = in_gsd_folder.read(loaded.texts, shown_as, milestones)
    else:
        code = planning_config.project_code(source / "config.json") if "config.json" in loaded.others else ""
        project = planning_folder.read(loaded.texts, shown_as, milestones, code)
    if database and "gsd.db" not in loaded.links:
        pi_database.read_into(project, source / "gsd.db", f"{shown_as}/gsd.db")
    if "QUEUE-ORDER.json" in loaded.others:
        gsd_files.follow_queue(project, source / "QUEUE-ORDER.json")
    if of_pi:  # only now, since the database may have what a row did not give
        gsd_signs.note(project)
    project.remarks += loaded.remarks(shown_as)
    return project
