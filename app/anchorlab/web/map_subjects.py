"""The map or clustering that a route of the Explore page is about."""

from typing import Annotated

from fastapi import Depends

from anchorlab.services.clusterings import Clustering, open_clustering
from anchorlab.services.maps import get_map
from anchorlab.store.maps import Map
from anchorlab.web.subjects import Id, ItsCohort, TheWorkspace

EXPLORE = "/phenotypes/{phenotype_id}/explore"
CUT = EXPLORE + "/maps/{map_id}/cuts/{clusters}"


def _map(workspace: TheWorkspace, cohort: ItsCohort, map_id: Id) -> Map:
    return get_map(workspace, cohort, map_id)


TheMap = Annotated[Map, Depends(_map)]


def _clustering(workspace: TheWorkspace, cohort: ItsCohort, map: TheMap, clusters: Id) -> Clustering:
    return open_clustering(workspace, cohort, map, clusters)


TheClustering = Annotated[Clustering, Depends(_clustering)]
