import pytest

from found_projects import as_windows_saves, found_in, objections

STATE = """\
### Quick Tasks Completed

| # | Description | Date | Commit | Directory |
|---|---|---|---|---|
| 002 | Mend the logo | 2026-02-03 | 1a2b3c4 | [002-logo](./quick/002-logo/) |
| 260301-k2x | Bump the year | 2026-03-02 | 5d6e7f8 | gone |

## Session

| 2026-03-04 | fast | Fix a typo | ✅ |
"""
PLANNING = {
    "STATE.md": STATE,
    "quick/002-logo/002-PLAN.md": "<objective>\nRedraw the logo.\n</objective>\n",
    "quick/010-tips/010-PLAN.md": "---\nfiles_modified: [tips.py]\n---\n<objective>\nAdd tips.\n</objective>\n",
    "milestones/v1.0-quick/260105-a1b-dark/260105-a1b-SUMMARY.md": "# Quick 1: Dark mode\n\n**It is dark.**\n",
    "todos/pending/2026-02-01-cache.md": "---\ntitle: Cache prices\npriority: high\nfiles: [shop.py:10]\n---\nSlow.\n",
    "todos/done/keys.md": "---\ncreated: 2026-01-02T10:30\n---\n# Rotate the keys\n",
    "todos/pending/fax.md": "---\nstatus: cancelled\n---\nSend faxes\n",
    "todos/README.md": "How we keep todos.\n",
    "notes/2026-02-05-idea.md": '---\ndate: "2026-02-05 19:30"\npromoted: false\n---\n\nSell hats\n',
    "notes/2026-02-06-cache.md": "---\npromoted: true\n---\n\nCache prices\n",
    "seeds/SEED-004-gifts.md": "---\nstatus: dormant\nplanted: 2026-02-07\n---\n\n# SEED-004: Gift cards\n",
}


def by_id(project):
    return {task.source["id"]: task for task in project.quick}


@pytest.mark.parametrize("saved", [dict, as_windows_saves])
def test_quick_tasks_todos_notes_and_seeds_become_quick_tasks(tmp_path, saved):
    project = found_in(tmp_path / ".planning", saved(PLANNING))
    tasks = by_id(project)
    assert {name: (task.status, task.title, task.created[:16]) for name, task in tasks.items()} == {
        "quick-2": ("complete", "Mend the logo", "2026-02-03T00:00"),
        "quick-10": ("pending", "Add tips", ""),
        "260105-a1b": ("complete", "Dark mode", "2026-01-05T00:00"),
        "260301-k2x": ("complete", "Bump the year", "2026-03-01T00:00"),
        "fast-2026-03-04": ("complete", "Fix a typo", "2026-03-04T00:00"),
        "2026-02-01-cache": ("parked", "Cache prices", "2026-02-01T00:00"),
        "keys": ("complete", "Rotate the keys", "2026-01-02T10:30"),
        "fax": ("skipped", "Send faxes", ""),
        "2026-02-05-idea": ("parked", "Sell hats", "2026-02-05T19:30"),
        "SEED-004": ("parked", "Gift cards", "2026-02-07T00:00"),
    }
    assert {task.source["tool"] for task in project.quick} == {"gsd"}
    assert tasks["quick-2"].fields["description"] == "Redraw the logo."
    assert (tasks["quick-2"].report["at"], tasks["quick-2"].details) == (
        "2026-02-03T00:00:00.000Z",
        {"Commit": "1a2b3c4"},
    )
    assert tasks["260105-a1b"].report["summary"] == "It is dark."
    todo = tasks["2026-02-01-cache"].fields
    assert (todo["description"], todo["files"], todo["priority"]) == ("Slow.", ["shop.py"], "1")
    assert (len(project.documents), project.milestones, objections(project)) == (len(PLANNING), {}, [])


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"Status": "pending"}, "parked"),
        ({"Status": "resolved", "Classification": "quick-task"}, "parked"),
        ({"Status": "resolved", "Classification": "defer", "Executed": "2026-05-03"}, "parked"),
        ({"Status": "resolved", "Classification": "quick-task", "Executed": "2026-05-03"}, "complete"),
        ({"Status": "resolved", "Classification": "note"}, "skipped"),
    ],
)
def test_a_capture_is_in_the_inbox_until_it_has_been_carried_out(tmp_path, fields, status):
    text = (
        "# Captures\n\n### CAP-0a1b2c3d\n**Text:** Add retries\nto the mailer\n**Captured:** 2026-05-02T08:05:05.438Z\n"
    )
    text += "".join(f"**{name}:** {value}\n" for name, value in fields.items())
    [task] = found_in(tmp_path / ".gsd", as_windows_saves({"CAPTURES.md": text})).quick
    assert (task.source["id"], task.status, task.created) == ("CAP-0a1b2c3d", status, "2026-05-02T08:05:05.438Z")
    assert task.fields["description"] == "Add retries\nto the mailer"


def test_gsd_pis_quick_tasks_and_backlog_become_quick_tasks(tmp_path):
    files = {
        "quick/1-the-dialog/1-SUMMARY.md": "# Quick Task: Calm the dialog\n\n**Date:** 2026-04-16\n",
        "BACKLOG.md": "# Backlog\n\n- [ ] 999.1 — Hats (added 2026-04-01)\n- [x] 999.2 — Tax (promoted 2026-04-02)\n",
    }
    tasks = by_id(found_in(tmp_path / ".gsd", files))
    assert {name: (task.status, task.title) for name, task in tasks.items()} == {
        "quick-1": ("complete", "Calm the dialog"),
        "backlog-999.1": ("parked", "Hats"),
        "backlog-999.2": ("skipped", "Tax"),
    }
    assert (tasks["quick-1"].report["at"][:10], tasks["backlog-999.1"].created[:10]) == ("2026-04-16", "2026-04-01")
