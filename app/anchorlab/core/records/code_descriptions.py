"""Give codes the descriptions that a cohort's tables of `code, description` have, whichever import brought them."""

from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np

from anchorlab.core.records.columns import Columns, each_of, picked
from anchorlab.core.records.tables import UNKNOWN_SOURCE


def links_and_descriptions(
    hierarchy: Columns, used: Collection[tuple[str, str]]
) -> tuple[Columns, dict[tuple[str, str], str]]:
    """The hierarchy's real links, and its descriptions by source and code. `used` are the events' sources and codes.

    A table that names no source describes the source that uses most of its codes.
    """
    is_link = np.fromiter(map(bool, each_of(hierarchy["parent"])), bool)
    if is_link.all():
        return hierarchy, {}
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    columns = (each_of(picked(hierarchy[name], np.flatnonzero(~is_link))) for name in ("source", "code", "description"))
    for source, code, description in zip(*columns, strict=True):
        tables[source][code] = description
    described: dict[tuple[str, str], str] = {}
    for source, codes in sorted(tables.items(), key=lambda table: (not table[0].startswith(UNKNOWN_SOURCE), table[0])):
        meant = source
        if source.startswith(UNKNOWN_SOURCE):
            users = Counter(user for user, code in used if code in codes)
            meant = max(sorted(users), key=users.__getitem__, default=source)
        described |= {(meant, code): description for code, description in codes.items()}
    return {name: picked(column, np.flatnonzero(is_link)) for name, column in hierarchy.items()}, described
