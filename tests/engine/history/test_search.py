import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_journal.engine import Refusal
from sweeps import examples


@pytest.fixture
def find(planned):
    planned.tasks.complete("M001/S01/T01", "Created the ledger, with credit notes")
    planned.tasks.edit("M001/S02/T03", description="Notes on credit for a café; see src/tax/rates.py, use --force")
    planned.decisions.add("Ledger storage", choice="SQLite", rationale="Columns are NOT NULL")
    planned.requirements.add("請求書をPDFで保存する", description="数据库必须加密")
    planned.knowledge.add("lesson", "Don't round refunds twice")
    planned.documents.save("research", "# Rates\n\nZeppelins are exempt.\n", "M001")
    return lambda query, **options: [hit["id"].rpartition("/")[2] for hit in planned.history.search(query, **options)]


def test_words_phrases_operators_and_every_script_find_what_they_should(find):
    expected = {
        "ledger": ["D001", "T01"],  # a title ranks above a summary
        "credit notes": ["T01", "T03"],  # and the words together above the words apart
        '"notes on credit"': ["T03"],
        "“credit notes”": ["T01"],
        '"credit notes': ["T01", "T03"],
        "credit -ledger": ["T03"],
        "credit NOT ledger": ["T03"],
        "credit AND ledger": ["T01"],
        "(sqlite OR zeppelin) ledger": ["D001"],
        "NOT NULL": ["D001"],
        "zepp*": ["M001"],
        "REFUND": ["L001"],
        "don't": ["L001"],
        "cafe": ["T03"],
        "src/tax/rates.py": ["T03"],
        "credit --force": ["T03"],
        "db/schema.sql": ["T01"],
        "d001": ["D001"],
        **{word: ["R001"] for word in ("請求書", "請求", "書", "pdf", "ＰＤＦ", "保存 加密", "据库")},
        "求請": [],
        "title:ledger": [],
        "***": [],
    }
    assert {query: find(query) for query in expected} == expected
    assert find("ledger", kind="task") == ["T01"]
    assert find("ledger", limit=1) == ["D001"]


def test_a_snippet_is_the_text_as_written_with_the_match_marked(find, planned, repo):
    for query, text, marked in (
        ("加密", "数据库必须加密", "加密"),
        ("zeppelin", "# Rates Zeppelins are exempt.", "Zeppelins"),
    ):
        [hit] = planned.history.search(query)
        assert (hit["snippet"], [text[start:end] for start, end in hit["highlights"]]) == (text, [marked])
    assert repo.gsd("search", "round", "twice").stdout == "L001  lesson  Don't round refunds twice\n"


def test_the_index_follows_edits_undos_and_a_replay(find, planned):
    assert find("VAT") == ["T03"]
    planned.tasks.edit("M001/S02/T03", title="Add duty")
    assert (find("VAT"), find("duty")) == ([], ["T03"])
    planned.history.undo()
    planned.knowledge.forget("L001")
    assert (find("VAT"), find("duty"), find("refunds")) == (["T03"], [], [])
    planned.replay()
    assert find("VAT") == ["T03"]
    assert planned.doctor() == []


@settings(max_examples=examples(300))
@given(pieces=st.lists(st.sampled_from([*'()"*-:^+{},\0 \ud800', " AND ", " OR ", " NOT ", "NEAR(", "tax", "書"])))
def test_no_query_is_a_syntax_error(planned, pieces):
    query = "".join(pieces) + "("
    assert len(planned.history.search(query, limit=1)) <= 1


def test_an_empty_or_endless_query_is_refused_and_a_deep_one_is_answered(find):
    assert find("(" * 400 + "sqlite" + ")" * 400) == find("sqlite " * 140) == find("sqlite" + " OR z" * 190) == ["D001"]
    for query, words in ((" ", "nothing to search for"), ("word " * 300, "limit of 1,000")):
        with pytest.raises(Refusal, match=words):
            find(query)


def test_a_snippet_gives_a_path_once_though_two_fields_list_it(planned):
    planned.tasks.edit("M001/S01/T01", outputs=["db/schema.sql"])
    [hit] = planned.history.search("schema", kind="task")
    assert hit["snippet"] == "db/schema.sql"


def test_a_migrated_document_without_a_role_goes_by_its_path(repo):
    repo.write(".planning/ROADMAP.md", "# Roadmap\n\n### Phase 1: Start\n")
    repo.write(".planning/notes/airships.md", "Zeppelins are exempt.\n")
    repo.gsd("migrate", "--yes")
    assert repo.gsd("search", "zeppelin").stdout.startswith("planning/notes/airships.md  document\n")
