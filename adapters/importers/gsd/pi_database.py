"""Reading GSD Pi's `gsd.db`, from a copy: opening the original could fold its write-ahead log in and delete that."""

import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.importers.model import FileLine, FoundDocument, FoundItem, FoundKnowledge, FoundProject
from gsd_journal.adapters.importers.names import natural, same, usable_label
from gsd_journal.domain.core import items
from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.event import filled
from gsd_journal.domain.core.items import Decision, Item, Milestone, Requirement, Slice, Task
from gsd_journal.domain.core.text import storable
from gsd_journal.projections.documents import register_reader, summary_reader
from gsd_journal.projections.markdown import frontmatter
from gsd_journal.projections.markdown.field_values import title_of

Row = defaultdict[str, str]
"""A column that this schema lacks reads as empty."""
_KEPT_IN = "migration/database"
_TABLES = (
    *("milestones", "slices", "tasks", "verification_evidence", "decisions", "requirements", "memories"),
    *("artifacts", "assessments", "project_authority", "workflow_item_lifecycles"),
)
_COMPLETE = ("complete", "completed", "done", "closed", "blocker-accepted")
_PLANNING = (
    *("key_risks", "proof_strategy", "verification_contract", "verification_integration", "verification_operational"),
    *("verification_uat", "requirement_coverage", "proof_level", "integration_closure", "observability_impact"),
    "sketch_scope",
)
_OUTCOME = {"narrative": "What Happened", "verification_result": "Verification"}
_OUTCOME |= {"deviations": "Deviations", "known_issues": "Known Issues"}
_CATEGORIES: dict[str, items.KnowledgeKind] = {"rule": "rule", "gotcha": "lesson"}
_KNOWLEDGE = {
    "rule": ("rule", {"scopeText": "Scope", "why": "Why", "added": "Added"}),
    "pattern": ("pattern", {"where": "Where", "notes": "Notes"}),
    "lesson": ("whatHappened", {"rootCause": "Root Cause", "fix": "Fix", "scopeText": "Scope"}),
}


def read_into(project: FoundProject, path: Path, shown_as: str) -> None:
    """Add what the database has to what the files gave. On a status, it wins."""
    reader = _Reader(project, _load(path), FileLine(shown_as))
    reader.units()
    reader.registers()
    reader.documents()


def _load(path: Path) -> dict[str, list[Row]]:
    with files.temporary_folder() as folder:
        for suffix in ("", "-wal", "-journal"):
            if files.is_file(source := Path(f"{path}{suffix}")) and not source.is_symlink():
                files.copy(source, f"{folder}/gsd.db{suffix}")
        try:
            with closing(sqlite3.connect(f"{folder}/gsd.db")) as connection:
                connection.text_factory = lambda data: data.decode(errors="replace")
                if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                    raise sqlite3.DatabaseError(" ".join(verdict.split()))
                tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                present = {name for (name,) in tables}
                connection.row_factory = sqlite3.Row
                rows = {name: connection.execute(f"SELECT * FROM {name}") for name in _TABLES if name in present}
                return {name: [_row(dict(row)) for row in rows.get(name, ())] for name in _TABLES}
        except sqlite3.DatabaseError as error:
            raise Invalid(
                f"{path} is damaged ({error}), so nothing was written. Put a sound copy in its place, "
                "or move it away to migrate from the markdown alone."
            ) from None


def _row(values: Any) -> Row:
    pairs = values.items() if isinstance(values, dict) else ()
    return defaultdict(str, {name: _text(value) for name, value in pairs if value is not None})


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return " — ".join(map(_text, value.values()))
    return value.decode(errors="replace") if isinstance(value, bytes) else storable(str(value))


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _list(text: str) -> list[str]:
    """A column that holds a JSON list, a JSON string, or bare text with commas."""
    value = _json(text)
    parts = value if isinstance(value, list) else (value if isinstance(value, str) else text).split(",")
    return [each for part in parts if not frontmatter.says_nothing(each := _text(part).strip())]


def _number(text: str) -> int:
    return int(text) if re.fullmatch(r"-?\d{1,15}", text) else 0


def _filled(values: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in values.items() if not frontmatter.says_nothing(text)}


def _by_field(kind: type[Item], row: Row) -> Row:
    """The row with each declared field under its own name. GSD Pi's columns are named as its tools' parameters are."""
    return row | {field.name: row[field.parameter] for field in kind.declared}


def _decision_label(typed: str) -> str:
    return register_reader.decision_label(typed) or typed


def _agree(row: Row, fields: dict[str, Any]) -> bool:
    """Whether a row and an entry with one id are one record."""
    title, description = fields.get("title", ""), fields.get("description", "")
    named = same(row["title"], f"{title} {description}") or (description and same(row["title"], description))
    # GSD cuts a row at an escaped pipe, and the cells after it land in the wrong columns.
    shifted = any(row[name].endswith("\\") for name in ("when", "scope", "title"))
    return shifted or bool(named and same(row["choice"], fields.get("choice", "")))


class _Reader:
    def __init__(self, project: FoundProject, tables: dict[str, list[Row]], place: FileLine) -> None:
        self.project, self.tables, self.place = project, tables, place
        self.rows: dict[FoundItem, Row] = {}
        self.lifecycles: dict[tuple[str, ...], str] | None = None
        if any(_number(row["authority_epoch"]) > 0 for row in tables["project_authority"]):
            self.lifecycles = {
                (row["milestone_id"], row["slice_id"], row["task_id"]): row["lifecycle_status"]
                for row in tables["workflow_item_lifecycles"]
            }

    def _only_here(self, what: str, kept_as: str = "") -> None:
        kept = f", and is kept as .gsd/{kept_as}" if kept_as else ""
        self.project.remark(self.place, f"{what} is only in the database{kept}.")

    def find(self, row: Row) -> FoundItem | None:
        labels = filter(None, (row["milestone_id"], row["slice_id"], row["task_id"]))
        return self.project.find(map(usable_label, labels))

    def units(self) -> None:
        for table, keys in (("milestones", ()), ("slices", ("milestone_id",)), ("tasks", ("milestone_id", "slice_id"))):
            for row in sorted(self.tables[table], key=lambda row: (_number(row["sequence"]), natural(row["id"]))):
                labels = [*(row[name] for name in keys), row["id"]]
                unit: FoundItem | None = None
                for label in labels:
                    parent, new = unit, usable_label(label).lower() not in self.project.under(unit)
                    unit = self.project.unit(parent, label, self.place)
                    if new:
                        unit.unwritten = True
                        self._only_here(unit.address)
                assert unit
                self.rows[unit] = row
                status = row["status"] if self.lifecycles is None else self.lifecycles.get((*labels, "", "")[:3], "")
                self._take_status(unit, status.strip().lower())
                self._describe(unit, row)
        for row in self.tables["verification_evidence"]:
            if (task := self.find(row)) and row["command"]:
                run = {name: _number(row[name]) for name in ("exit_code", "duration_ms")}
                texts = {name: row[name] for name in ("command", "verdict")}
                task.report.setdefault("evidence", []).append(run | texts)
        for row in sorted(self.tables["assessments"], key=lambda row: row["created_at"]):
            unit = self.project.milestones.get(row["milestone_id"].lower())
            if unit and row["scope"] == "milestone-validation":
                unit.verdict = summary_reader.known_verdict(row["status"], "milestone") or unit.verdict
                self._keep(unit, "VALIDATION", row["full_content"])
        self._order()

    def _order(self) -> None:
        """Units with a place in the database's sequence come first, as in GSD."""

        def ordered(units: dict[str, FoundItem]) -> dict[str, FoundItem]:
            places = {label: _number(self.rows[unit]["sequence"]) for label, unit in units.items() if unit in self.rows}
            return dict(sorted(units.items(), key=lambda pair: places.get(pair[0]) or len(units) + 10**15))

        by_id = sorted(self.project.milestones.items(), key=lambda pair: natural(pair[0]))
        self.project.milestones = ordered(dict(by_id))
        for unit in list(self.project.units()):
            if all(child in self.rows and _number(self.rows[child]["sequence"]) for child in unit.children.values()):
                unit.children = ordered(unit.children)

    def _take_status(self, unit: FoundItem, word: str) -> None:
        status: items.UnitStatus = "complete" if word in _COMPLETE else "pending"
        if word in ("parked", "paused", "blocked") or (word == "deferred" and unit.kind is Milestone):
            status = "parked" if unit.kind is Milestone else "blocked" if unit.kind is Task else "pending"
        elif word in ("skipped", "cancelled", "deferred"):
            status = "skipped"
        in_files = "complete" if unit.summarised and unit.kind is not Slice else unit.status
        if status != in_files and not unit.unwritten and (in_files != "pending" or unit.kind is not Milestone):
            self.project.remark_on(unit, f"is {word or status} in the database, which wins over the files.")
        unit.status, unit.stated = status, True
        unit.reason = unit.reason or ("deferred" if word == "deferred" else "")

    def _describe(self, unit: FoundItem, row: Row) -> None:
        values: dict[str, Any] = _filled(_by_field(unit.kind, row))
        for field in unit.kind.declared:
            if field.many:
                values[field.name] = _list(row[field.parameter])
            if field.shape == "paths":
                values[field.name] = [re.sub(r"^`([^`]+)`.*", r"\1", each) for each in values[field.name]]
        values |= {"title": title_of(row["title"], unit.label), "depends": _list(row["depends_on"] or row["depends"])}
        prose = {name.replace("_", " ").title(): row[name] for name in _PLANNING}
        prose["Boundary Map"] = row["boundary_map_markdown"]
        if unit.kind is not Milestone:
            prose["Must-Haves"] = row["success_criteria"]
        for heading, text in prose.items():
            text = "\n".join(f"- {each}" for each in _list(text)) if isinstance(_json(text), list) else text
            values[f"detail:{heading}"] = "" if frontmatter.says_nothing(text) else text
        unit.learn(values)
        report = {
            "summary": row["one_liner"],
            "outcome": _filled({heading: row[name] for name, heading in _OUTCOME.items()}),
            "key_files": _list(row["key_files"]),
            "key_decisions": _list(row["key_decisions"]),
        }
        unit.report = filled(report) | filled(unit.report)
        unit.report["at"] = unit.report.get("at") or frontmatter.moment(row["completed_at"])

    def registers(self) -> None:
        decisions = {row["id"]: row for row in self.tables["decisions"]}
        for memory in self.tables["memories"]:
            fields = _row(_json(memory["structured_fields"]))
            if label := fields["sourceDecisionId"]:
                decisions.setdefault(label, fields)
            elif not memory["superseded_by"]:
                self._remember(memory, fields)
        rows = {}
        for label, row in decisions.items():
            title = register_reader.amendment(row["decision"])[0]
            rows[_decision_label(label)] = _by_field(Decision, row) | {"title": title}
        found = self._merge(Decision, self.project.decisions, rows)
        for label, row in decisions.items():
            newer, older = found.get(_decision_label(row["superseded_by"])), found.get(_decision_label(label))
            if newer and older and newer is not older:
                newer.depends = newer.depends or [older]
            if older and (amended := register_reader.amendment(row["decision"])[1]):
                older.depends = older.depends or [amended]
        rows = {}
        for row in self.tables["requirements"]:
            status = register_reader.requirement_status(row["status"]) or "active"
            title = row["description"].strip().partition("\n")[0]
            rows[row["id"]] = _by_field(Requirement, row) | {"status": status, "title": title}
        for label, record in self._merge(Requirement, self.project.requirements, rows).items():
            if record.fields["status"] != rows[label]["status"]:
                self.project.remark(record.place, f"{label} is {rows[label]['status']} in the database, which wins.")
                record.fields["status"] = rows[label]["status"]

    def _merge(self, kind: type[Item], records: list[FoundItem], rows: dict[str, Row]) -> dict[str, FoundItem]:
        by_label: dict[str, list[FoundItem]] = defaultdict(list)
        for record in records:
            by_label[record.label.lower()].append(record)
        merged = {}
        for label, row in rows.items():
            agreeing = (each for each in by_label[usable_label(label).lower()] if _agree(row, each.fields))
            record = next(agreeing, None) or FoundItem(kind, usable_label(label), self.place, unwritten=True)
            merged[label] = record
            record.learn(_filled(row))
            if record.unwritten:
                records.append(record)
                self._only_here(record.label)
        return merged

    def _remember(self, memory: Row, fields: Row) -> None:
        kind = _CATEGORIES.get(memory["category"], "pattern")
        main, others = _KNOWLEDGE[kind]
        if (text := fields[main] or memory["content"]).strip():
            label = fields["sourceKnowledgeId"] if re.fullmatch(r"[KPL]\d{1,6}", fields["sourceKnowledgeId"]) else ""
            details = _filled({column: fields[name] for name, column in others.items()})
            self.project.knowledge_entries.append(FoundKnowledge(kind, label, text, details))

    def documents(self) -> None:
        """Prose that has no file. Roadmaps, plans and registers are written from the items, so theirs is set beside."""
        for unit, row in self.rows.items():
            self._keep(unit, "SUMMARY", row["full_summary_md"])
            self._keep(unit, "UAT", row["full_uat_md"])
            self._keep(unit, "PLAN", row["full_plan_md"])
        on_disk = {each.path for each in (*self.project.documents, self.project.knowledge) if each}
        on_disk |= {"STATE.md", "PREFERENCES.md"}
        for row in self.tables["artifacts"]:
            owner, role = self.find(row), row["artifact_type"].upper()
            listing = role in ("ROADMAP", "PLAN") and not (owner and owner.kind is Task)
            if row["path"] in on_disk or not row["path"].endswith(".md") or not row["full_content"].strip():
                continue
            if not listing and (owner or (role in items.PROJECT_ROLES and not row["milestone_id"])):
                self._keep(owner, role or "NOTES", row["full_content"])
            elif (owner, role) not in self.project.slots or (row["milestone_id"] and not owner):
                path = "/".join([_KEPT_IN, *map(usable_label, row["path"][:-3].split("/")[-6:])]) + ".md"
                if path not in on_disk:
                    on_disk.add(path)
                    self.project.documents.append(FoundDocument(self.place.path, row["full_content"], path, read=True))
                    self._only_here(row["path"], kept_as=path)
        for row in self.tables["assessments"]:
            if (owner := self.find(row)) and owner.kind is Slice:
                self._keep(owner, "ASSESSMENT", row["full_content"])

    def _keep(self, owner: FoundItem | None, role: str, text: str) -> None:
        role = usable_label(role)
        stale = role == "SUMMARY" and not (owner and owner.status == "complete")
        if text.strip() and not stale and (owner, role) not in self.project.slots:
            self.project.documents.append(document := FoundDocument(self.place.path, text, read=True))
            self.project.assign(document, owner, role)
            if owner and role == "ASSESSMENT":
                owner.verdict = owner.verdict or summary_reader.verdict(text, owner.kind.kind)
            self._only_here(f"The {role} of {owner.address if owner else 'the project'}")
