"""What runs in the background: `coordinate`, `work MILESTONE-UID` or `plan MILESTONE-UID UNIT`. Not for people.

A coordinator of an earlier release may still be running after an upgrade, and starts its workers by this module's name.
"""

import sys
from pathlib import Path

from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine.core.workspace import now
from gsd_journal.engine.parallel import coordinator, worker
from gsd_journal.engine.project import workspace_at


def main(role: str, *arguments: str) -> None:
    workspace = workspace_at(Path(), on_notice=lambda text: print(now(), text, flush=True))
    try:
        if role == "coordinate":
            coordinator.coordinate(workspace)
        else:
            (worker.work if role == "work" else worker.plan)(workspace, *arguments)
    except Refusal as refusal:
        workspace.notify(str(refusal))


if __name__ == "__main__":
    main(*sys.argv[1:])
