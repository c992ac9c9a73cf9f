"""What a masked event may have said, going by a text that may repeat it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise, product

from gsd_journal.domain.audit import masks
from gsd_journal.domain.audit.secret import LONGEST
from gsd_journal.domain.core.envelope import Envelope

_AROUND, _MOST = 20, 1000


def originals(record: Envelope, text: str) -> Iterator[Envelope]:
    """With each mask filled by what stands between the same words there. Masks of one length get the same."""
    fillings: dict[int, set[str]] = defaultdict(set)
    for pieces in masks.free_texts(record).values():
        for (offset, before), (end, after) in pairwise(pieces):
            if (length := end - offset - len(before)) > LONGEST:
                return
            lead, trail = before.rpartition("\n")[2][-_AROUND:], after.partition("\n")[0][:_AROUND]
            between = rf"(?ms){re.escape(lead) or '^'}(?=(.{{{length}}}){re.escape(trail) or '$'})"
            fillings[length].update(match[1] for match in islice(re.finditer(between, text), _MOST))
    for choice in islice(product(*fillings.values()), _MOST) if fillings else ():
        with suppress(masks.Misfit):  # two keys have become one
            yield record._replace(data=masks.filled_data(record, dict(zip(fillings, choice, strict=True))))
