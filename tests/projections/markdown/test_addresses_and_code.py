"""Links and code come out of a renderer as they were written, and HTML never does."""

import html
import random
import re

import mistune
import pytest

from gsd_journal.projections.markdown.equivalence import says_the_same
from gsd_journal.projections.markdown.markup import cells, inline, plain, prose, row

HTML = mistune.create_markdown(escape=False, plugins=["table", "strikethrough", "url"])
ADDRESS = "https://example.com/~docs/__init__.py?a[]=1&b=*x"


@pytest.mark.parametrize(
    "text",
    [f"See {ADDRESS}.", f"({ADDRESS})", "www.example.com/~a/__b__/c", f"<{ADDRESS}>", "first_last@example.com"],
)
def test_an_address_is_written_as_it_was_given(text):
    assert inline(text) == plain(text) == prose(text) == text


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("`https://a.io/b`", r"\`[https://a.io/b](https://a.io/b)\`"),
        ("https://a.io/<id>", "[https://a.io/](https://a.io/)&lt;id>"),
        ("https://a.io/?f=a|b", r"[https://a.io/?f=a\|b](https://a.io/?f=a%7Cb)"),
        ("*www.a.io*", r"\*[www.a.io](http://www.a.io)\*"),
        ("!https://a.io/b_", r"\![https://a.io/b](https://a.io/b)\_"),
        ("http://a_b/__c__/d", r"[http://a_b/\_\_c\_\_/d](http://a_b/__c__/d)"),
    ],
)
def test_an_escape_never_becomes_part_of_an_address(text, written):
    assert inline(text) == written
    assert plain(written) == text


def test_an_address_that_the_first_release_escaped_is_still_read():
    assert plain(r"https://a.io/\~b/\_\_c\_\_ &lt;https://a.io>") == "https://a.io/~b/__c__ <https://a.io>"


def test_text_with_addresses_is_read_back_exactly():
    pieces = ["https://a.io/", "www.a.io", "&lt;", "](", "~~", "__", *"~_*a <>[]()|`\\&;!.\n\t"]
    chance = random.Random(1)
    for _ in range(5000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 9)))
        assert cells(row([text, text])) == [text, text]


@pytest.mark.parametrize(
    "text",
    [
        "Text\n\n    List<int> x;",
        "    List<int> x;",
        "1. Step\n   - Run:\n     ```ts\n     List<int> x;\n     ```",
        "> - ~~~\n>   List<int> x;\n>   ~~~",
        "- Step\n\n      List<int> x;",
        "Text\n\n\tList<int> x;",
        "Use ``a ` List<int> x;`` here",
        "Use `a\nList<int> x;` here",
        "| a |\n|---|\n| `List<int> x;` |",
    ],
)
@pytest.mark.parametrize("margin", ["", "  "])
def test_code_is_shown_as_it_was_written(text, margin):
    assert prose(text) == text
    assert "List<int> x;" in prose(text, margin)
    if "|" not in text:  # mistune finds no table in a list
        shown = HTML(f"{'- ' * bool(margin)}Title\n\n{prose(text, margin)}\n")
        assert "List<int> x;" in html.unescape(re.search("<code.*</code>", shown, re.DOTALL)[0])


@pytest.mark.parametrize(
    "text",
    [
        "Text\n    <script>",
        "- Step\n\n    <script>",
        "- ```\n<script>",
        "> ```\n\n<script>",
        "`a\n`<script>`",
        "`a\n<script>`",
        "| a | b |\n|---|---|\n| `a | <script>` |",
        "https://a.io/`<script>`",
        "https://a.io/\\<script>",
        "[a](`) <script> `",
        '[a](b "`") <script> `',
        "[a]: b\n===\n    <script>",
        "[^a]: b\n\n    <script>",
        "`` `a` `<script>`",
        "<1`@a.io> <script> `",
        "- " * 40 + "a\n\n" + " " * 70 + "b <script>\n<script>",
    ],
)
def test_html_that_only_looks_like_code_is_escaped(text):
    assert not prose(text).rstrip("` |").endswith("<script>")
    assert "&lt;script>" in prose(text)


def test_a_fence_left_open_is_closed_where_it_stands():
    assert prose("- a\n  > ```\n  > <b>") == "- a\n  > ```\n  > <b>\n  > ```"


def test_links_in_prose_keep_their_targets():
    assert prose("<me@a.io> [a](<my file.md>)") == "<me@a.io> [a](my%20file.md)"
    assert prose("GET https://a.io/users/<id>") == "GET [https://a.io/users/](https://a.io/users/)&lt;id>"


def test_a_description_keeps_its_code_in_the_plan(repo, planned):
    planned.tasks.add("M001/S01", ADDRESS, description="\tList<int> x;\n\n<b>")
    text = repo.read(".gsd/milestones/M001/S01-PLAN.md")
    assert f": {ADDRESS}**\n\n      List<int> x;\n\n  &lt;b>" in text


@pytest.mark.parametrize("piece", ["`<a", "- ", "> \n", "](", "][", "http://a)", "www.a<b", "[a", "<!--", "*a _", "|-"])
def test_hostile_text_is_got_through(piece):
    """At this length, work that grew with its square would not end."""
    text = f"<a> http://a {piece * 40_000}!"
    assert plain(inline(text)) == text
    assert prose(text).startswith("&lt;a>")
    assert says_the_same(text, f"{text}\n")
