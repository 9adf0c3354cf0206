"""Follow a note that replaces another which it names by an identifier, and not by its id.

The two can come in different imports, and in either order. So the identifiers that notes have, and those that they
replace, are kept among the retractions. Such a *claim* has no `note_id`, and so withdraws nothing by itself.
"""

from typing import Literal, TypeAlias

import pandas as pd

from anchorlab.core.records.merge import among, digest
from anchorlab.core.records.tables import REPLACED_FOR_GOOD, RETRACTION_COLUMNS

Relation: TypeAlias = Literal["(has)", "(replaces)"]

_NAMED = ["patient_id", "identifier"]


def claim(patient_id: str, note_id: str, relation: Relation, identifier: str) -> tuple[str, str, str]:
    """The row of retractions which says that a note has an identifier, or replaces the note that has it."""
    return patient_id, "", f"{relation} {digest(identifier)} {note_id}"


def replaced_by_identifier(retractions: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """The retractions that the claims among these amount to, and how many identifiers fit several notes.

    A note's versions can share an identifier, so one that replaces an identifier is never the note that is meant.
    """
    replacing = _claims(retractions, "(replaces)")
    holders = _claims(retractions[retractions["patient_id"].isin(replacing["patient_id"])], "(has)")
    meant = holders[among(holders[_NAMED], replacing) & ~among(holders, replacing)]
    is_shared = meant.duplicated(_NAMED, keep=False)
    replaced = meant[~is_shared].assign(event_id=REPLACED_FOR_GOOD)[list(RETRACTION_COLUMNS)]
    return replaced, len(meant[is_shared].drop_duplicates(_NAMED))


def _claims(retractions: pd.DataFrame, relation: Relation) -> pd.DataFrame:
    rows = retractions[retractions["event_id"].str.startswith(f"{relation} ")]
    claims = {(row[0], *row[1].split(" ", 2)[1:]) for row in zip(rows["patient_id"], rows["event_id"], strict=True)}
    return pd.DataFrame(sorted(claims), columns=[*_NAMED, "note_id"], dtype="str")
