"""spec-kit: a folder under `specs/` for each feature."""

import posixpath
import re
from collections import defaultdict
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.importers import load_folder
from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.names import natural
from gsd_journal.adapters.importers.trackers.entries import Entry, Tracker
from gsd_journal.adapters.importers.trackers.speckit_tasks import TaskList
from gsd_journal.domain.core.items import Milestone
from gsd_journal.projections.markdown.markup import normalise, plain

_ROLES = {"spec.md": "CONTEXT", "plan.md": "RESEARCH"}
_TASKS = "tasks.md"
_TITLE = re.compile(r"^# ++(?:(?:feature specification|tasks|implementation plan) *+[:—–-] *+)?(.++)", re.M | re.I)
_PRINCIPLES = ".specify/memory/constitution.md"


def read(folder: Path, shown: str) -> Tracker:
    loaded = load_folder.load(folder, wanted=lambda path: posixpath.basename(path).lower() in (*_ROLES, _TASKS))
    tracker = Tracker(left=[f"{shown}/{path}" for path in loaded.others], remarks=loaded.remarks(shown))
    features: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for path, text in loaded.texts.items():
        features[posixpath.dirname(path)][posixpath.basename(path).lower()] = f"{shown}/{path}", normalise(text)
    names = set()
    for place in sorted(features, key=lambda place: (_is_archived(place), natural(place), place)):
        name = posixpath.basename(place) or folder.name  # which it keeps when it is archived
        names.add(name := place if name in names else name)
        _feature(tracker, name, features[place], _is_archived(place))
    if files.is_file(folder.parent / _PRINCIPLES):
        path = posixpath.normpath(f"{shown}/../{_PRINCIPLES}")
        tracker.remark(FileLine(path), "Left out. To have agents follow it, make Rules of it in .gsd/KNOWLEDGE.md.")
    return tracker


def _is_archived(place: str) -> bool:
    return bool(re.search(r"(^|/)_?archived?/", place.lower()))


def _feature(tracker: Tracker, name: str, texts: dict[str, tuple[str, str]], archived: bool) -> None:
    in_turn = [texts[file] for file in (*_ROLES, _TASKS) if file in texts]
    title = next((plain(found[1]) for _, text in in_turn if (found := _TITLE.search(text))), name)
    feature = tracker.add(Entry(name, title, FileLine(in_turn[-1][0], 1), tracked=False, least=Milestone))
    feature.keep("Folder", posixpath.dirname(feature.place.path))
    feature.documents = {role: texts[file] for file, role in _ROLES.items() if file in texts}
    if archived:
        feature.set_aside("parked", "was archived")
    if _TASKS in texts:
        TaskList(tracker, feature, *texts[_TASKS]).read()
