"""What belongs where in the source, beyond the contracts that import-linter holds."""

import ast
import re

import grimp

from source_tree import LAYERS, nodes

SQL = re.compile(
    r"\b(SELECT|PRAGMA|(INSERT|REPLACE)( OR \w+)? INTO|UPDATE \w+ SET|DELETE FROM|(CREATE|DROP|ALTER) (TABLE|INDEX))\s"
    r"|\w (=|<|>|<=|>=|!=|GLOB|LIKE) \?"
)


def test_sql_is_written_only_in_the_journal_and_in_the_reader_of_gsd_pis_database():
    found = {path for path, node in nodes() if isinstance(node, ast.Constant) and SQL.search(str(node.value))}
    assert {path for path in found if not path.startswith("journal/")} == {"adapters/importers/gsd/pi_database.py"}


def test_the_journal_calls_no_private_method_of_eventsourcing():
    from eventsourcing.postgres import PostgresApplicationRecorder, PostgresDatastore
    from eventsourcing.sqlite import SQLiteDatastore, SQLiteProcessRecorder

    used = (PostgresApplicationRecorder, PostgresDatastore, SQLiteDatastore, SQLiteProcessRecorder)
    private = {name for each in used for name in dir(each) if re.match("_[a-z]", name)}
    assert [path for path, node in nodes("journal") if isinstance(node, ast.Attribute) and node.attr in private] == []


def test_no_module_imports_itself_by_way_of_others_even_inside_a_function_or_for_types():
    graph = grimp.build_graph(*(f"gsd_journal.{layer}" for layer in LAYERS), cache_dir=None)
    reached = {module: {module, *graph.find_upstream_modules(module)} for module in graph.modules}
    circles = {frozenset(other for other in reached[module] if module in reached[other]) for module in reached}
    assert [sorted(circle) for circle in circles if len(circle) > 1] == []
