"""The sample that a route is about."""

from typing import Annotated

from fastapi import Depends

from anchorlab.services.samples import sample_numbered
from anchorlab.store.samples import Sample
from anchorlab.web.subjects import Id, ThePhenotype, TheWorkspace


def _sample(workspace: TheWorkspace, phenotype: ThePhenotype, number: Id) -> Sample:
    return sample_numbered(workspace, phenotype.id, number)


TheSample = Annotated[Sample, Depends(_sample)]  # under /phenotypes/{phenotype_id}, with a {number}
