"""How large things may be."""

MIB = 1024 * 1024
TEXT = 1 * MIB
DOCUMENT = 8 * MIB
PLAN = 32 * MIB
PLAN_VALUES = 1_000_000
"""Texts, lists and mappings. Memory goes by their number: three bytes of JSON make a list of sixty."""
PLAN_UNITS = 100_000
PLANNED_DOCUMENT = 96 * MIB
"""The memory that a plan's text for one document takes once it is escaped. Writing it needs several copies."""
TRACKER_FILE = 64 * MIB
JOURNAL_FILE = 128 * MIB


def spell(limit: int) -> str:
    return f"{limit // MIB} MiB"
