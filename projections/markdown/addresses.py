"""A unit's id where it is typed with those of the units above it, as in M001/S02 or S02-T01."""

import re

# After a dash only a capital begins an id, since M001-s1abcd is a team's milestone.
ABOVE = (
    r"(?:[Mm]\d{1,9}(?:-[a-z0-9]{6})?(?:/(?=[Ss]\d)|-(?=(?-i:S)\d)))?"
    r"(?:[Ss]\d[A-Za-z0-9.]{0,20}+(?:/(?=[Tt]\d)|-(?=(?-i:T)\d)))?"
)
_ABOVE = re.compile(ABOVE)
_STEP = re.compile(r"/|-(?=[ST]\d)")


def split(typed: str) -> tuple[list[str], str]:
    """The ids of the units above, and its own."""
    above = _ABOVE.match(typed)
    assert above
    return _STEP.split(above[0][:-1]) if above[0] else [], typed[above.end() :]
