"""YAML and JSON as people type them: every scalar stays text, and aliases and nesting are bounded."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import yaml

from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Invalid, TooLarge
from gsd_journal.domain.core.values import TOO_MANY_VALUES, too_many_json_values

DEPTH = 32
_SHOWN = 200
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAGS = ("str", "int", "float", "bool", "seq", "map")
_NULLS = ("", "~", "null", "Null", "NULL")


class YamlSource:
    """One document. `id: 01` and `title: No` are kept as typed; pydantic converts where a field is not text."""

    def __init__(self, text: str, name: object, first_line: int = 1) -> None:
        self.text, self.name, self.first_line = text, name, first_line
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = self._values = 0

    def load(self) -> Any:
        if self.text.lstrip().startswith(("{", "[")):
            if too_many_json_values(self.text):
                raise self._too_many_values()
            with suppress(ValueError, RecursionError):  # it may be YAML's flow style, and YAML's message has the line
                return json.loads(self.text, parse_int=str, parse_float=str, parse_constant=str)
        try:
            events = yaml.parse(self.text, _LOADER)
            starts = (event for event in events if type(event) is yaml.DocumentStartEvent)
            documents = [document for _ in starts if (document := self._node(next(events), events, 0)) is not None]
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            raise self._syntax_refusal(mark.line if mark else 0, error.problem) from None
        except yaml.YAMLError as error:
            line = self.text.encode().count(b"\n", 0, getattr(error, "position", 0))
            raise self._refusal(line, "it holds a control character. Remove that") from None
        if len(documents) > 1:
            raise Invalid(f"{self.name} holds {len(documents)} YAML documents. Join them into one.")
        return documents[0] if documents else None

    def refusal_at(self, place: Sequence[int | str], problem: str) -> Invalid:
        """A refusal that gives the line of the value at this path of keys and indexes."""
        line = 0
        with suppress(yaml.YAMLError):  # JSON that is not YAML: the nearest line is better than none
            for reached in _lines_along(place, yaml.parse(self.text.replace("\t", " "), _LOADER)):
                line = reached
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in place).lstrip(".")
        return self._refusal(line, f"{path} {problem}".strip())

    def _syntax_refusal(self, line: int, problem: object) -> Invalid:
        """YAML's own words do not name the two characters that cannot be seen."""
        first = max(0, line - 1)
        near = re.match(rf"(?:.*+\n){{{first}}}+(.*+\n?.*+)", self.text)  # splitting would make a string of every line
        for number, text in enumerate(near[1].split("\n")[: line + 1] if near else (), first):
            if re.match(r" *\t", text):
                return self._refusal(number, "it is indented with a tab. Use spaces")
            if re.search(r"(?:^ *|[:-])\xa0", text):
                return self._refusal(number, "it holds a no-break space. Use an ordinary one")
        return self._refusal(line, f"{problem}. Check its indentation, and quote text that holds a colon")

    def _too_many_values(self) -> TooLarge:
        return TooLarge(f"{self.name} {TOO_MANY_VALUES}. Split it.")

    def _count(self, values: int) -> None:
        self._values += values
        if self._values > limits.PLAN_VALUES + 1:  # the document itself is not a value in it
            raise self._too_many_values()

    def _refusal(self, line: int, problem: str) -> Invalid:
        return Invalid(f"{self.name}, line {line + self.first_line}: {problem}.")

    def _node(self, event: Any, events: Iterator[Any], depth: int) -> Any:
        line, size_before, values_before = event.start_mark.line, self._size, self._values
        if depth > DEPTH:
            raise self._refusal(line, f"it is nested deeper than the limit of {DEPTH} levels")
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                name = str(event.anchor)[:_SHOWN]
                raise self._refusal(line, f"the alias *{name} is not defined. Quote text that starts with *")
            value, size, values = self._anchors[event.anchor]
            self._size += size
            if self._size > min(limits.PLAN, limits.MIB + 20 * len(self.text)):
                raise self._refusal(line, "its aliases expand past the limit. Write the values out")
            self._count(values)
            return value
        if event.tag and event.tag.removeprefix("tag:yaml.org,2002:") not in _TAGS:
            raise self._refusal(line, f"the tag {event.tag[:_SHOWN]} is not supported. Quote text that starts with !")
        self._size += 1
        self._count(1)
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
            self._size += len(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(inner := next(events), yaml.SequenceEndEvent):
                value.append(self._node(inner, events, depth + 1))
        else:
            value = self._mapping(events, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before, self._values - values_before
        return value

    def _mapping(self, events: Iterator[Any], depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(event := next(events), yaml.MappingEndEvent):
            self._values -= 1  # a key counts with its value, as in JSON
            key = self._node(event, events, depth)
            if not isinstance(key, str):
                raise self._refusal(event.start_mark.line, "a key must be plain text")
            if key in mapping:
                raise self._refusal(event.start_mark.line, f"{key[:_SHOWN]} is given twice. Keep one")
            mapping[key] = self._node(next(events), events, depth)
        inherited = mapping.pop("<<", None)
        if inherited is None:
            return mapping
        bases = reversed(inherited) if isinstance(inherited, list) else [inherited]
        return {key: value for base in (*bases, mapping) if isinstance(base, dict) for key, value in base.items()}


def _lines_along(place: Sequence[int | str], events: Iterator[Any]) -> Iterator[int]:
    """The line of each step of a path, as far as it can be followed. Nothing that is passed is kept."""
    node = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
    for step in place:
        if not isinstance(node, yaml.CollectionStartEvent):
            return
        keyed, wanted = isinstance(node, yaml.MappingStartEvent), key_of(str(step))
        for index in count():
            if isinstance(first := next(events), yaml.CollectionEndEvent):
                return
            if keyed:
                _skip(first, events)
            node = next(events) if keyed else first
            if key_of(getattr(first, "value", "")) == wanted if keyed else index == step:
                yield first.start_mark.line
                break
            _skip(node, events)


def _skip(first: Any, events: Iterator[Any]) -> None:
    depth = int(isinstance(first, yaml.CollectionStartEvent))
    while depth:
        event = next(events)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)


def key_of(typed: str) -> str:
    """`Depends-On` and `depends on` are `depends_on`."""
    return typed.strip().lower().replace("-", "_").replace(" ", "_")
