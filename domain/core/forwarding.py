"""What a unit leaves behind when it moves: at each of its former places, an item that is gone and points to it.

Like any item that is gone, that keeps the label taken, has its share when two clones contest the label, and turns the
documents there into stubs. It has no events, since it follows from the unit.
"""

from gsd_journal.domain.core.items import Item


def place_of(parent: str, label: str) -> str:
    """A key of `Item.places`."""
    return f"{parent}/{label}"


def left_behind(item: Item) -> list[Item]:
    here = place_of(item.parent, item.requested_label)
    return [
        type(item)(
            uid=f"{item.uid}@{place}",
            parent=place.partition("/")[0],
            label=(label := place.partition("/")[2]),
            requested_label=label,
            gone=True,
            moved_to=item.uid,
            first_order=f"{item.first_order}+{number}",
            verbs_seen=verbs,
        )
        for number, (place, verbs) in enumerate(item.places.items())
        if place != here
    ]


def mover(uid: str) -> str:
    """The uid of the unit that left this item behind. Of any other item, its own."""
    return uid.partition("@")[0]
