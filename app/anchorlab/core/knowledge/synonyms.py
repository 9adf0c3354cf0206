"""The other names that the ontology has for a finding."""

import numpy as np

from anchorlab.core.knowledge.meanings import Knowledge

_SAME_TEXT = 0.97  # the encoder is quantised, so one text's vector differs a little from batch to batch
_LONGEST_ABBREVIATION = 5  # letters
_MOST_WORDS = 5  # of a name; a description also holds a definition


def exact_synonyms(knowledge: Knowledge, name: str) -> list[str]:
    """The exact synonyms of the finding that has just this lower-case name; none if no finding has it."""
    ontology = knowledge.ontology
    cosines = ontology.vectors @ knowledge.encoder.encode([name])[0]
    for concept in np.unique(ontology.concept[cosines > _SAME_TEXT]).tolist():
        # A description also holds broader and related names. Only the exact ones have a vector.
        texts = ontology.descriptions[concept].split("; ")
        is_exact = (knowledge.encoder.encode(texts) @ ontology.vectors[ontology.concept == concept].T) > _SAME_TEXT
        exact = [text for text, matches in zip(texts, is_exact, strict=True) if matches.any()]
        if name in exact:
            return [text for text in exact if text != name]
    return []


def findings_also_called(knowledge: Knowledge, name: str) -> list[str]:
    """The full names of the findings that have this lower-case name as a synonym of any kind, or an abbreviation."""
    described = (text.split("; ") for text in knowledge.ontology.descriptions if name in text)
    others = (text for texts in described if name in texts[1:] for text in texts if text != name)
    return [text for text in others if len(text) > _LONGEST_ABBREVIATION and len(text.split()) <= _MOST_WORDS]
