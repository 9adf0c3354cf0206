"""What the text alone says about whether a term is another name for an anchor."""

from dataclasses import dataclass

import numpy as np

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.definition import Definition
from anchorlab.core.index import Index
from anchorlab.core.learning.contexts import MOST_MENTIONS, context_similarity
from anchorlab.core.learning.lexicon import Lexicon
from anchorlab.core.learning.mentions import Finder
from anchorlab.core.learning.spelling import spelling_similarity
from anchorlab.core.matching import find_words
from anchorlab.core.patterns import Words
from anchorlab.core.steps import spread

# docs/method.md says how these were chosen.
_CONTEXT_POWER = 4 / 3
_CONTEXT_FLOOR = 0.02  # lets spelling alone carry a term
_SPELLING = 2.5  # in log merit, for the same spelling
_LISTING = 2.5  # in log merit, against a term that is always listed with the anchor
_LIST_GAPS = (2, 8)  # tokens between; nearer terms also modify or gloss the anchor, as in "hives (urticaria)"
_LIST_PRIOR = (1, 3)  # notes that list a term, and notes that have it, before any is read
_MOST_READ = 400_000  # tokens of the anchors' notes


@dataclass(frozen=True, eq=False)
class Mentions:
    """Where one word or phrase is written, in any context."""

    words: Words
    at: Ints


def anchor_wordings(definition: Definition) -> list[Words]:
    """The words and phrases that anchor patients, in an order that does not depend on the anchors'."""
    patterns = {pattern for anchor in definition.anchors if anchor.teaches for pattern in anchor.patterns}
    return sorted((pattern for pattern in patterns if isinstance(pattern, Words)), key=lambda words: words.tokens)


def find_mentions(index: Index, wordings: list[Words]) -> list[Mentions]:
    return [Mentions(words, find_words(index, words)) for words in wordings]


def resemblance(index: Index, lexicon: Lexicon, mentions: list[Mentions]) -> Floats:
    """[written] how like an anchor it is in context and spelling."""
    samples = [(each.at[:: 1 + len(each.at) // MOST_MENTIONS], len(each.words.tokens)) for each in mentions]
    context = context_similarity(index, lexicon.contexts, samples)
    texts = [" ".join(each.words.tokens).replace("*", "") for each in mentions]
    spelling = spelling_similarity(lexicon.spellings, texts)
    merits = (context + _CONTEXT_FLOOR) ** _CONTEXT_POWER * np.exp(_SPELLING * spelling)
    return np.asarray(merits * (lexicon.meaningful & (context + spelling > 0)))


def unlisted(index: Index, mentions: list[Mentions], wording: Ints) -> Floats:
    """[term] a factor against terms that, when they share a note with an anchor, stand a few words from it.

    That is how a list names two different things. Another name for the same thing tends to come in another sentence.
    """
    none, stream = np.zeros(0, np.int64), index.stream
    starts = np.sort(np.concatenate([none, *(each.at for each in mentions)]))
    ends = np.sort(np.concatenate([none, *(each.at + len(each.words.tokens) for each in mentions)]))
    notes = np.unique(index.note_of(starts[index.context.marks[starts] == 0]))
    notes = notes[:: 1 + int((stream.note_start[notes + 1] - stream.note_start[notes]).sum()) // _MOST_READ]
    positions, note = spread(stream.note_start[notes], stream.note_start[notes + 1])
    at, length, term = Finder(wording, len(stream.vocabulary)).find(stream.tokens[positions])
    note, first, last = note[at], positions[at], positions[at] + length

    near, far = _LIST_GAPS
    before = np.searchsorted(starts, last + near) < np.searchsorted(starts, last + far, side="right")
    after = np.searchsorted(ends, first - far) < np.searchsorted(ends, first - near, side="right")
    pairs = term.astype(np.int64) * len(notes) + note
    listed, together = (
        np.bincount(np.unique(some) // max(len(notes), 1), minlength=len(wording)) + prior
        for some, prior in zip((pairs[before | after], pairs), _LIST_PRIOR, strict=True)
    )
    return np.asarray(np.exp(-_LISTING * listed / together))
