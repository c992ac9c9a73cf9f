import html
import re

import mistune
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from gsd_journal.projections.markdown.markup import cells, frontmatter, inline, prose, row, table

AWKWARD = st.lists(
    st.sampled_from(["|", "`", "\\", "\n", "\r", "<br>", "&#10;", "&lt;", " ", "—", "_", "*", "#", "\x1b", "a", "語"])
    | st.characters(codec="utf-8")
).map("".join)
HTML = mistune.create_markdown(escape=False, plugins=["table", "strikethrough"])


@given(st.lists(AWKWARD, min_size=1, max_size=4))
@example(["a|b", "`a|b`", "ends in \\", "two\nlines", "<br>"])
def test_reading_a_row_gives_back_its_values(values):
    line = row(values)
    assert cells(line) == values
    assert line.splitlines() == [line]


@given(AWKWARD)
def test_frontmatter_is_valid_yaml_that_gives_back_its_values(text):
    written = frontmatter({"id": "x", "title": text, "files": [text]})
    assert yaml.safe_load(written.removesuffix("---")) == {"id": "x", "files": [text]} | (
        {"title": text} if text else {}
    )


@pytest.mark.parametrize("text", ["<script>x</script>", "a | b", "`code`", "**bold** _it_", "[a](b)", "~~x~~", "a\\"])
def test_a_viewer_shows_a_cell_as_it_was_typed(text):
    shown = re.findall(r"<td>(.*?)</td>", HTML(table(["A", "B"], [[text, "next"]])))
    assert [html.unescape(cell) for cell in shown] == [text, "next"]
    assert "<" not in shown[0]


def test_ordinary_words_are_left_alone():
    assert inline("Fix parse_row & co: 50% (C#, a > b) — done") == "Fix parse_row & co: 50% (C#, a > b) — done"


@pytest.mark.parametrize("text", ["<script>x</script>", "`a` <img src=x> ``b", "<!-- open", "```\nopen fence"])
def test_prose_neither_runs_nor_swallows_what_follows(text):
    shown = HTML(f"{prose(text)}\n\n## After")
    assert "<h2>After</h2>" in shown
    assert not re.search("<script|<img|<!--", shown)


def test_code_in_prose_is_untouched():
    text = "Use `List<int>`:\n\n```html\n<b>x</b>\n```"
    assert prose(text) == text
