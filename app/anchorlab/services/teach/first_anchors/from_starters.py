"""Find the library's starter for a condition, and offer its anchors."""

from collections.abc import Iterator

from anchorlab.core.anchors.definition import Certainty
from anchorlab.core.features.word_forms import abbreviation_fit
from anchorlab.core.ranking.condition_names import (
    holds_name,
    is_same_name,
    words_of,
)
from anchorlab.ingest.exchange.definition_file import ImportedDefinition
from anchorlab.services.sharing.adapt import Choices, adapt
from anchorlab.services.sharing.library import list_entries
from anchorlab.services.teach.first_anchors.shortlist import Candidate, kind_of
from anchorlab.services.workbench.state import WorkbenchState

_ABBREVIATES = 0.7  # see `abbreviation_fit`


def starter_for(state: WorkbenchState, names: list[str]) -> tuple[ImportedDefinition | None, bool]:
    """The starter for a condition, and whether it is for just that and not for something broader or related."""
    starters = [
        entry.imported for entry in list_entries(state.workspace) if entry.shelf == "starters" and entry.imported
    ]
    related = []
    for starter in starters:
        as_anchor = [name for name in names for anchor in starter.definition.anchors if is_same_name(name, anchor.text)]
        short = " ".join(words_of(starter.name))
        if any(is_same_name(name, starter.name) for name in names) or any(
            len(short) < len(name) and " " in name and abbreviation_fit(short, name) >= _ABBREVIATES
            for name in as_anchor
        ):
            return starter, True
        if any(holds_name(name, starter.name) for name in names[:1]):
            related.append(starter)
    return next(iter(related), None), False


def leaves_out(starter: ImportedDefinition, text: str) -> bool:
    """Whether this is a starter's own name and yet no anchor of it, since it means other things too, as "fall" does."""
    anchors = starter.definition.anchors
    return is_same_name(text, starter.name) and not any(is_same_name(text, anchor.text) for anchor in anchors)


def from_starter(state: WorkbenchState, starter: ImportedDefinition, is_its_starter: bool) -> Iterator[Candidate]:
    """The starter's anchors, adapted to the cohort.

    Only the plain ones are ticked: a drug is only a treatment, and what needs a threshold or a second part is a sign.
    """
    for anchor in adapt(state.workspace, state.cohort, starter, Choices())[0].anchors:
        is_plain = anchor.certainty == Certainty() and len(anchor.patterns) == 1 and kind_of(anchor) != "drug"
        yield Candidate(
            anchor,
            "in the starter",
            is_its_starter and is_plain,
            is_guess=not is_its_starter,
            must_overlap=not is_its_starter,
        )
