"""The sample that a route is about."""

from typing import Annotated

from fastapi import Depends

from anchorlab.services.samples import get_sample
from anchorlab.store.samples import Sample
from anchorlab.web.subjects import Id, ThePhenotype, TheWorkspace


def _sample(workspace: TheWorkspace, phenotype: ThePhenotype, sample_id: Id) -> Sample:
    """By id, since a discarded sample's number is used again, and an open page must not answer for its successor."""
    return get_sample(workspace, phenotype.id, sample_id)


TheSample = Annotated[Sample, Depends(_sample)]  # under /phenotypes/{phenotype_id}, with a {sample_id}
