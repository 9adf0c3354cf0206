"""Where a cohort would let live scores see more than a definition's author can have meant, though it lacks no name."""

import numpy as np

from anchorlab.core.codes import is_icd
from anchorlab.core.definition import Sources
from anchorlab.core.facts import key_of
from anchorlab.core.index import Index
from anchorlab.core.windows import time_zero


def exposures(index: Index, sources: Sources) -> list[str]:
    """Sentences. The as-of moment's time zero must be one that the cohort has."""
    notices, withheld = [], set(map(key_of, sources.training_only))
    billing = set(filter(is_icd, index.facts.sources))
    if billing & withheld:
        notices += [
            f"Live scores see “{each}”, though other ICD codes are for training only."
            for each in sorted(billing - withheld)
        ]
    if (as_of := sources.as_of) and (lacking := int(np.isnat(time_zero(index, as_of.zero)).sum())):
        seen = "the whole stay" if as_of.keep_without_zero else "nothing"
        notices.append(
            f"The as-of moment's time zero is missing for {lacking:,} of {index.size:,} {index.unit}s. "
            f"Their scores see {seen}."
        )
    return notices
