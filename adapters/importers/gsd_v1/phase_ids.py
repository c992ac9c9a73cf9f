"""The ids of `.planning` phases: how they are spelt in a roadmap and in a file's name, and their order."""

import re
from collections.abc import Collection, Container

from gsd_journal.adapters.importers.names import unpadded

NUMBER = r"\d{1,6}[A-Za-z]?(?:\.\d{1,6}){0,3}"
_CODE = r"[A-Za-z]\w{0,30}+-"
ID = (
    rf"(?:{_CODE}){{0,3}}(?:(?:\d{{1,3}}-){{0,2}}|[A-Za-z]{{1,3}}){NUMBER}(?!\w)"
    r"|(?-i:[A-Z](?:\.\d{1,3})?|[IVX]{2,5})(?![\w-])"
)
"""Such as 3, 2.1, 12A, CK-01, 2-01 (the first of milestone 2), B7 and C."""
_CODED = re.compile(rf"((?:{_CODE})+)(?=\d)")
_HEADED = re.compile(rf"(?im)^[^\w\n]{{1,12}}(?:x\][^\w\n]{{1,6}})?(?:\[\w{{1,30}}\] )?Phase ({ID})")
_PART = re.compile(r"[^-_ ]+")
_LISTED = re.compile(rf"(?i:Phases?)\s++((?:(?:{ID})(?:\s*+,?\s*+(?:&|\+|and|[-–])?\s*+))+)")
_THROUGH = re.compile(r"(?i)(?<=\d)(?: (?:through|to) (?:Phase )?|–Phase |-Phase )(?=\d)")


class PhaseIds:
    """What one roadmap means by an id."""

    def __init__(self, roadmap: str = "", code: str = "") -> None:
        typed = _HEADED.findall(roadmap)
        self.code = code
        self.by_milestone = any(re.search(r"(?<![\d.])[1-9]\d?-0\d", each) for each in typed)
        """Phase 2-11 is a phase of milestone 2, and not a range."""
        codes = {found[1].upper() for each in typed if (found := _CODED.match(each))}
        self.own_codes = codes if len(codes) > 1 else set()
        """One code is the project's. Several tell phases apart, as in AUTH-1 and PAY-1."""

    def key(self, typed: str) -> str:
        """The id without its padding and its project's code."""
        typed = self.without_code(typed)
        if (coded := _CODED.match(typed)) and coded[1].upper() not in self.own_codes:
            typed = typed[coded.end() :]
        return unpadded(typed)

    def without_code(self, name: str) -> str:
        return name[len(self.code) + 1 :] if self.code and name.lower().startswith(f"{self.code.lower()}-") else name

    def is_range(self, typed: str) -> bool:
        return not self.by_milestone and bool(re.match(r"\d+-\d", self.key(typed)))

    def split(self, name: str, known: Container[str]) -> tuple[str, str]:
        """The phase that a name begins with, after any prefix, and the rest. Of known phases, the longest fits."""
        name = self.without_code(name)
        parts = list(_PART.finditer(name[:200]))[:8]
        for index, first in enumerate(parts):
            for last in reversed(parts[index : index + 3]):
                if (number := unpadded(name[first.start() : last.end()])) in known:
                    return number, name[last.end() + 1 :]
            if re.fullmatch(NUMBER, first[0]):
                minor = re.match(r"-\d\d(?:\.\d+)*(?=-|$)", name[first.end() :]) if self.by_milestone else None
                end = first.end() + (minor.end() if minor else 0)
                return unpadded(name[first.start() : end]), name[end + 1 :]
        return "", name

    def mentioned(self, prose: str) -> list[str]:
        """The phases that words such as "Phases 1-3 and 5" name."""
        numbers: list[str] = []
        for listed in _LISTED.findall(_THROUGH.sub("–", prose[:500])):
            for first, last in re.findall(rf"(?<!\w)(?!and)({ID})(?:\s*[-–]\s*(\d{{1,3}})(?![\d-]))?", listed):
                first, last = self.key(first).split("-")[:2] if self.is_range(first) else (self.key(first), last)
                spanned = last.isdigit() and first.isdigit() and int(last) < 1000
                numbers += map(str, range(int(first), int(last) + 1)) if spanned else [first]
        return numbers


def is_backlog(number: str) -> bool:
    return number.partition(".")[0] == "999"


def in_order(numbers: Collection[str]) -> list[str]:
    """12, 12.1, 12.10, 12A, 12A.1, 13. Ids that are names have no order but the one that they were listed in."""
    return sorted(numbers, key=_rank) if all(number[0].isdigit() for number in numbers) else list(numbers)


def _rank(number: str) -> list[tuple[int, str]]:
    return [(int(digits), letter) for digits, letter in re.findall(r"(\d{1,9})([A-Z]?)", number)]
