"""The keys that a preferences file may hold: those that the engine applies, and those that only GSD does."""

from inspect import get_annotations
from typing import Any

from gsd_journal.adapters.preferences.model import NOT_SETTINGS, Preferences
from gsd_journal.domain.core.struct import Struct

SettingKey = tuple[str, ...]
"""`("mode",)`, or with its group `("git", "isolation")`."""

MODELS = ("models",)
"""It is applied, but files that were written for GSD have it in many shapes, so none is refused."""
MODEL_KINDS = ("research", "planning", "execution", "uat", "validation", "completion")
_TOP = {name: kind for name, kind in get_annotations(Preferences).items() if name not in (*NOT_SETTINGS, *MODELS)}
GROUPS: dict[str, Any] = {name: kind for name, kind in _TOP.items() if isinstance(Preferences.defaults[name], Struct)}
ON_EVENT = ("on_event",)
APPLIED: dict[SettingKey, Any] = {
    **{(name,): kind for name, kind in _TOP.items() if name not in GROUPS},
    **{(name, inner): kind for name, group in GROUPS.items() for inner, kind in get_annotations(group).items()},
    ON_EVENT: list,
}
"""Each with its type."""
TEXT_LISTS = ("verification_commands", "custom_instructions")
"""Lists of whole lines, in which the project's entries follow the user's."""
HOOKS = ("post_unit_hooks", "pre_dispatch_hooks")
_ONLY_GSD = """
    always_use_skills auto_report auto_supervisor.model auto_supervisor.soft_timeout_minutes auto_visualize avoid_skills
    claude_code_mcp cmux codebase context_management context_mode context_pause_threshold context_selection
    context_window_override copilot_catalog disabled_model_providers discuss_depth discuss_preparation
    discuss_web_research discussion dynamic_routing enhanced_verification enhanced_verification_post
    enhanced_verification_pre enhanced_verification_strict experimental flat_rate_providers forensics_dedup
    gate_evaluation git.absorb_snapshot_commits git.collapse_cadence git.commit_type git.milestone_resquash
    git.push_branches git.snapshots github language min_request_interval_ms notifications
    phases.reassess_after_slice phases.require_slice_discussion phases.skip_milestone_validation
    phases.skip_slice_research planning_subagent_registry planning_subagents prefer_skills reactive_execution
    remote_questions runtime safety_harness search_provider service_tier show_token_cost skill_discovery skill_rules
    skill_staleness_days slice_parallel stale_commit_threshold_minutes thinking token_profile tool_call_loop_guard
    uat_dispatch unit_cost_spike_multiplier uok verification_reuse_exec_evidence verification_source_exclude_paths
    verification_timeout_ms version widget_mode workspace
"""
ONLY_GSD: set[SettingKey] = {tuple(name.split(".")) for name in (*_ONLY_GSD.split(), *HOOKS)}
UNCHECKED: set[SettingKey] = {*ONLY_GSD, MODELS}
KNOWN: set[SettingKey] = {*APPLIED, *UNCHECKED, *((name,) for name in GROUPS)}


def nested(settings: dict[SettingKey, Any]) -> dict[str, Any]:
    """The settings as a file has them, each inside its group."""
    values: dict[str, Any] = {}
    for (*group, name), value in settings.items():
        (values.setdefault(group[0], {}) if group else values)[name] = value
    return values
