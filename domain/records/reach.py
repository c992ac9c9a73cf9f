"""Which work a decision, a requirement or a Rule bears on, and why it is thought to."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from gsd_journal.domain.core.items import Decision, Item, Milestone, Requirement, Rule, Task, Unit
from gsd_journal.domain.core.state import State, address, children, lineage, mention, units
from gsd_journal.domain.git.steps import Step
from gsd_journal.domain.records.guidance import wording
from gsd_journal.domain.records.named_paths import covers, listed_paths, paths_in
from gsd_journal.domain.records.requirement_ties import (
    cites,
    delivered_by,
    is_constraint,
    named_units,
    plan_texts,
    spelt_out,
)

_FILLERS = {
    *("", "*", "all", "always", "any", "every", "everything", "everywhere", "global", "n/a", "project", "project-wide"),
    *("and", "code", "file", "files", "for", "in", "of", "only", "or", "repo", "the", "whole"),
}
"""The words of a scope that do not narrow it."""
_UNIT = r"[MSTQmstq]\d"
_RANGE_MARKS = ("-", "–", "– ", "..", ".. ", "through ")


class Closeness(IntEnum):
    """Closest first."""

    CITED = 1
    FILE = 2
    FILED = 3
    AREA = 4
    EVERYWHERE = 5
    MEANWHILE = 6


class Ground(NamedTuple):
    closeness: Closeness
    text: str


class Reach:
    """Of some versions of one piece of guidance, and of the decisions whose place it took."""

    def __init__(self, state: State, versions: Iterable[Item]) -> None:
        self._state = state
        self._labels: list[str] = []
        self._paths: dict[str, str] = {}
        self._areas: dict[str, str] = {}
        """Both give the label of what names the path or the area."""
        self._own: dict[str, Ground | None] = {}
        self.homes: dict[str, Ground] = {}
        """By uid, the units with all of whose work it has to do."""
        self.everywhere: Ground | None = None
        for version in versions:
            self._take(version)

    def clues(self) -> Iterator[str]:
        """Texts in lower case. A unit that is tied by its own words or files holds one, or else a commit of it does."""
        for label in map(str.lower, self._labels):
            yield label
            if numbered := re.match(r"\D+\d", label):
                yield from (mark + numbered[0][:-1] for mark in _RANGE_MARKS)
        for path in map(str.lower, self._paths):
            parts = path.split("/")
            yield max(re.split(r"[*?]", next((part for part in parts[::-1] if part.strip("*?")), "")), key=len)
            for folder in ("/".join(parts[:depth]) for depth in range(1, len(parts))):
                yield from (f'{folder}"', f'{folder}/"', f"{folder}/*")
        yield from (max(_words(area), key=len) for area in self._areas)

    def ground(self, unit: Unit) -> Ground | None:
        """The closest reason to think that a unit rests on it."""
        state, line = self._state, lineage(self._state, unit)
        if unit.status == "complete" and not isinstance(unit, Task) and (inside := list(children(state, unit))):
            # The work in it stands for it, unless nothing but its own summary tells.
            told = any(self._citation("", (each.title, *_report(each))) for each in inside)
            return None if told else self._citation("Its summary", _report(unit))
        found = [self.own_ground(unit, state.each(Step, unit.uid) if self._paths else ()), self.everywhere]
        found += [self._from_above(above) for above in line[:-1] if isinstance(above, Unit)]
        found += [self.homes.get(each.uid) for each in reversed(line)]
        return min(filter(None, found), key=lambda ground: ground.closeness, default=None)

    def tied(self, mentioning: Iterable[str]) -> list[tuple[Unit, Ground]]:
        """The units that are tied to it in their own right, closest first. `mentioning` are those with a clue."""
        state = self._state
        found = [
            (unit, ground)
            for unit in units(state, {*mentioning, *self.homes})
            if (ground := self.own_ground(unit, state.each(Step, unit.uid)) or self.homes.get(unit.uid))
        ]
        return sorted(found, key=lambda pair: (pair[1].closeness, pair[0].first_order))

    def own_ground(self, unit: Unit, steps: Iterable[Step]) -> Ground | None:
        """By what it says itself, and by its files."""
        if cited := self._citation("Its plan", plan_texts(unit)) or self._citation("Its summary", _report(unit)):
            return cited
        planned = [*unit.files, *unit.outputs] if isinstance(unit, Task) else []
        listed = [*planned, *unit.key_files, *(path for step in steps for path in step.files)]
        files = list(listed_paths(listed)) if self._paths or self._areas else []
        for named, label in self._paths.items():
            if file := next((file for file in files if _overlap(named, file)), None):
                whole = "it" if file == named else named
                return Ground(Closeness.FILE, f"It touches {file}, and {label} names {whole}")
        return self._area("It", [unit.title, *files, *getattr(unit, "labels", ())])

    def _from_above(self, above: Unit) -> Ground | None:
        if above.uid not in self._own:
            who = f"Its {above.kind} {address(self._state, above)}"
            self._own[above.uid] = self._citation(who, plan_texts(above)) or self._area(who, [above.title])
        return self._own[above.uid]

    def _citation(self, who: str, texts: Iterable[str]) -> Ground | None:
        text = spelt_out("\n".join(texts))
        label = next((label for label in self._labels if cites(text, label)), None)
        return Ground(Closeness.CITED, f"{who} names {label}") if label else None

    def _area(self, who: str, texts: Sequence[str]) -> Ground | None:
        words = set(_words(" ".join(texts))) if self._areas else set()
        met = (area for area in self._areas if all(words & {word, f"{word}s"} for word in _words(area)))
        area = next(met, None)
        return Ground(Closeness.AREA, f"{who} is about {area}, the scope of {self._areas[area]}") if area else None

    def _take(self, item: Item) -> None:
        state, label = self._state, item.label
        self._labels += [] if label in self._labels else [label]
        if isinstance(item, Rule):
            scope = wording(item).get("scope", "")
            if not self._take_scope(label, scope, f"{label} applies to {{}}") and _is_everywhere(scope):
                self.everywhere = Ground(Closeness.EVERYWHERE, f"{label} applies to all work")
            return
        texts = [item.title, *(getattr(item, each.name) for each in item.declared if each.shape == "prose")]
        self._paths = {path: label for path in paths_in("\n".join(texts)) if path.strip("./-")} | self._paths
        if isinstance(item, Decision):
            scope, when = (mention(state, text, item.unit) for text in (item.scope, item.when))
            if not self._take_scope(label, scope, f"{label} was made for {{}}"):
                made_at = list(named_units(state, when, ""))
                self._file(made_at, f"{label} was made for {{}}")
                during = f"{label} was made during {{}}, and nothing ties it to particular work"
                self._file([] if made_at else units(state, [item.unit]), during, Closeness.MEANWHILE)
        elif isinstance(item, Requirement):
            self._file(
                self._anywhere(item.owner, lambda home: delivered_by(state, item, home)[0]), f"{{}} owns {label}"
            )
            supporters = self._anywhere(item.supporting, lambda home: delivered_by(state, item, home)[1])
            self._file(supporters, f"{{}} supports {label}")
            if is_constraint(item):
                self.everywhere = Ground(Closeness.EVERYWHERE, f"{label} is a constraint on all work")

    def _take_scope(self, label: str, scope: str, reason: str) -> bool:
        """Say whether it names a unit."""
        named = self._anywhere(scope, lambda home: named_units(self._state, scope, home))
        self._file(named, reason)
        for word in re.findall(r"[\w./*?-]+", scope):
            word = word.rstrip(".")
            if word.lower() in _FILLERS or re.match(_UNIT, word):
                continue
            if re.search(r"[/.]", word):
                self._paths |= dict.fromkeys(listed_paths([word]), label)
            elif _words(word):
                self._areas[word] = label
        return bool(named)

    def _anywhere(self, text: str, named: Callable[[str], Iterable[Unit]]) -> list[Unit]:
        """The units that a text names. A bare slice with no milestone to go by may be that of any."""
        found = list(named(""))
        homes = self._state.lines(Milestone) if not found and re.search(r"(?<![\w/])[Ss]\d", text) else ()
        return found or [unit for home in homes for unit in named(home.label)]

    def _file(self, named: Iterable[Unit], reason: str, closeness: Closeness = Closeness.FILED) -> None:
        for unit in named:
            ground = Ground(closeness, reason.replace("{}", address(self._state, unit)))
            self.homes[unit.uid] = min(self.homes.get(unit.uid, ground), ground, key=lambda each: each.closeness)


def _report(unit: Unit) -> list[str]:
    return [unit.summary, *unit.key_decisions, *unit.outcome.values()] if unit.status == "complete" else []


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _is_everywhere(scope: str) -> bool:
    return all(word.strip("_.") in _FILLERS for word in re.findall(r"[\w./-]+", scope.lower()) if word != "-")


def _overlap(named: str, file: str) -> bool:
    """Either may be a folder or a pattern, and people often name a file without its folder."""
    if "*" in named or "*" in file:
        return ("*" in named and covers(named, file)) or ("*" in file and covers(file, named))
    return f"/{named}/" in f"/{file}/" or named.startswith(f"{file}/")
