"""Say why an anchor is of no use in a cohort, and what to try instead."""

from dataclasses import dataclass, replace

from anchorlab.core.anchoring import count_observations
from anchorlab.core.codes import unknown_source
from anchorlab.core.definition import Anchor, Definition
from anchorlab.core.index import Index
from anchorlab.core.learning.spelling import spelling_neighbours
from anchorlab.core.matching import find, rarest_token
from anchorlab.core.patterns import Words, write_words

_ALTERNATIVES = 5


@dataclass(frozen=True)
class Advice:
    message: str
    alternatives: tuple[str, ...] = ()  # anchors that do match someone

    def __str__(self) -> str:
        return self.message + (f" Close spellings: {', '.join(self.alternatives)}." if self.alternatives else "")


def advise(index: Index, definition: Definition, anchor: Anchor) -> Advice | None:
    """None unless the anchor matches nobody or everybody."""
    counts = count_observations(index, definition, anchor)
    if (counts >= anchor.certainty.threshold).all():
        return Advice(f"“{anchor.text}” matches every {index.unit}, so it tells none apart. Use something narrower.")
    if counts.any():
        return None
    nobody = f"“{anchor.text}” matches no {index.unit}."
    for pattern in anchor.patterns:
        if not isinstance(pattern, Words) and (unknown := unknown_source(index.facts, pattern.source)):
            return Advice(f"{nobody} {unknown}")
    if all(len(find(index, pattern)) for pattern in anchor.patterns):
        together = "its parts never occur together, or only" if len(anchor.patterns) > 1 else "it occurs only"
        return Advice(
            f"{nobody} In this cohort {together} where it does not count: negated, hypothetical, about someone else, "
            "or outside the scope. Try another anchor, or change its settings."
        )
    return Advice(
        f"{nobody} Try another wording, or the start of one followed by *.", _respelled(index, definition, anchor)
    )


def _respelled(index: Index, definition: Definition, anchor: Anchor) -> tuple[str, ...]:
    """The anchor with its rarest word spelled in ways that the cohort has."""
    words = anchor.patterns[0]
    if len(anchor.patterns) > 1 or not isinstance(words, Words):
        return ()
    place = rarest_token(index, words)
    tried = (
        replace(anchor, text=write_words([*words.tokens[:place], word, *words.tokens[place + 1 :]]))
        for word in spelling_neighbours(index, words.tokens[place].rstrip("*"), 2 * _ALTERNATIVES)
    )
    return tuple(str(other) for other in tried if count_observations(index, definition, other).any())[:_ALTERNATIVES]
