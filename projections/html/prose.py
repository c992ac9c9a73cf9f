"""Summaries as HTML. Paragraphs, lists, tables, code and bold are kept; tags, links and images stay as typed."""

import re
from collections.abc import MutableMapping
from typing import Any

from markupsafe import Markup, escape
from mistune import BlockParser, HTMLRenderer, InlineParser, Markdown
from mistune.plugins.table import table

_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)|\*\*(?=\S)([^*\n]+)(?<=\S)\*\*")


def line(text: str) -> Markup:
    """Text with its code spans and bold, and nothing else taken for markup."""
    parts, position = [], 0
    for span in _SPAN.finditer(text):
        marked = Markup("<code>%s</code>") % span[1] if span[1] else Markup("<b>%s</b>") % line(span[2])
        parts += [escape(text[position : span.start()]), marked]
        position = span.end()
    return Markup().join([*parts, text[position:]])


def blocks(text: str) -> Markup:
    try:
        return Markup(_MARKDOWN(text))
    except RecursionError:  # lists within lists, hundreds deep
        return Markup("<pre>%s</pre>") % text


class _Blocks(BlockParser):
    def parse_raw_html(self, m: re.Match[str], state: Any) -> None:
        return None

    parse_block_html = parse_ref_link = parse_raw_html


class _Untouched(InlineParser):
    def __call__(self, s: str, env: MutableMapping[str, Any]) -> list[dict[str, Any]]:
        return [{"type": "text", "raw": s}]


class _Renderer(HTMLRenderer):
    def text(self, text: str) -> str:
        return str(line(text))

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        return f"<h5>{text}</h5>\n"  # below every heading of the report's own

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre><code>{escape(code)}</code></pre>\n"

    def table_cell(self, text: str, align: str | None = None, head: bool = False) -> str:
        """mistune aligns a column by a style attribute, which the page's security policy forbids."""
        return f"<th>{text}</th>" if head else f"<td>{text}</td>"


_MARKDOWN = Markdown(_Renderer(), _Blocks(), _Untouched(), [table])
