"""Choose, for each note, which of a cohort's cue lists it is read with."""

import numpy as np

from anchorlab.core.arrays import Ints
from anchorlab.core.text.assertion.cues import Cues
from anchorlab.core.text.token_stream import TokenBatch, TokenStream, among

COMMON_WORD_WEIGHT = 3  # against 1 for a word of a cue, which decides a note that has no common word


def language_evidence(stream: TokenStream, cues: Cues) -> Ints:
    """How much each word speaks for each language. Shape: [language, vocabulary]."""
    evidence = np.zeros((len(cues.lists), len(stream.vocabulary)), np.int32)
    if len(evidence) == 1:  # there is nothing to decide
        return evidence
    for row, cue_list in zip(evidence, cues.lists, strict=True):
        row[among(stream, cue_list.cue_tokens.intersection(stream.vocabulary)) & stream.is_word] = 1
        row[among(stream, cue_list.common)] = COMMON_WORD_WEIGHT
    return evidence


def note_languages(batch: TokenBatch, evidence: Ints) -> Ints:
    """The index of each note's language among those chosen; the first wins a tie. Shape: [note]."""
    if len(evidence) == 1:
        return np.zeros(len(batch.note_start) - 1, np.intp)
    return np.asarray(np.argmax([batch.sums_by_note(row) for row in evidence], axis=0))


def by_language(table: Ints, batch: TokenBatch, languages: Ints) -> Ints:
    """Look each token up in the row of its note's language. Shapes: [language, vocabulary] gives [position]."""
    if len(table) == 1:
        return np.asarray(table[0][batch.tokens])
    return np.asarray(table[np.repeat(languages, np.diff(batch.note_start)), batch.tokens])
