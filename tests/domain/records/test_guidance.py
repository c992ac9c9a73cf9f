import pytest

from gsd_journal.domain.core.items import Rule
from gsd_journal.domain.records.guidance import rewordings


@pytest.mark.parametrize(
    "new", ["**Never** call os.exit", "Never call `os.exit`.", "_Never_  call\nos.exit", "**Never call os.exit.**"]
)
def test_formatting_is_no_change(new):
    assert rewordings(Rule(title="Never call os.exit"), Rule(title=new)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Keep n < 5", "Keep n <= 5"),
        ("Name it userId", "Name it UserID"),
        ("Name it user_id", "Name it userid"),
        ("Wait 1.5 s", "Wait 15 s"),
        ("Lint src/*.py", "Lint src/**.py"),
        ("Use a * b", "Use a ** b"),
    ],
)
def test_a_small_change_of_meaning_is_one(old, new):
    assert rewordings(Rule(title=old), Rule(title=new)) == [("title", old, new)]
