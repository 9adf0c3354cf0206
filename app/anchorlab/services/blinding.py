"""Which patients' scores a user must not be shown, because they may yet have to read those patients blind."""

from anchorlab.services.sample_reviews import read_review
from anchorlab.services.workspace import Workspace
from anchorlab.store.labels import Ids
from anchorlab.store.phenotypes import list_phenotypes
from anchorlab.store.samples import list_samples


def kept_blind(workspace: Workspace, cohort_id: int, user: str, edits: bool) -> set[Ids]:
    """Of every phenotype's samples, since a copy of a phenotype gives the same scores.

    One who `edits` can open any patient anyway, and counts as a sample's reader only from their first verdict in it.
    """
    with workspace.read() as db:
        samples = [sample for own in list_phenotypes(db, cohort_id) for sample in list_samples(db, own.id)]
        reviews = [read_review(db, sample) for sample in samples]
    return {
        patient.ids
        for review in reviews
        if not edits or any(answer.author == user for answer in review.answers.values())
        if review.waiting("first", user) or review.waiting("second", user)
        for patient in review.patients  # not only the unread: a second review may yet be asked for
        if not review.round_of(patient, user)
    }
