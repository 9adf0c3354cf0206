"""What the medical knowledge makes of a cohort's terms. It depends on nothing but their texts."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.index import Progress, no_progress
from anchorlab.core.knowledge.drugs import DrugNames
from anchorlab.core.knowledge.encoder import DIMENSIONS, Encoder
from anchorlab.core.knowledge.ontology import NEAREST, Ontology


@dataclass(frozen=True, eq=False)
class Knowledge:
    """All that is known from outside any cohort."""

    name: str  # its parts and their versions, as a fit or a report records them
    encoder: Encoder
    ontology: Ontology
    drugs: DrugNames


@dataclass(frozen=True, eq=False)
class Meanings:
    """Where some texts lie among other words, and among the ontology's concepts."""

    vectors: Floats  # [text, dimension]
    concepts: Ints  # [text, NEAREST] nearest first
    cosines: Floats  # [text, NEAREST]

    def take(self, positions: Ints) -> "Meanings":
        """Those of some of the texts."""
        return Meanings(self.vectors[positions], self.concepts[positions], self.cosines[positions])

    def followed_by(self, other: "Meanings") -> "Meanings":
        """These, and then the other's."""
        return Meanings(*(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True, eq=False)
class KnownTexts:
    """Texts, each once, with their meanings. The first is blank, and close to nothing."""

    texts: list[str]
    meanings: Meanings

    def only(self, wanted: Container[str]) -> "KnownTexts":
        """The blank one, and those that are wanted."""
        kept = [position for position, text in enumerate(self.texts) if not text or text in wanted]
        return KnownTexts([self.texts[position] for position in kept], self.meanings.take(np.array(kept)))


_BLANK = KnownTexts(
    [""],
    Meanings(
        np.zeros((1, DIMENSIONS), np.float32), np.zeros((1, NEAREST), np.int32), np.zeros((1, NEAREST), np.float32)
    ),
)


@dataclass(frozen=True, eq=False)
class TermMeanings:
    """The meanings of a vocabulary's terms. A term that was not encoded has the blank text."""

    known: KnownTexts
    text: Ints  # [term] its position among those
    drug: Ints  # [term] the drug that it names, or -1

    def of(self, terms: Ints) -> Meanings:
        """The meanings of some terms."""
        return self.known.meanings.take(self.text[terms])


@dataclass(frozen=True, eq=False)
class CohortKnowledge:
    """The knowledge, ready for use on one cohort."""

    knowledge: Knowledge
    terms: TermMeanings


def is_readable(text: str, languages: Sequence[str]) -> bool:
    """Whether the encoder can read a term. It knows only English, and finds all other words alike."""
    return list(languages) == ["en"] and text.isascii() and any(map(str.isalpha, text))


def meanings_of(
    knowledge: Knowledge, texts: Sequence[str], progress: Progress = no_progress, cores: int = 1
) -> Meanings:
    """Encode the texts, and look them up in the ontology."""
    vectors = knowledge.encoder.encode(texts, progress, cores)
    return Meanings(vectors, *knowledge.ontology.nearest(vectors))


def texts_to_encode(vocabulary: Vocabulary, languages: Sequence[str]) -> list[str]:
    """Each term's text, or a blank if it cannot be read or could not name a condition. Shape: [term]."""
    terms = zip(vocabulary.texts, vocabulary.whole.tolist(), strict=True)
    return [text if whole and is_readable(text, languages) else "" for text, whole in terms]


def encode_terms(
    knowledge: Knowledge,
    vocabulary: Vocabulary,
    languages: Sequence[str],
    earlier: KnownTexts | None = None,
    progress: Progress = no_progress,
    cores: int = 1,
) -> TermMeanings:
    """Work out the meanings of a vocabulary's terms, apart from those that are known from `earlier`."""
    wanted, earlier = texts_to_encode(vocabulary, languages), earlier or _BLANK
    new = sorted(set(wanted).difference(earlier.texts))
    known = KnownTexts(earlier.texts + new, earlier.meanings.followed_by(meanings_of(knowledge, new, progress, cores)))
    position = {text: number for number, text in enumerate(known.texts)}
    drugs = [
        knowledge.drugs.within(text) if kind == "code" else knowledge.drugs.named(text)
        for text, kind in zip(vocabulary.texts, vocabulary.kinds, strict=True)
    ]
    return TermMeanings(known, np.array([position[text] for text in wanted], np.int32), np.array(drugs, np.int32))
