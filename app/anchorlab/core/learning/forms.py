"""Other forms of a word: "convulsing" is not written where "seizure" is, but it is spelled like "convulsion"."""

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.learning.lesson import Lesson
from anchorlab.core.learning.mentions import PAD

# docs/method.md says how these were chosen.
_COSINES = (0.4, 0.7)  # of spellings; from the first to the second, a word earns from nothing to the whole share
_SHARE = 0.9


def find_forms(lesson: Lesson, terms: Ints) -> sp.coo_array:
    """[written, one of the terms] the share of a word's strength that its spelling earns another word."""
    lexicon = lesson.lexicon
    words = (lexicon.wording[:, 1] == PAD) & lexicon.meaningful & ~lesson.hidden[: lexicon.written]
    # A word that too few have within the scope must not enter the model, which leaves the site.
    words &= np.diff(lesson.features.by_term.indptr[: lexicon.written + 1]) > 0
    places = np.flatnonzero(words[terms])
    cosines = (lexicon.spellings @ lexicon.spellings[terms[places]].T).tocoo()
    kept = (cosines.data > _COSINES[0]) & words[cosines.row]
    shares = np.interp(cosines.data[kept], _COSINES, (0, _SHARE))
    return sp.coo_array((shares, (cosines.row[kept], places[cosines.col[kept]])), shape=(lexicon.written, len(terms)))


def lend_strength(forms: sp.coo_array, strengths: Floats, company: Floats) -> Floats:
    """[candidate] its own strength or, if more, what another form lends it. Worse company than the lender's costs."""
    kept = np.minimum(company[forms.row] / np.maximum(company[forms.col], 1e-9), 1)
    lent = strengths.copy()
    np.maximum.at(lent, forms.row, forms.data * kept * strengths[forms.col])
    return lent
