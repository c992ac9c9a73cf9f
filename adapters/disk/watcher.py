"""Noticing that KNOWLEDGE.md was saved. This is only a hint: every command checks the file for itself."""

import os
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

SETTLE_SECONDS = 0.15
"""An editor's save is several changes in a row, and the file is whole only after the last."""
POLL_SECONDS = 1.0


class _Hint(FileSystemEventHandler):
    def __init__(self) -> None:
        self.given = Event()

    def on_any_event(self, event: FileSystemEvent) -> None:
        names = {os.path.basename(os.fsdecode(path)).lower() for path in (event.src_path, event.dest_path)}
        if "knowledge.md" in names and event.event_type in ("created", "modified", "moved", "closed"):
            self.given.set()


def saves(folder: Path, stop: Event) -> Iterator[None]:
    """Yield once the watch has begun, after each save, and now and then in case a hint was lost."""
    hint, observer = _Hint(), Observer()
    # Editors replace the file, so it is the folder that is watched.
    observer.schedule(hint, str(folder))
    observer.start()
    try:
        while not stop.is_set():
            yield
            wait = POLL_SECONDS
            while hint.given.wait(wait) and not stop.is_set():
                hint.given.clear()
                wait = SETTLE_SECONDS
    finally:
        observer.stop()
        observer.join()
