"""The feature dictionary of a cohort, built once per import."""

from dataclasses import dataclass

import numpy as np

from anchorlab.core.arrays import Ints
from anchorlab.core.index import Index, Progress, no_progress
from anchorlab.core.learning.mentions import PAD
from anchorlab.core.learning.presence import FeatureScope, find_presence
from anchorlab.core.learning.structured import structured_pattern, structured_terms
from anchorlab.core.learning.wording import MIN_PATIENTS, choose_wording
from anchorlab.core.patterns import write_words


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Words come first, then phrases, then codes and attributes."""

    names: list[str]  # [term] as an anchor
    kinds: list[str]  # [term] "word", "phrase", "code" or "attribute"
    descriptions: list[str]  # [term]
    patients: Ints  # [term] rows that hold it, in any context
    wording: Ints  # [word or phrase, LONGEST_PHRASE] token ids


def build_lexicon(index: Index, progress: Progress = no_progress) -> Lexicon:
    progress("Finding words and phrases", 0)
    wording, structured = choose_wording(index), structured_terms(index.facts)
    presence = find_presence(index, wording, [structured_pattern(term.name) for term in structured], FeatureScope())
    patients = np.bincount(presence.indices, minlength=presence.shape[1])
    common = patients >= MIN_PATIENTS
    structured = [term for term, kept in zip(structured, common[len(wording) :], strict=True) if kept]
    wording = wording[common[: len(wording)]]
    written = [[index.stream.vocabulary[token] for token in term if token != PAD] for term in wording.tolist()]
    return Lexicon(
        names=[*map(write_words, written), *(term.name for term in structured)],
        kinds=[*("word" if len(term) == 1 else "phrase" for term in written), *(term.kind for term in structured)],
        descriptions=[""] * len(written) + [term.description for term in structured],
        patients=patients[common].astype(np.int32),
        wording=wording,
    )
