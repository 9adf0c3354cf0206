"""Choose the words and phrases that are terms."""

import numpy as np

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.index import Index
from anchorlab.core.learning.mentions import LONGEST_PHRASE, PAD
from anchorlab.core.text import tokenize

MIN_PATIENTS = 5
_LONGEST_WORD = 60  # characters; a phrase must fit in an anchor


def choose_wording(index: Index) -> Ints:
    """[term, LONGEST_PHRASE] token ids, words first."""
    words = np.flatnonzero(_usable_words(index))
    terms = np.full((len(words), LONGEST_PHRASE), PAD, np.int32)
    terms[:, 0] = words
    return terms


def _usable_words(index: Index) -> Bools:
    vocabulary = index.stream.vocabulary
    usable = index.stream.is_word & (np.diff(index.postings.start) >= MIN_PATIENTS)
    for token in np.flatnonzero(usable):  # folding can turn one character into several tokens, as with ½
        usable[token] = len(vocabulary[token]) <= _LONGEST_WORD and tokenize(vocabulary[token]) == [vocabulary[token]]
    return usable
