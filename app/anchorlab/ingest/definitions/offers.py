"""What every format of definition is read into."""

from dataclasses import dataclass
from datetime import date

from anchorlab.core.definition import Definition
from anchorlab.core.sharing.concepts import Concept
from anchorlab.core.validation.measures import Figures


@dataclass(frozen=True)
class Validation:
    """How the definition did in a blinded review at the site that exported it."""

    drawn_on: date
    figures: Figures
    anchors_alone: Figures
    reviewed: int | None = None  # None if that is too few to tell others
    synthetic: bool = False
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Offer:
    """A definition from elsewhere, as it stands before it is applied to a cohort."""

    name: str
    definition: Definition
    description: str = ""
    authors: tuple[str, ...] = ()
    validation: Validation | None = None
    concepts: tuple[Concept, ...] = ()  # if it is a concept set, what its anchors were made from
    notices: tuple[str, ...] = ()
    numbers_apart: bool = False  # it was written for notes in which "CD4" is the two words "cd" and "4"
