"""What the importers find in a folder of made-up files, before any of it reaches a journal."""

from gsd_journal.adapters.importers import gsd_folder, load_folder, signs
from gsd_journal.adapters.importers.judgement_calls import settle


def found_in(folder, files):
    """`folder` is a `.gsd` or a `.planning`."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    project = gsd_folder.read(folder, folder.name, load_folder.load(folder), False, 0)
    settle(project, folder.name, None, True)
    signs.compare(project)
    return project


def units(project):
    return {each.address: (each.status, each.title) for top in project.milestones.values() for each in top.walk()}


def objections(project):
    """The file's name, the line and the words of each remark that a sign gave."""
    said = ((sign.place, sign.objection()) for sign in project.signs)
    return sorted((place.path.rpartition("/")[2], place.line, words) for place, words in said if words)


def as_windows_saves(files):
    return {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
