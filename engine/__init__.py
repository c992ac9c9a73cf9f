"""The use cases, and the public Python API: `from gsd_journal.engine import Project`."""

from gsd_journal.domain.core.errors import AlreadyDone, NeedsAttention, Refusal
from gsd_journal.engine.project import Project

__all__ = ["AlreadyDone", "NeedsAttention", "Project", "Refusal"]
