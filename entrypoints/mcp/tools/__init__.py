"""The tools, a module for each subject."""

from gsd_journal.entrypoints.mcp.tool import TOOLS
from gsd_journal.entrypoints.mcp.tools import (  # noqa: F401
    checkouts,
    completion,
    everyday,
    history,
    planning,
    questions,
    queue,
    reads,
    registers,
)

__all__ = ["BY_NAME", "CORE", "NOT_OFFERED", "TOOLS"]

BY_NAME = {name: tool for tool in TOOLS for name in (tool.name, *tool.aliases)}
CORE = (
    *("gsd_progress", "gsd_next", "gsd_context", "gsd_task_action", "gsd_plan_milestone", "gsd_plan_slice"),
    *("gsd_task_complete", "gsd_slice_complete", "gsd_uat_result_save", "gsd_reassess_roadmap"),
    *("gsd_validate_milestone", "gsd_complete_milestone", "gsd_summary_save", "gsd_check", "gsd_ask"),
    "gsd_capture",
)
"""What takes a milestone from its plan to its closeout. A client pays for the list in every request."""
NOT_OFFERED = {
    "gsd_save_gate_result": "There are no gates. Put your findings in the unit's summary, and carry on.",
    "gsd_memory_graph": "There is no memory graph. Use gsd_memory_query.",
    "gsd_resolve_blocker": "Pass the answer on with gsd_answer, or unblock the task with gsd_task_action.",
    "gsd_rework_brief_save": "Say what must be redone as the reason of gsd_task_reopen.",
    **dict.fromkeys(
        (
            "gsd_execute",
            "gsd_result",
            "gsd_cancel",
            "gsd_task_settle",
            "gsd_task_recovery_resume",
        ),
        "Do the work yourself, starting with gsd_next; unattended runs belong to `gsd auto`.",
    ),
    **dict.fromkeys(("gsd_exec", "gsd_exec_search", "gsd_resume"), "Use your own shell, and gsd_context to catch up."),
}
