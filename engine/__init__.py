"""The use cases, and the public Python API: `from gsd_journal.engine import Project`. `public.py` lists its names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gsd_journal.engine.public import *  # noqa: F403
else:
    from gsd_journal.domain.core.errors import AlreadyDone, NeedsAttention, Refusal  # noqa: F401
    from gsd_journal.engine.project import Project  # noqa: F401

    def __getattr__(name: str) -> object:
        """The result types load every feature, so they wait until one is asked for."""
        if name[:1].isupper() or name == "__all__":
            return getattr(import_module(f"{__name__}.public"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
