"""Whose each file of a `.gsd/` folder is, going by its path."""

import re
from collections import Counter
from typing import NamedTuple

from gsd_journal.adapters.importers.model import FoundDocument, FoundItem, FoundProject
from gsd_journal.adapters.importers.names import natural
from gsd_journal.domain.core.items import Layout
from gsd_journal.projections.markdown import addresses
from gsd_journal.projections.markdown.markup import normalise

ROLES = (
    *("CONTEXT-DRAFT", "ROADMAP", "CONTEXT", "RESEARCH", "SUMMARY", "VALIDATION", "ASSESSMENT"),
    *("PARKED", "REPLAN", "PLAN", "UAT"),
)
_DESCRIBED = re.compile(rf"(.+?)-({'|'.join(ROLES)})")
_MILESTONE = re.compile(r"(M\d{1,9}(?:-(?-i:[a-z0-9]{6}))?|\d{1,9}$)(?:-|$)", re.IGNORECASE)
SLICE = re.compile(r"(S\d[A-Za-z0-9.]*+)(?:[-+]|$)", re.IGNORECASE)
_TASK = re.compile(r"(T\d[A-Za-z0-9.]*+)(?:-|$)", re.IGNORECASE)
_ANY_TASK = re.compile(r"(.+)-")
_PHASE = re.compile(r"(\d{1,9})(?:-|$)")
_IN_PHASE = re.compile(r"(\d{1,9}(?:\.\d{1,3})?|[A-SU-Z]{1,3}\d[A-Za-z0-9.]*+)-(?=.)")
NAMED = re.compile(r"^(?:# |id: *+|milestone: *+|\*\*Milestone:\*\* *+)\"?(M\d{1,9}(?:-[a-z0-9]{6})?)\b", re.MULTILINE)


class UnitFile(NamedTuple):
    document: FoundDocument
    milestone: str
    slice: str
    task: str
    role: str
    folders: tuple[str, ...] = ()

    @property
    def in_phase(self) -> bool:
        return self.document.path.startswith("phases/")


class PathClassifier:
    def __init__(self, documents: dict[str, FoundDocument]) -> None:
        self.documents = documents
        self.named: dict[str, str] = {}
        """For a folder whose name leaves it open, the milestone that its documents say they belong to."""
        for path in sorted(documents, key=lambda path: (not path.upper().endswith("ROADMAP.MD"), path.count("/"))):
            top = "/".join(path.split("/")[:2])
            if top not in self.named and (found := NAMED.search(normalise(documents[path].text[:2000]))):
                number = re.search(r"\d{1,9}", top)
                if number and natural(found[1])[1][0] == int(number[0]):
                    self.named[top] = found[1]
        split = (path.split("/") for path in documents)
        self.repeated = {"/".join(parts[:2]) for parts in split if len(parts) > 2 and parts[-1].startswith(parts[1])}
        """The folders whose whole name begins the name of a file in them."""
        self.by_number = {natural(label)[1][0]: label for top, label in self.named.items() if top.startswith("phases/")}
        self.unusual_ids: dict[str, list[str]] = {}
        """By milestone, the ids of its slices that a file's name would not be known to hold. The longest is first."""

    def expect(self, project: FoundProject) -> bool:
        """Learn the unusual ids that the roadmaps have, and say whether there are any."""
        for name, milestone in project.milestones.items():
            labels = (each.label for each in milestone.children.values())
            if unusual_ids := [label for label in labels if "-" in label or not SLICE.match(label)]:
                self.unusual_ids[name] = sorted(unusual_ids, key=len, reverse=True)
        return bool(self.unusual_ids)

    def has_suffix(self, top: str, label: str) -> bool:
        """Six letters of description look like a team's suffix, but no file is named or headed with them."""
        return not label.partition("-")[2].isalpha() or top in self.repeated or self.named.get(top, label) == label

    def everything(self) -> list[UnitFile]:
        """In the order of their units. Of two for one purpose, the one that GSD would look up is first."""
        placed = (self.place(document, *path[:-3].split("/")) for path, document in self.documents.items())
        preferred = sorted(filter(None, placed), key=lambda each: (not each.in_phase, len(each.document.path)))
        return sorted(preferred, key=lambda each: [*map(natural, (each.milestone, each.slice, each.task))])

    def unusual_slice(self, milestone: str, name: str) -> str:
        """The slice with an unusual id that a name begins with, if any."""
        name = f"{name.lower().replace('+', '-')}-".removeprefix(f"{milestone.lower()}-")
        labels = self.unusual_ids.get(milestone.lower(), ())
        return next((label for label in labels if name.startswith(f"{label.lower()}-")), "")

    def place(self, document: FoundDocument, *parts: str) -> UnitFile | None:
        *folders, name = parts
        top, folder = "/".join(folders[:2]), folders[1] if len(folders) > 1 else ""
        if folders[:1] == ["phases"] and (phase := _PHASE.match(folder)):
            number = int(phase[1])
            milestone = self.named.get(top) or self.by_number.get(number) or f"M{number:03d}"
            if (own := _PHASE.match(name)) and int(own[1]) == number:
                name = name[own.end() :]
                if (inner := _IN_PHASE.match(name)) and not self.unusual_slice(milestone, name):
                    label = f"S{inner[1]:0>2}" if inner[1][0].isdigit() else inner[1]
                    name = f"{label}-{name[inner.end() :]}"
                    return _by_name(document, name, milestone, label, (top,)) if len(folders) == 2 else None
                name = f"{milestone}-{name}"
        elif folders[:1] == ["milestones"] and (found := _MILESTONE.match(folder)):
            milestone = found[1] if self.has_suffix(top, found[1]) else found[1].partition("-")[0]
        elif folders in ([], ["milestones"], ["slices"], ["tasks"]):
            found = _MILESTONE.match(name) if not name.isdigit() else None
            filed = _by_name(document, name, found[1] if found else "", "", ())
            return filed if filed.milestone or filed.slice or filed.task else None
        else:
            return None
        match folders[2:]:
            case [] | ["tasks"]:
                name = name.replace("slice+", "", 1)
                return _by_name(document, name, milestone, self.unusual_slice(milestone, name), (top,))
            case ["slices", slice_, *below] if not slice_.startswith("."):
                pass
            case [slice_, *below] if SLICE.match(addresses.split(slice_)[1]):
                pass
            case _:
                return None
        usual = SLICE.match(addresses.split(slice_)[1])
        label = self.unusual_slice(milestone, slice_) or (usual[1] if usual else slice_)
        filed = _by_name(document, name, milestone, label, (top, "/".join(folders[: len(folders) - len(below)])))
        return filed if not below or (below == ["tasks"] and filed.task) else None


def _by_name(document: FoundDocument, name: str, milestone: str, slice_: str, folders: tuple[str, ...]) -> UnitFile:
    whole = name
    for label in (milestone, milestone.partition("-")[0], slice_):
        if label and name.lower().startswith((f"{label.lower()}-", f"{label.lower()}+")):
            name = name[len(label) + 1 :]
    if not slice_ and (found := SLICE.match(name)):
        slice_, name = found[1], name[found.end() :]
    # The engine's own layouts put a plus before a task's id that is not of the usual shape.
    task = _ANY_TASK.match(name) if whole.endswith(f"+{name}") else _TASK.match(name)
    rest = name[task.end() if task else 0 :].upper()
    # Words may stand between an id and a role. TEST-PLAN and M001-RESEARCH-SUMMARY are documents of other kinds.
    described = _DESCRIBED.fullmatch(rest) if len(rest) < len(whole) and rest not in ROLES else None
    other = not described or described[1] in ROLES or (not task and re.search(r"\bT\d", rest))
    role = described[2] if described and not other else rest or "NOTES"
    return UnitFile(document, milestone, slice_, task[1] if task else "", role, folders)


def layout_of(filed: list[UnitFile]) -> Layout:
    telling = (each for each in filed if each.slice or each.in_phase)
    votes = Counter[Layout]("phases" if f.in_phase else "nested" if f.folders[1:] else "documented" for f in telling)
    return votes.most_common(1)[0][0] if votes else "nested"


def with_suffix(filed: UnitFile, slice_: FoundItem) -> UnitFile:
    """T04-fix-SUMMARY is the summary of T04-fix if the plan has such a task, and else that of T04."""
    name = filed.document.path.rpartition("/")[2].lower()
    label = name[name.find(f"{filed.task.lower()}-") :].rpartition("-")[0]
    return filed._replace(task=label) if label in slice_.children else filed
