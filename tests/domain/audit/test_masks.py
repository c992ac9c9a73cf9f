import html
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_journal.domain.audit import masks
from gsd_journal.domain.audit.masks import Range
from gsd_journal.domain.audit.secret import Secret
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.tokens import MASK, kind_in, without_tokens
from gsd_journal.journal.store import codec
from gsd_journal.journal.store.masked_lines import masked, require_honest, same_event

TOKENS = {
    "ghp_" + "a1" * 18: "a GitHub token",
    "github_pat_" + "A1_" * 20: "a GitHub token",
    "glpat-" + "x-" * 10: "a GitLab token",
    "AKIA" + "Q7" * 8: "an AWS access key",
    "AIza" + "b" * 35: "a Google API key",
    "xoxb-" + "12-ab" * 5: "a Slack token",
    "sk_live_" + "c" * 24: "a Stripe key",
    "sk-ant-" + "api03-" * 6: "an API key",
    "npm_" + "d" * 36: "an npm token",
    "pypi-AgE" + "e" * 50: "a PyPI token",
    "hf_" + "f" * 34: "a Hugging Face token",
    ".".join(["eyJ" + "g" * 20] * 3): "a JSON web token",
    "\n".join(["-----BEGIN EC PRIVATE" + " KEY-----", "abc", "-----END EC PRIVATE KEY-----"]): "a private key",
}


def event(type="task.completed", **data):
    record = Envelope(type, 1, "a1", data, "2026-01-01T00:00:00.000Z", "ci", "c1", "s1", 1, 1, "")
    return codec.seal(record)[0]


def without(record, text):
    sealed = masked(record, Secret([text]).ranges_in(record))
    return codec.verify(sealed[1]) if sealed else record


@pytest.mark.parametrize("token", TOKENS, ids=TOKENS.values())
def test_a_token_is_told_by_its_kind_also_at_the_start_of_a_line_in_json(token):
    assert kind_in(f"use {token} here") == kind_in(json.dumps(f"use\n{token}")) == TOKENS[token]
    assert without_tokens(f"use {token} here") == f"use {MASK} here"


@pytest.mark.parametrize(
    "text", ["task-" + "a" * 40, "sk-learn", "ghp_short", "ASIAN", "a" * 40, "the PRIVATE KEY file"]
)
def test_ordinary_words_are_no_token(text):
    assert (kind_in(text), without_tokens(text)) == ("", text)


def test_the_first_line_of_a_key_hides_no_command_after_it():
    assert without_tokens("echo -----BEGIN PRIVATE" + " KEY-----\nrm -r src") == f"echo {MASK}\nrm -r src"


def test_what_a_mask_claims_to_hide_takes_no_memory():
    record = event(summary=f"a{MASK}b")
    claiming = codec.seal_masked(record, [Range(1, 1, 10**8)])[0]
    assert masks.free_texts(claiming) == {1: [(0, "a"), (10**8, "b")]}


def test_free_text_is_masked_at_any_depth_and_in_a_heading():
    record = event(summary="a hunter2 b", outcome={"hunter2": "hunter2!"}, evidence=[{"command": "x hunter2"}])
    assert without(record, "hunter2").data == {
        "summary": f"a {MASK} b",
        "outcome": {MASK: f"{MASK}!"},
        "evidence": [{"command": f"x {MASK}"}],
    }
    assert without(record, "hunter2").hash == record.hash


def test_an_id_a_reference_a_status_and_a_fields_name_take_no_mask():
    record = event("requirement.added", label="active", parent="active", status="active", title="active")
    assert without(record, "active").data == record.data | {"title": MASK}
    assert [masked(record, [Range(string, 0, 2)]) for string in range(7)] == [None] * 7


@pytest.mark.parametrize("wrong", [Range(1, 0, 99), Range(9, 0, 1), Range(1, 0, 10**12)])
def test_a_range_that_lies_outside_masks_nothing(wrong):
    assert masked(event(summary="short"), [wrong]) is None


@given(
    st.text(min_size=1, max_size=40), st.lists(st.tuples(st.integers(0, 39), st.integers(1, 9)), min_size=2, max_size=6)
)
def test_masks_added_in_any_order_give_one_line(text, spans):
    record = event(summary=text)
    ranges = [Range(1, start % len(text), min(len(text), start % len(text) + size)) for start, size in spans]

    def one_by_one(ranges):
        current = record
        for each in ranges:
            current = codec.verify(sealed[1]) if (sealed := masked(current, [each])) else current
            assert same_event(current, record)
        return current

    assert one_by_one(ranges) == one_by_one(ranges[::-1]) == masked(record, ranges)[0]


def test_a_masked_line_with_other_words_is_not_the_same_event():
    record = event(summary="Never use hunter2")
    honest = without(record, "hunter2")
    forged = codec.seal_masked(honest._replace(data={"summary": f"Maybe use {MASK}"}), masks.applied(honest))[0]
    assert same_event(honest, record) and not same_event(forged, record) and not same_event(forged, honest)


def test_words_cannot_be_put_in_a_masks_place():
    honest = without(event(summary="Use hunter2"), "hunter2")
    forged = codec.seal_masked(honest._replace(data={"summary": "Use " + "x" * len(MASK)}), masks.applied(honest))[0]
    with pytest.raises(codec.Unreadable, match="not where it says"):
        require_honest(forged)


def test_a_masked_line_is_as_safe_from_damage_as_any():
    line = masked(event(summary="Use hunter2"), [Range(1, 4, 11)])[1]
    with pytest.raises(codec.Unreadable, match="hash does not match"):
        codec.verify(line.replace(b"Use", b"Abc"))


@pytest.mark.parametrize(
    "spell", [str, json.dumps, html.escape, quote, lambda text: text.replace("_", "\\_").replace("\n", "\r\n    ")]
)
def test_a_secret_is_found_however_it_was_escaped(spell):
    text = 'p_ä"s<s\\w&\nord'
    secret, spelt = Secret.typed(text), spell(text).replace("%5C", "\\").replace("%0A", "\n")
    assert secret.masked(spelt).strip('"') == MASK
    assert secret.in_bytes.search(spelt.encode())
