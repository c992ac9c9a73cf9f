"""Documents that are prose from end to end, such as a milestone's context or the project's research."""

from hashlib import sha256
from typing import Any

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.event import Context, Deciding, Event, filled
from gsd_journal.domain.core.items import PROJECT_ROLES, UNIT_ROLES, Document, Unit
from gsd_journal.domain.core.state import document
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.domain.core.values import DocumentPath, Label, LongText, Uid


class DocumentSaved(Event):
    verb = "saved"
    kinds = ("document",)
    creates = True
    role: Label
    text: LongText
    parent: Uid = ""
    path: DocumentPath = ""
    basis: dict[str, Any] = {}
    replaces: str = ""
    """The digest of the text that the author saw, which shows a save made at the same time in another clone."""

    def evolve(self, item: Document, record: Envelope) -> None:
        seen = item.gone or item.text == self.text or derived_uid(item.text) == self.replaces
        seen = seen or MASK in item.text  # the digest may be of what the mask hides
        item.overwritten = {} if seen else {"text": item.text}
        item.label, item.parent, item.text, item.basis = self.role, self.parent, self.text, self.basis
        item.path = self.path or item.path


def derived_uid(*parts: str) -> str:
    """A uid that every clone arrives at by itself, so that what each records under it is one item."""
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def save(context: Context, role: str, owner: Unit | None, text: str, **extra: Any) -> Deciding[str]:
    """Save the document with this role, for a unit or the project, and give its uid. `extra` is `path` or `basis`."""
    role = role.strip().upper()
    _check_place(role, owner)
    if not text.strip():
        raise Invalid("The document is empty, so nothing was saved. Check the file that you gave.")
    parent = owner.uid if owner else ""
    existing = document(context.state, role, parent)
    uid = existing.uid if existing else derived_uid("document", role, parent)
    if existing:
        if existing.text == text and not extra and not existing.overwritten:
            return uid
        extra["replaces"] = derived_uid(existing.text)
    yield DocumentSaved(role=role, text=text, **filled({"parent": parent}), **extra).of(uid)
    return uid


def _check_place(role: str, owner: Unit | None) -> None:
    if role in (UNIT_ROLES if owner else PROJECT_ROLES):
        return
    if role in PROJECT_ROLES:
        raise Invalid(f"The {role.lower()} document belongs to the whole project. Leave the unit out.")
    if role in UNIT_ROLES:
        raise Invalid(f"A {role.lower()} document belongs to a unit. Name one, as in: gsd doc save {role.lower()} M001")
    kinds = ", ".join(dict.fromkeys(name.lower() for name in (*UNIT_ROLES, *PROJECT_ROLES)))
    raise Invalid(f"{role.lower()!r} is not a kind of document. Choose from: {kinds}.")
