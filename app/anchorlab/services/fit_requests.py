"""Record that a phenotype needs a new fit."""

from sqlalchemy import Connection

from anchorlab.store.jobs import Queue, owe
from anchorlab.store.phenotypes import Phenotype, want_fit

FIT = "fit"


def request_fit(db: Connection, phenotype: Phenotype) -> None:
    """Call it in the transaction that changes the definition, the labels or the records."""
    want_fit(db, phenotype.id)
    # The published methods take seconds to minutes, and must not hold up everyone else's edits.
    queue: Queue = "fits" if phenotype.definition.method == "default" else "long"
    owe(db, FIT, phenotype.id, phenotype.cohort_id, queue)
