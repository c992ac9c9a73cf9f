"""On a branch with a redaction that does not bind yet, the checkout has masks that the journal does not."""

from collections.abc import Iterable

from gsd_journal.domain.audit.redaction import Redactions
from gsd_journal.domain.audit.secret import Secret
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.erasures import named
from gsd_journal.journal.store.event_log import Log


def secret_of(log: Log, records: Iterable[Envelope]) -> Secret:
    """What the redactions among these events hide, as far as this clone still has it."""
    redactions = Redactions(records)
    return Secret.named_by(redactions, [record for _, record in named(log, redactions)])
