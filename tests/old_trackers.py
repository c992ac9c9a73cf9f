"""Small trackers of other tools, and reading what became of them by their old ids."""

import json

BEADS, TASKMASTER = ".beads/issues.jsonl", ".taskmaster/tasks/tasks.json"


def bead(id, status="open", *, parent=None, needs=(), **fields):
    links = [{"depends_on_id": other, "type": "blocks"} for other in needs]
    links += [{"depends_on_id": parent, "type": "parent-child"}] if parent else []
    return {"id": id, "title": f"Do {id}", "status": status, "dependencies": links} | fields


def beads(*rows):
    return {BEADS: "".join(f"{json.dumps(row)}\n" for row in rows)}


def card(id, status="To Do", *front, folder="tasks", title=None, body=""):
    lines = ["---", f"id: {id}", f"title: {title or f'Do {id}'}", f"status: {status}", *front, "---", body]
    return {f"backlog/{folder}/{id.lower()} - card.md": "\n".join(lines)}


def tags(**tasks):
    return {TASKMASTER: json.dumps({tag: {"tasks": each} for tag, each in tasks.items()}, indent=2)}


def write(repo, files):
    for name, text in files.items():
        repo.write(name, text)
    return repo


def migrate(repo, files, **options):
    """The project, and the plan's remarks as `PATH:LINE MESSAGE`."""
    project = write(repo, files).open()
    remarks = project.migration.migrate(**options)["remarks"]
    return project, [f"{each['path']}:{each['line']} {each['message']}" for each in remarks]


def units(project):
    """Every unit by its address."""
    state = project.export()
    found = {task["id"]: task for task in state["quick"]}
    for milestone in state["milestones"]:
        found[milestone["id"]] = milestone
        for slice_ in milestone["slices"]:
            found[above := f"{milestone['id']}/{slice_['id']}"] = slice_
            found |= {f"{above}/{task['id']}": task for task in slice_["tasks"]}
    return found


def places(project):
    return {unit["source"]["id"]: address for address, unit in units(project).items() if unit["source"]}


def statuses(project):
    return {unit["source"]["id"]: unit["status"] for unit in units(project).values() if unit["source"]}


def ready(project):
    every = units(project)
    return {(every[work["id"]]["source"] or {"id": work["id"]})["id"] for work in project.ready()}


def says(remarks, *parts):
    return any(all(part in remark for part in parts) for remark in remarks)


SAMPLES = {
    "beads": beads(
        bead("shop-1", issue_type="epic"),
        bead("shop-1.1", "closed", closed_at="2026-01-02T10:00:00Z"),
        bead("shop-1.2", needs=["shop-1.1"], description="One\n\nTwo"),
        bead("shop-2", needs=["shop-1"], comments=[{"author": "qa", "text": "Seen", "created_at": "2026-01-03"}]),
    ),
    "backlog": card("task-1", "Done", "created_date: '2026-01-02'")
    | card("task-2", "To Do", "dependencies:", "  - task-1", body="\n## Acceptance Criteria\n\n- [ ] #1 It adds up\n"),
    "taskmaster": tags(master=[{"id": 1, "title": "Tax", "subtasks": [{"id": 1, "title": "Rates"}]}]),
    "speckit": {
        "specs/001-tax/spec.md": "# Feature Specification: Tax\n",
        "specs/001-tax/tasks.md": "## Phase 1: Setup\n\n- [x] T001 Rates\n- [ ] T002 [P] Totals\n  In cents.\n",
    },
}
