"""What `doctor` reports."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    area: Literal["journal", "views", "files", "plan", "git", "workers", "preferences"]
    message: str
    cure: str
    fault: bool = True
    """Something is broken. Otherwise it is only worth knowing."""
