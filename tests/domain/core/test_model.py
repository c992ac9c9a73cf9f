"""A command's own events skip pydantic where they plainly fit, and other clones' never do. The two must agree."""

import json
import subprocess
import sys
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.model import Model
from gsd_journal.domain.core.values import BadValue
from gsd_journal.domain.plan.completion import Completed
from gsd_journal.domain.plan.editing import TaskAdded
from gsd_journal.journal.store.codec import seal, verify
from gsd_journal.journal.store.upcasting import event_of
from surface import event_classes

TIME = "2026-01-01T12:00:00.000Z"
TEXTS = [
    "a1",
    "T01",
    "a" * 40,
    TIME,
    "notes/a.md",
    "",
    " ",
    "a1\n",
    "..",
    "日本語",
    "\0",
    "\ud800",
    "x" * (limits.TEXT + 1),
]
NUMBERS = [0, 1, -1, 2.0, 0.5, 10**30, 10**400, float("nan"), float("inf")]
ANYTHING = [*TEXTS[:-1], *NUMBERS, None, True, b"a1", ("a1",), ["a1"], [1], {}, {"a": "b"}, {1: 2}]


def value_for(annotation, random):
    """Mostly a value that fits, and now and then one that only nearly does."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if random.random() < 0.03:
        return random.choice(ANYTHING) if annotation is not Any else "a1"
    if origin is Annotated:
        candidates = [value_for(arguments[0], random) for _ in range(random.choice([1, 20, 20, 20]))]
        return next((each for each in candidates if passes(each, arguments[1:])), candidates[0])
    if origin in (Union, UnionType):
        return value_for(random.choice(arguments), random)
    if origin is list:
        return [value_for(arguments[0], random) for _ in range(random.randrange(3))]
    if origin is dict:
        keys = (str(value_for(arguments[0], random)).encode(errors="replace").decode() for _ in range(2))
        return {key: value_for(arguments[1], random) for key in keys}
    if origin is None and issubclass(annotation, Model):
        fields = annotation.fields().items()
        chosen = [each for each in fields if random.random() < (0.98 if each[0] in annotation.required() else 0.4)]
        return {name: value_for(hint, random) for name, hint in chosen}
    plain = {str: TEXTS, int: NUMBERS[:3], float: NUMBERS, bool: [True, False], Any: [1, "a", [1]], type(None): [None]}
    return random.choice(arguments if origin is Literal else plain[annotation])


def passes(value, checks):
    with suppress(Exception):
        return [check.function(value) for check in checks]


def made_by(make):
    try:
        return make()
    except BadValue as refusal:
        return str(refusal)


@pytest.mark.parametrize("name", sorted({event: name for name, event in event_classes().items()}.values()))
def test_whatever_one_clone_can_record_another_accepts(name):
    kind, recorded = event_classes()[name], []

    @settings(max_examples=40)
    @given(st.randoms(use_true_random=True))
    def agree(random):
        values = value_for(kind, random)
        if not isinstance(values, dict) or 1 in values:
            return
        event = made_by(lambda: kind(**values))
        assert repr(event) == repr(made_by(lambda: kind.parse(values)))
        if isinstance(event, str):
            return
        with suppress(UnicodeEncodeError):  # which cannot be stored
            _, line = seal(Envelope(name, kind.schema_version, "u1", event.data(), TIME, "one", "c1", "s1", 1, 1, ""))
            recorded.append((event, line))

    agree()
    assert len(recorded) >= 5
    for event, line in recorded:
        accepted = event_of(verify(line))
        assert accepted == event and json.dumps(accepted.data()) == json.dumps(event.data())


def test_a_value_of_another_type_is_converted_as_it_would_be_from_outside():
    event = Completed(key_files=("a.py",), evidence=[{"command": "make", "exit_code": "1", "duration_ms": 12.0}])
    assert event.data() == {"key_files": ["a.py"], "evidence": [{"command": "make", "exit_code": 1, "duration_ms": 12}]}


def test_an_event_keeps_its_own_copy_of_a_list():
    files = ["a.py"]
    event = TaskAdded(label="T01", title="a", files=files)
    files.append("b.py")
    assert event.data()["files"] == ["a.py"]


@pytest.mark.parametrize(
    "command",
    ["task add M001/S01 Index --file a.py", "task complete M001/S01/T01", "next --claim", "decision add Queue"],
)
def test_an_everyday_write_does_not_load_pydantic(repo, planned, command):
    run = [sys.executable, "-X", "importtime", "-c", "from gsd_journal.entrypoints.cli.main import main; exit(main())"]
    imports = subprocess.run([*run, *command.split()], cwd=repo.path, capture_output=True, text=True, check=True).stderr
    assert "eventsourcing" in imports and "pydantic" not in imports
