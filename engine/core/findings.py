"""What `doctor` reports."""

from typing import NamedTuple


class Finding(NamedTuple):
    area: str
    """`journal`, `views`, `files`, `plan`, `git`, `workers` or `preferences`."""
    message: str
    cure: str
    fault: bool = True
    """Something is broken. Otherwise it is only worth knowing."""
