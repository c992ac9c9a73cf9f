"""Every name that `gsd_journal.engine` exports. Each is promised for every later release."""

from gsd_journal.domain.core.errors import AlreadyDone, NeedsAttention, Refusal
from gsd_journal.domain.plan.whole_plan import PlanChanges
from gsd_journal.domain.runs.workers import MilestoneMerge
from gsd_journal.engine.audit.gate import Audit, AuditedRedaction
from gsd_journal.engine.audit.git_history import ExposedCommit
from gsd_journal.engine.audit.redaction import Redaction
from gsd_journal.engine.client_setup import ClientSetup, McpInstallation
from gsd_journal.engine.core.findings import Finding
from gsd_journal.engine.git.results import (
    CheckFailed,
    Closeout,
    Conflict,
    InReview,
    MilestoneStart,
    Sync,
    TaskCommit,
    WorktreeInfo,
    WorktreeMerge,
    WorktreePush,
    WorktreeRemoval,
    WorktreeVisit,
)
from gsd_journal.engine.history.adopting import Adoption
from gsd_journal.engine.history.following import Follower
from gsd_journal.engine.history.log import LogEntry
from gsd_journal.engine.history.search import SearchHit
from gsd_journal.engine.history.undo import UndoResult
from gsd_journal.engine.history.undo_many import CommandSummary, LeftCommand, UndoManyResult
from gsd_journal.engine.history.why import Story, StoryCommit, StoryItem
from gsd_journal.engine.migration.import_file import ImportResult
from gsd_journal.engine.migration.preview import MigrationRemark, MigrationResult
from gsd_journal.engine.parallel.api import Eligibility, FileOverlap, IneligibleMilestone
from gsd_journal.engine.parallel.worker_status import ParallelStatus, RunningWork, WorkerStatus
from gsd_journal.engine.plan.board import BoardCard
from gsd_journal.engine.plan.status import (
    DoneCount,
    ProjectStatus,
    Question,
    QuickCount,
    StatusNode,
    UnitReference,
)
from gsd_journal.engine.plan.work_queue import ReadyWork
from gsd_journal.engine.project import Project
from gsd_journal.engine.records.codebase import CodebaseUpdate
from gsd_journal.engine.records.context import Briefing
from gsd_journal.engine.records.impact import AffectedWork
from gsd_journal.engine.runs.api import RunResult
from gsd_journal.engine.runs.checks.commands import CheckResult
from gsd_journal.engine.runs.output import AttemptInfo, AttemptOutput, OutputChunk
from gsd_journal.engine.runs.runner import RunStep
from gsd_journal.engine.runs.waits import ProviderWait
from gsd_journal.projections.changes import FieldChange, ItemChange, ProposedChange
from gsd_journal.projections.digest_facts import (
    Digest,
    DigestCapture,
    DigestCheck,
    DigestClaim,
    DigestDecision,
    DigestEntry,
    DigestHold,
    DigestNext,
    DigestNote,
    DigestSkip,
    DigestVerdict,
    DigestWork,
)

__all__ = [
    "Adoption", "AffectedWork", "AlreadyDone", "AttemptInfo", "AttemptOutput", "Audit", "AuditedRedaction", "BoardCard",
    "Briefing", "CheckFailed", "CheckResult", "ClientSetup", "Closeout", "CodebaseUpdate", "CommandSummary", "Conflict",
    "Digest", "DigestCapture", "DigestCheck", "DigestClaim", "DigestDecision", "DigestEntry", "DigestHold",
    "DigestNext", "DigestNote", "DigestSkip", "DigestVerdict", "DigestWork", "DoneCount", "Eligibility",
    "ExposedCommit", "FieldChange", "FileOverlap", "Finding", "Follower", "ImportResult", "InReview",
    "IneligibleMilestone", "ItemChange", "LeftCommand", "LogEntry", "McpInstallation", "MigrationRemark",
    "MigrationResult", "MilestoneMerge", "MilestoneStart", "NeedsAttention", "OutputChunk", "ParallelStatus",
    "PlanChanges", "Project", "ProjectStatus", "ProposedChange", "ProviderWait", "Question", "QuickCount", "ReadyWork",
    "Redaction", "Refusal", "RunResult", "RunStep", "RunningWork", "SearchHit", "StatusNode", "Story", "StoryCommit",
    "StoryItem", "Sync", "TaskCommit", "UndoManyResult", "UndoResult", "UnitReference", "WorkerStatus", "WorktreeInfo",
    "WorktreeMerge", "WorktreePush", "WorktreeRemoval", "WorktreeVisit",
]  # fmt: skip
