import pytest

from found_projects import found_in, objections, units

M001 = "milestones/M001"
TABLE = "| ID | Slice | Risk | Done |\n|-|-|-|-|\n"


@pytest.mark.parametrize(
    "listed",
    [
        "- [x] **M001/S01: Invoices**\n- [ ] **M001/S02: Refunds**\n",
        "- [x] **M001-S01:** Invoices\n- [ ] M001-S02 — Refunds\n",
        "- [x] **Slice S01: Invoices**\n- [ ] **m001/s02: Refunds**\n",
        "### M001/S01: Invoices ✅\n### M001-S02: Refunds\n",
        f"{TABLE}| M001/S01 | Invoices | low | ✅ |\n| `M001-S02` | Refunds | low | ⬜ |\n",
        "| Slice | Done |\n|-|-|\n| M001/S01: Invoices | ✅ |\n| M001/S02: Refunds | ⬜ |\n",
    ],
)
@pytest.mark.parametrize("stem", ["M001-S02", "S02/S02", "slices/M001-S02/M001-S02"])
def test_units_that_are_named_by_their_addresses_are_read_with_their_files(tmp_path, listed, stem):
    files = {
        f"{M001}/M001-ROADMAP.md": f"# M001: Billing\n\n## Phases\n\n{listed}",
        f"{M001}/{stem}-PLAN.md": "# M001/S02: Refunds\n\n- [ ] **M001/S02/T01: Ask**\n- [ ] **S02-T02: Pay**\n",
        f"{M001}/{stem}-T01-SUMMARY.md": "Done.\n",
    }
    project = found_in(tmp_path / ".gsd", files)
    assert units(project) == {
        "M001": ("pending", "Billing"),
        "M001/S01": ("complete", "Invoices"),
        "M001/S02": ("pending", "Refunds"),
        "M001/S02/T01": ("complete", "Ask"),
        "M001/S02/T02": ("pending", "Pay"),
    }
    assert objections(project) == []


def test_a_row_with_another_milestones_address_is_not_a_slice_of_this_one(tmp_path):
    files = {
        f"{M001}/M001-ROADMAP.md": "- [ ] **S01: Invoices**\n",
        "milestones/M002/M002-ROADMAP.md": "- [x] **M001/S01: Needed first**\n- [ ] **M002/S01: Tax**\n",
    }
    project = found_in(tmp_path / ".gsd", files)
    assert (units(project)["M002/S01"], objections(project)) == (("pending", "Tax"), [])


def test_a_milestones_only_document_is_its_roadmap_if_it_lists_slices(tmp_path):
    text = "# M007 - Audit\n\n| Slice | Status | Name |\n|-|-|-|\n| S01 | Done | Log |\n| S02 | Planned | Export |\n"
    assert units(found_in(tmp_path / ".gsd", {"milestones/M007-AUDIT.md": text})) == {
        "M007": ("pending", "Audit"),
        "M007/S01": ("complete", "Log"),
        "M007/S02": ("pending", "Export"),
    }


def test_a_deferred_milestone_is_parked(tmp_path):
    files = {
        "ROADMAP.md": "- ⬜ **M001: Deferred loading**\n- ⬜ **M002: Themes** (deferred)\n- ⏸️ **M003: Fax**\n",
        "milestones/M004/M004-ROADMAP.md": "# M004: Telex\n\n**Status:** On hold\n",
    }
    statuses = [status for status, _ in units(found_in(tmp_path / ".gsd", files)).values()]
    assert statuses == ["pending", "parked", "parked", "parked"]
