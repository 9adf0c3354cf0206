"""What restates an anchor, a veto or a hidden companion, and so must not be seen by a model."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from anchorlab.core.anchors.definition import Definition
from anchorlab.core.anchors.scope import positions_in_scope
from anchorlab.core.arrays import Bools, Floats, run_of
from anchorlab.core.features.matrix import Features, feature_scope
from anchorlab.core.features.ngrams import LONGEST_PHRASE, PAD, holds_any
from anchorlab.core.features.presence import events_per_row, kept_events
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.codes import related_codes
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import ANY_NUMBER, Code, Pattern, Words, parse
from anchorlab.core.index.search import respelling_ids, spelling_ids


@dataclass(frozen=True, eq=False)
class Hidden:
    """The tokens and codes that give some patterns away."""

    tokens: Bools  # [token]
    alone: Bools  # [token] is a whole pattern, not just one word of a phrase
    codes: Bools  # [code]


def find_hidden(index: Index, definition: Definition) -> Hidden:
    """What restates any of a definition's anchors, vetoes and hidden companions."""
    patterns = (*(anchor.patterns for anchor in definition.anchors), *map(parse, definition.hidden))
    return restating(index, (pattern for parts in patterns for pattern in parts))


def restating(index: Index, patterns: Iterable[Pattern]) -> Hidden:
    """The words of these patterns, and their codes with those above and below them."""
    events = index.events
    (tokens, alone), codes = np.zeros((2, len(index.stream.vocabulary)), bool), np.zeros(len(events.keys), bool)
    for pattern in patterns:
        if isinstance(pattern, Words):
            tokens[respelling_ids(index, pattern)] = True
            words = pattern.tokens + (pattern.near.tokens if pattern.near else ())
            for token in set(words) - {ANY_NUMBER}:
                ids = spelling_ids(index, token)
                tokens[ids] = True
                alone[ids] |= len(words) == 1
        elif pattern.source in events.attributes or pattern.code is None:  # sex:M gives sex:F away
            codes[events.codes_of(pattern.source)] = True
        else:
            codes |= related_codes(events, pattern if isinstance(pattern, Code) else pattern.code)
    return Hidden(tokens & index.stream.is_word, alone, codes)


def hidden_terms(vocabulary: Vocabulary, features: Features, hidden: Hidden) -> Bools:
    """Whether each term has a hidden word or covers a hidden code. Shape: [term].

    The "of" in an anchor hides no other phrase with "of".
    """
    text_terms = holds_any(vocabulary.ngrams, hidden.tokens & (hidden.alone | ~vocabulary.stop_words))
    text_terms |= holds_any(vocabulary.ngrams, hidden.tokens) & (
        (vocabulary.ngrams[:, 1] == PAD) | ~vocabulary.meaningful
    )
    return np.concatenate([text_terms, features.codes @ hidden.codes])


def containing(index: Index, vocabulary: Vocabulary, phrases: Iterable[Words]) -> Bools:
    """Whether each text term has the whole of one of these phrases in it. Shape: [text term]."""
    single, contains = np.zeros(len(index.stream.vocabulary), bool), np.zeros(vocabulary.n_text_terms, bool)
    for phrase in phrases:
        ids = [spelling_ids(index, token) for token in phrase.tokens]
        if phrase.near or not all(map(len, ids)):
            continue
        if len(ids) == 1:
            single[ids[0]] = True
            continue
        for offset in range(LONGEST_PHRASE - len(ids) + 1):
            terms = np.flatnonzero(np.isin(vocabulary.ngrams[:, offset], ids[0]))
            for column, wanted in enumerate(ids[1:], offset + 1):
                terms = terms[np.isin(vocabulary.ngrams[terms, column], wanted)]
            contains[terms] = True
    return contains | holds_any(vocabulary.ngrams, single)


def hidden_lengths(index: Index, definition: Definition, hidden: Hidden) -> Floats:
    """How much of each record's length is hidden. Shape: [row]."""
    positions = index.positions_of(np.flatnonzero(hidden.tokens))
    positions = positions[positions_in_scope(index, positions, definition.learn_from.scope, definition.window)]
    lengths = np.bincount(run_of(index.row_start, positions), minlength=index.size).astype(float)
    if hidden.codes.any():
        kept = hidden.codes[index.events.code] & kept_events(index, feature_scope(definition))
        lengths += events_per_row(index, kept)
    return lengths
