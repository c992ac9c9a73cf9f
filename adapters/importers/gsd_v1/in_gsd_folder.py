"""GSD v1's phases and plans where they stand in a `.gsd/`, as its ports to other agents keep them."""

import re

from gsd_journal.adapters.importers.gsd import gsd_files
from gsd_journal.adapters.importers.gsd_v1 import planning_folder
from gsd_journal.adapters.importers.gsd_v1.planning_plans import holds_steps
from gsd_journal.adapters.importers.gsd_v1.planning_roadmap import Roadmap
from gsd_journal.adapters.importers.model import FoundProject

_PI_PATH = re.compile(r"(?i)(?:milestones/|slices/|tasks/)?[MST]\d|(?:phases|milestones)/\d[^/]*+/.*ROADMAP\.md$")
_PI_ID = re.compile(r"\b(?:M\d{3}|S\d\d)\b")


def fits(texts: dict[str, str]) -> bool:
    """Nothing has an id of GSD Pi's, to which a folder under `phases/` is a milestone, and there are phases."""
    roadmap = next((text for path, text in texts.items() if path.upper() == "ROADMAP.MD"), "")
    if any(map(_PI_PATH.match, texts)) or _PI_ID.search(roadmap):
        return False
    plans = (text for path, text in texts.items() if path.startswith("phases/"))
    return bool(Roadmap(roadmap, "").phase_lines) or any(map(holds_steps, plans))


def read(texts: dict[str, str], shown_as: str, taken: int) -> FoundProject:
    """Every document stays where it is, and those at the top have the roles that they have in any `.gsd/`."""
    project = planning_folder.read(texts, shown_as, taken)
    for document in list(project.documents):
        document.path = document.source.removeprefix(f"{shown_as}/")
        name = document.path[:-3].upper()
        if name == "STATE":
            gsd_files.set_state_aside(project, document)
        elif name == "KNOWLEDGE" and project.knowledge is None:
            project.knowledge = document
            project.documents.remove(document)
        elif name in ("DECISIONS", "REQUIREMENTS", "CODEBASE"):
            project.assign(document, None, name)
    return project
