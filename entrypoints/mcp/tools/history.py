"""Tools that question the journal, search it, and take a call back."""

import re
from itertools import islice
from typing import Annotated

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.items import KNOWLEDGE
from gsd_journal.domain.history.undo_chains import counted
from gsd_journal.engine import AlreadyDone
from gsd_journal.engine.core.as_json import Json
from gsd_journal.entrypoints.mcp.arguments import Arguments, Limit, SnakeArguments, Word
from gsd_journal.entrypoints.mcp.tool import Answer, Call, tool
from gsd_journal.entrypoints.mcp.tools.reads import concise
from gsd_journal.entrypoints.undo_plan import plan_lines
from gsd_journal.projections.changes import markdown
from gsd_journal.projections.log_lines import brief

_LONGEST_TEXT = 400
_MEMORIES_WEIGHED = 500
_LISTED = 30


def _abridged(value: object) -> object:
    """An event may hold a whole document, which a list of events has no room for."""
    if isinstance(value, dict):
        return {name: _abridged(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_abridged(each) for each in value]
    return value[:_LONGEST_TEXT] + "…" if isinstance(value, str) and len(value) > _LONGEST_TEXT else value


class JournalQuery(Arguments):
    unit_id: str | None = None
    flow_id: str | None = None
    event_type: str = ""
    after: str | None = None
    before: str | None = None
    limit: Limit = 100
    all: bool = False


@tool("gsd_journal_query", effect="reads", commands=["log"])
def journal_query(call: Call, given: JournalQuery) -> Answer:
    """The latest events, oldest first. flowId is a command's id; eventType is like task.completed."""
    entries = call.project.history.log(
        given.flow_id or given.unit_id,
        since=given.after or None,
        until=given.before or None,
        type=[given.event_type] if given.event_type else [],
        limit=given.limit,
        all=given.all,
    )
    return [
        {
            "seq": entry["position"],
            "ts": entry["time"],
            "flowId": entry["command"],
            "eventType": entry["type"],
            "unitId": entry["id"],
            "actor": entry["actor"],
            "data": _abridged(entry["data"]),
            **({"undone": True} if entry["undone"] else {}),
            **({"aside": True} if entry["aside"] else {}),
        }
        for entry in entries
    ]


class GetHistory(Arguments):
    limit: Limit = 20
    branch: str = ""


@tool("gsd_history", effect="reads", commands=["diff"])
def history(call: Call, given: GetHistory) -> Answer:
    """What happened lately, a line each; or what branch would change."""
    if given.branch:
        return markdown(call.project.history.review(given.branch))
    entries = call.project.history.log(limit=given.limit)
    return "\n".join(
        " ".join(filter(None, (each["time"], each["actor"], each["id"], each["text"], each["undone"] * "(undone)")))
        for each in entries
    )


class GetDigest(Arguments):
    synonyms = {"id": "unit", "unit_id": "unit", "milestone_id": "unit"}
    unlisted = ("until",)
    unit: str = ""
    since: str = ""
    until: str = ""
    actor: str = ""


@tool("gsd_digest", effect="reads", commands=["digest"])
def digest(call: Call, given: GetDigest) -> Answer:
    """Markdown for a stand-up or a pull request. since is a date or a git revision."""
    unit, since, until, actor = (each or None for each in (given.unit, given.since, given.until, given.actor))
    return call.project.history.digest(unit, since=since, until=until, actor=actor)["text"]


class Search(Arguments):
    query: str
    kind: Annotated[str, Word] = ""
    limit: Limit = 20


@tool("gsd_search", effect="reads", commands=["search"])
def search(call: Call, given: Search) -> Answer:
    """Find the plans, summaries, decisions and documents that hold every word, best first."""
    hits = call.project.history.search(given.query, kind=[given.kind] if given.kind else [], limit=given.limit)
    return [{"id": hit["id"], "kind": hit["kind"], "title": hit["title"], "snippet": hit["snippet"]} for hit in hits]


class MemoryQuery(SnakeArguments):
    query: str
    k: Limit = 10
    category: Annotated[str, Word] = ""
    scope: str = ""
    tag: str = ""
    include_superseded: bool = False

    def admits(self, memory: Json) -> bool:
        details = {name.lower(): text.lower() for name, text in memory["details"].items()}
        usual = {"lesson": "gotcha", "decision": "architecture"}.get(memory["kind"])
        scope = details.get("scope") or memory.get("scope", "").lower() or "project"
        return (
            self.category in ("", memory["kind"], details.get("category", usual))
            and self.scope.lower() in ("", scope)
            and (not self.tag or self.tag.lower() in re.split(r"^- |\n- |, *", details.get("tags", "")))
            and (self.include_superseded or not memory.get("superseded_by"))
        )


@tool("gsd_memory_query", "memory_query", effect="reads")
def memory_query(call: Call, given: MemoryQuery) -> Answer:
    """The Rules, patterns, lessons and decisions that share most with these words."""
    project = call.project
    any_word = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", given.query[:400]))
    if not any_word:
        return []
    hits = project.history.search(any_word, kind=[*KNOWLEDGE, "decision"], limit=_MEMORIES_WEIGHED)
    memories = (project.show(hit["id"]) for hit in hits)
    return [concise(memory) for memory in islice(filter(given.admits, memories), min(given.k, _MEMORIES_WEIGHED))]


class UndoCall(Arguments):
    synonyms = {"command": "flow_id", "command_id": "flow_id", "id": "flow_id"}
    unlisted = ("until", "with_dependents", "dry_run")
    flow_id: str | None = None
    commit: str = ""
    actor: str = ""
    since: str = ""
    until: str = ""
    with_dependents: bool = False
    dry_run: bool = False
    yes: bool = False


@tool("gsd_undo", commands=["undo"], keeps_prose=False)
def undo(call: Call, given: UndoCall) -> Answer:
    """Take back your last call, or the one with this flowId from gsd_journal_query. Commits stay.

    With commit, or actor and since, it lists many, and takes them back if you add yes.
    """
    history = call.project.history
    if given.commit or given.actor or given.since or given.until or given.with_dependents or given.dry_run:
        return _undo_many(call, given)
    if given.flow_id is None:  # undoing an undo redoes, which is not what a retry means
        for last in history.log(actor=call.project.actor, limit=1):
            if last["type"] == "command.undone":
                raise AlreadyDone(
                    f"your last call already {last['text']}. To go further back, give a flowId from gsd_journal_query; "
                    f"to reverse that call, give {last['command']}."
                )
    undone = history.undo(given.flow_id)
    if undone["git"]:
        call.warn("\n".join(["Git still has its changes. To take those back too, run in order:", *undone["git"]]))
    return undone["text"][:1].upper() + undone["text"][1:]


def _undo_many(call: Call, given: UndoCall) -> Answer:
    if given.flow_id is not None:
        raise Invalid("Give either a flowId alone, or commit, or actor and since.")
    commit, actor, since, until = (each or None for each in (given.commit, given.actor, given.since, given.until))
    result = call.project.history.undo_many(
        commit=commit,
        actor=actor,
        since=since,
        until=until,
        with_dependents=given.with_dependents,
        dry_run=given.dry_run or not given.yes,
    )
    lines = plan_lines(result, lambda each: f"{each['command']} {brief(each['actor'])}: {each['text']}", _LISTED)
    if result["command"]:
        ending = f"Undid {counted(len(result['undone']))}. To reverse that, give the flowId {result['command']}."
    else:
        ending = "Nothing was recorded." + " To carry it out, add yes: true." * bool(result["undone"])
    return "\n".join([*lines, ending])
