"""`anchorlab map` on the labelled cohorts: how usable its clusters are, and what it costs."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

from anchorlab.core.anchors.definition import Scope
from anchorlab.core.explore.cohort_map import USUAL_COMPONENTS
from anchorlab.core.explore.counting import count_words
from anchorlab.core.explore.embedding import learn_projection, tf_ipf
from anchorlab.core.index.index import Index
from anchorlab.services.maps.maps import delete_map, list_maps
from benchmarks.support.cohorts import cohorts_with_notes
from benchmarks.support.imported import Labelled, labelled
from benchmarks.support.processes import Measured, measure
from benchmarks.support.tables import print_table

REFERENCE_PATIENTS = 10_000


def run(data_folder: Path | None) -> None:
    """Measure, and print the tables."""
    rows = []
    for source in reversed(cohorts_with_notes(data_folder)):  # the largest, which is last, is also timed
        name, data = source.name, labelled(data_folder, source.name)
        shares, measured = _map(data)
        clusters, largest = int((shares.index > 0).sum()), float(shares.max())
        rows.append((f"{name}: clusters", clusters, "4 to 30", 4 <= clusters <= 30))
        rows.append((f"{name}: share of patients in the largest", largest, "at most 0.6", largest <= 0.6))
    tsne_seconds, tsne_cpu = _tsne_alone(data.index)
    patients = min(REFERENCE_PATIENTS, data.index.size)
    for clock, ours, theirs in (("wall", measured.seconds, tsne_seconds), ("CPU", measured.cpu_seconds, tsne_cpu)):
        figure = f"{name}: {clock} time, {ours:.0f} s, over TSNE's on {patients:,} patients, {theirs:.0f} s"
        rows.append((figure, ours / theirs, "at most 1", ours <= theirs))
    rows.append((f"{name}: peak memory, GB", measured.peak_gb, "under 2", measured.peak_gb < 2))
    print_table("Maps", ("Figure", "Value", "Target", "Holds"), rows)


def _map(data: Labelled) -> tuple[pd.Series, Measured]:
    """Each cluster's share of the patients, and the run."""
    for kept in list_maps(data.workspace, data.cohort):  # the command would reuse it
        delete_map(data.workspace, data.cohort, kept)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "map.csv"
        command = ("-m", "anchorlab", "map", "--cohort", data.cohort.name, "--out", out)
        measured = measure(*command, home=data.workspace.home)
        return pd.read_csv(out, usecols=["cluster"]).cluster.value_counts(normalize=True), measured


def _tsne_alone(index: Index) -> tuple[float, float]:
    """The wall and CPU seconds that scikit-learn's defaults take, given the coordinates ready made."""
    vocabulary = index.stream.vocabulary
    counts = count_words(index, Scope())[np.random.default_rng(0).permutation(index.size)[:REFERENCE_PATIENTS]]
    learned = learn_projection(counts, vocabulary, USUAL_COMPONENTS["published"])
    assert learned
    projection = learned[0]
    coordinates = projection.coordinates(tf_ipf(counts, projection.columns_in(vocabulary), projection.ipf))
    began, began_cpu = time.perf_counter(), time.process_time()
    TSNE(random_state=0).fit_transform(coordinates)
    return time.perf_counter() - began, time.process_time() - began_cpu
