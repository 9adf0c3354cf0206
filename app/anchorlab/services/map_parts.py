"""Sets of patients that pass between a map and the workbench."""

import numpy as np

from anchorlab.core.errors import UserError
from anchorlab.core.explore.placement import inside_outline
from anchorlab.services.clusterings import Clustering
from anchorlab.services.filters import Filters, filtered_rows
from anchorlab.services.selections import Selection
from anchorlab.services.workbench import Bench

MOST_CORNERS = 2_000
_TABS = {"unanchored": "not anchored", "anchored": "anchored"}
_SHOWS = {"new": "newly anchored", "almost": "almost anchored"} | {
    verdict: f"labelled {verdict}" for verdict in ("yes", "no", "unsure")
}


def listed_part(bench: Bench, filters: Filters) -> Selection:
    """Its title is kept with the map, so it leaves out the search, which can be a patient's id."""
    if bench.fit is None:
        raise UserError("The list is not ready yet. Try again in a moment.")
    rows = np.sort(filtered_rows(bench, bench.fit, filters)[filters.tab])
    said = [_TABS.get(filters.tab), _SHOWS.get(filters.show, filters.show), filters.attribute]
    said += ["a selection" * bool(filters.within), "a search" * bool(filters.search.strip())]
    return Selection(f"a list from “{bench.phenotype.name}” ({', '.join(filter(None, said)) or 'everyone'})", rows)


def outlined_part(clustering: Clustering, corners: list[tuple[float, float]]) -> Selection:
    """Drawn or not, so that the list is more than a sample."""
    if not 3 <= len(corners) <= MOST_CORNERS:
        raise UserError("This outline cannot be followed. Draw a simple loop around the dots.")
    placement = clustering.placement
    rows = np.flatnonzero(placement.members & inside_outline(placement.positions, np.array(corners)))
    return Selection(f"an outline on map {clustering.map.id}", rows)


def cluster_part(clustering: Clustering, number: int) -> Selection:
    rows = np.flatnonzero(clustering.placement.members & (clustering.clusters == number))
    return Selection(f"cluster {number} of {clustering.count} on map {clustering.map.id}", rows)
