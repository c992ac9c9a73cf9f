"""The names that a source file defines at its top level, found by a pattern for each language and without parsing."""

import posixpath
import re

_WIDEST = 200
"""A pattern sees no more of a line, so the time is linear in the file's size whatever the file holds."""
_NAME = r"([^\W\d][\w$]{0,79}+)(?![\w$])"
_MODIFIERS = (
    r"(?:(?:public|private|protected|internal|open|final|abstract|static|sealed|partial|data|enum|annotation|case"
    r"|inline|value|suspend|readonly|implicit|override|async) )*"
)
_TYPE = rf"{_MODIFIERS}(?:class|interface|enum|record|struct|trait|object|protocol|actor|mixin|typealias) {_NAME}"
_METHOD = rf"(?: {{2,8}}|\t{{1,2}})public [^(=]*? {_NAME}\("
_PATTERNS = {
    "py pyi": rf"(?:async )?def {_NAME}[(\[]|class {_NAME}[(\[:]|type {_NAME}(?:\[| =)",
    "js jsx mjs cjs ts tsx mts cts vue svelte": (
        rf"(?:export )?(?:default )?(?:declare )?(?:abstract |async |const )?"
        rf"(?:function(?: ?\* ?| )|(?:class|interface|enum|type|namespace) )(?!extends\b){_NAME}"
        rf"|export (?:const|let|var) {_NAME}|(?:module\.)?exports\.{_NAME} ="
        rf"|const {_NAME}[^=]*+= (?:async )?(?:function\b|\([^)]*+(?:\)[^=]*+=>|\Z)|\w++ =>)"
    ),
    "go": rf"func (?:\([^)]*+\) )?{_NAME}|type {_NAME}",
    "rs": (
        r'(?:pub(?:\([^)]*+\))? )?(?:(?:async|const|unsafe|extern(?: "\w++")?) )*'
        rf"(?:fn|struct|enum|union|trait|type|macro_rules!) {_NAME}|pub mod {_NAME}"
    ),
    "java cs": rf"(?: {{4}}|\t)?{_TYPE}|{_METHOD}",
    "kt kts scala swift": rf"{_TYPE}|{_MODIFIERS}(?:fun|func|def) (?:<[^>]*+> )?(?:\w++\.)?{_NAME}",
    "dart": rf"{_TYPE}|\w[\w<>?, ]* {_NAME}\(",
    "php": rf"{_TYPE}|(?:(?: {{4}}|\t)public (?:static )?)?function &?{_NAME}",
    "rb": rf" {{0,4}}(?:class|module) (?:\w++::)*+(?=[A-Z]){_NAME}| {{0,2}}def (?:self\.)?(\w{{1,80}}+[?!]?)",
    "ex exs": rf"def(?:module|protocol) ([A-Z][\w.]{{0,79}}+)|  def(?:macro)? {_NAME}",
    "c h cc cpp cxx hh hpp": (
        rf"(?:typedef )?(?:struct|class|union|enum(?: class)?) {_NAME} *+(?:[{{:]|final\b|\Z)|\}} {_NAME};"
        rf"|(?!typedef|return)\w[\w:<>,*& ]*?[ *&](?:\w++::)*+{_NAME}\("
    ),
    "sh bash zsh": rf"function {_NAME}|{_NAME} ?\(\)",
    "lua": rf"(?:local )?function (?:\w++[.:])*+{_NAME}",
    "sql": (
        r"(?i:create (?:or replace )?(?:unique |materialized )?(?:table|view|index|function|procedure|type|trigger) "
        rf'(?:if not exists )?+)(?:["`]?\w++["`]?\.)?+["`]?{_NAME}'
    ),
    "proto graphql prisma": rf"(?:message|service|enum|type|interface|input|model) {_NAME}",
}
_BY_ENDING = {f".{ending}": pattern for endings, pattern in _PATTERNS.items() for ending in endings.split()}


def is_source(path: str) -> bool:
    return posixpath.splitext(path)[1].lower() in _BY_ENDING


def defined_in(path: str, text: str) -> list[str]:
    """In the file's order, but with the names that begin with an underscore last."""
    if not is_source(path):
        return []
    pattern = re.compile(_BY_ENDING[posixpath.splitext(path)[1].lower()])
    matches = filter(None, (pattern.match(line[:_WIDEST].rstrip()) for line in text.split("\n")))
    return sorted(dict.fromkeys(match[match.lastindex or 0] for match in matches), key=lambda name: name[0] == "_")
