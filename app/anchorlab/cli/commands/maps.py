"""The command `map`, which clusters a cohort's patients and writes their places on a map."""

from typing import Annotated

import typer

from anchorlab.cli.options import CohortName, Out, audit, author, showing_progress, tell, write_table
from anchorlab.core.explore.clustering import NO_CLUSTER
from anchorlab.core.explore.cohort_map import MapSettings
from anchorlab.core.explore.embedding import named_scope
from anchorlab.core.explore.map_terms import Basis, usual_basis
from anchorlab.services.base.workspace import open_workspace
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.maps.clusters import clusters_table, list_clusters, open_clustering
from anchorlab.services.maps.maps import map_now

app = typer.Typer()

NoteTypes = Annotated[list[str] | None, typer.Option("--note-type", help="Use only these notes. Repeat it for more.")]
Sections = Annotated[list[str] | None, typer.Option("--section", help="Use only this section. Repeat it for more.")]
Components = Annotated[int | None, typer.Option("--components", help="How many principal components to keep.")]
By = Annotated[
    Basis | None,
    typer.Option("--by", help="Compare by the notes, by codes, or by every word as published. Without notes: codes."),
]
Clusters = Annotated[int | None, typer.Option("--clusters", help="Cut here, and not at the longest-lived cut.")]


@app.command("map")
def map_cohort(
    cohort: CohortName,
    out: Out,
    note_types: NoteTypes = None,
    sections: Sections = None,
    components: Components = None,
    clusters: Clusters = None,
    by: By = None,
) -> None:
    """Write each patient's cluster and place on a map. The map is kept for the Explore page."""
    workspace = open_workspace()
    its_cohort = cohort_named(workspace, cohort)
    index = open_index(workspace, its_cohort).index
    settings = MapSettings.chosen(
        named_scope(index, note_types or [], sections or []), by or usual_basis(index), components
    )
    with showing_progress() as progress:
        made = map_now(workspace, its_cohort, settings, author(), progress)
        progress(f"Placing every {its_cohort.unit}", 0.9)
        clustering = open_clustering(workspace, its_cohort, made, clusters)
    table = clusters_table(index, clustering)
    audit(workspace, "exported a map", its_cohort)
    write_table(out, "Map", table)
    for cluster in list_clusters(workspace, clustering):
        tell(f"{cluster.number:3} {cluster.patients:9,}  {cluster.name}")
    if unmapped := int((table.cluster == NO_CLUSTER).sum()):
        tell(f"{NO_CLUSTER:3} {unmapped:9,}  (nothing to compare)")
    rows = "synthetic rows" if its_cohort.synthetic else "rows"
    tell(f"Wrote {len(table):,} {rows} to {out}; {table.x.count():,} are drawn.")
