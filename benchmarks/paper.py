"""Tables 2 and 4 of the delirium paper (Mikalsen and colleagues), on the synthetic ward.

Where the paper's clinicians read the word clouds, a rule stands in that sees no label: a cluster is trusted if
"confused" is among the ten largest words of its cloud. The anchors are the paper's own four words. Anchors need no
labels, so every figure is on all patients, where the paper's are on the 308 whose charts had been read.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold

from anchorlab.core.anchors.definition import Anchor, Certainty, Definition, Method, Scope, Sources
from anchorlab.core.arrays import Bools, Floats
from anchorlab.core.explore.cohort_map import MapSettings
from anchorlab.core.explore.counting import count_words
from anchorlab.core.explore.embedding import named_scope
from anchorlab.core.models.elastic_net import fit_published
from anchorlab.services.maps.clusters import open_clustering
from anchorlab.services.maps.maps import map_now
from anchorlab.services.phenotypes.fits import compute_fit
from benchmarks.support.cohorts import WARD
from benchmarks.support.imported import Labelled, labelled
from benchmarks.support.tables import print_table

SECTIONS = ("Communication/senses", "Knowledge/development/psychological")
NURSING = Scope(("nursing",))
LARGEST_WORDS = 10
# As in the paper: its bootstrap, the four fifths of 308 charts that its supervised folds learned from, its rarest word.
RESAMPLES, CHARTS_READ, FEWEST_PATIENTS = 100, 246, 5

PAPER_TABLE_2 = (0.507, 0.707, 0.503, 0.803)
PAPER_TABLE_4 = ((0.838, 0.692), (0.925, 0.815), (0.964, 0.910), (0.962, 0.915))


def run(data_folder: Path | None) -> None:
    """Measure, and print the tables."""
    ward = labelled(data_folder, WARD)
    cases, scope = ward.cases["delirium"], named_scope(ward.index, NURSING.note_types, SECTIONS)
    made = map_now(ward.workspace, ward.cohort, MapSettings.chosen(scope, "published"), "benchmark")
    clustering = open_clustering(ward.workspace, ward.cohort, made)
    numbers = range(1, clustering.count + 1)
    clouds = {number: clustering.cloud(number, "typical")[:LARGEST_WORDS] for number in numbers}
    trusted = [number for number, cloud in clouds.items() if any(term.anchor == "confused" for term in cloud)]
    certainty = Certainty(3, by_cluster=tuple((number, 2) for number in trusted))
    anchors = [Anchor("confused", scope=scope, certainty=certainty)]
    for word in ("disoriented", "unclear", "haloperidol"):
        anchors.append(Anchor(word, scope=scope, certainty=replace(certainty, lowered_to=2, when_others=2)))

    def ranked(chosen: list[Anchor], sources: Scope, *methods: Method) -> list[str]:
        """Who is anchored, then a figure for each method."""
        definition = Definition(tuple(chosen), learn_from=Sources(sources), clustering=clustering.key)
        fits = [compute_fit(ward.workspace, ward.cohort, replace(definition, method=each), {}) for each in methods]
        anchored = fits[0].anchoring.anchored
        figures = [_figure(-np.argsort(fit.ranking.order), cases) for fit in fits]
        return [f"{anchored.sum()} ({(anchored & cases).sum()})", *figures]

    about = f"on the synthetic ward ({len(cases):,} patients, {cases.sum()} cases): AUC-PR (95% interval)"
    baselines = {
        "confused (naive)": Anchor("confused"),
        "confused, three times": Anchor("confused", certainty=Certainty(3)),
        "confused, sections only": Anchor("confused", scope=scope),
        f"A1: sections; twice in {len(trusted)} of {clustering.count} clusters, else three times": anchors[0],
    }
    print_table(
        f"The paper's Table 2 {about}, learning from all notes",
        ("Anchor", "Anchored (cases)", "Elastic net", "Our default", "The paper's elastic net"),
        [
            (name, *ranked([anchor], Scope(), "published", "default"), theirs)
            for (name, anchor), theirs in zip(baselines.items(), PAPER_TABLE_2, strict=True)
        ],
    )
    rows = []
    for size, theirs in enumerate(PAPER_TABLE_4, start=1):
        figures = ranked(anchors[:size], NURSING, "published", "ridge", "default")
        added = f"+ {anchors[size - 1]}" if size > 1 else anchors[0]
        rows.append((f"A{size}: {added}", *figures, *theirs))
    supervised = [_figure(_supervised(ward, cases, alpha), cases) for alpha in (0.5, 0)]
    rows.append((f"Supervised, words of {CHARTS_READ} labelled charts", "", *supervised, "", 0.770, 0.580))
    in_trusted = np.isin(clustering.clusters, trusted).astype(float)
    rows.append(("Cluster only (no model)", "", _figure(in_trusted, cases), "", "", 0.456, ""))
    print_table(
        f"The paper's Table 4 {about}, learning from nursing notes",
        ("Anchors", "Anchored (cases)", "Elastic net", "Ridge", "Our default", "The paper's elastic net", "Its ridge"),
        rows,
    )


def _supervised(ward: Labelled, cases: Bools, alpha: float) -> Floats:
    """Each patient's score by five-fold cross-validation. Each fit learns from a random few of the other folds."""
    present = count_words(ward.index, NURSING).sign()
    words = sp.csr_array(present[:, np.flatnonzero(present.sum(axis=0) >= FEWEST_PATIENTS)])
    scores, rng = np.zeros(len(cases)), np.random.default_rng(0)
    for others, held_out in StratifiedKFold(5, shuffle=True, random_state=0).split(cases, cases):
        read = rng.choice(others, CHARTS_READ, replace=False)
        read = read[np.argsort(cases[read], kind="stable")]  # so that the inner folds share the cases evenly
        fit = fit_published(words[read], cases[read], np.arange(CHARTS_READ) % 10, alpha)
        scores[held_out] = words[held_out] @ fit.weights + fit.intercept
    return scores


def _figure(scores: Floats, cases: Bools) -> str:
    resamples = np.random.default_rng(0).integers(len(cases), size=(RESAMPLES, len(cases)))
    low, high = np.percentile([average_precision_score(cases[rows], scores[rows]) for rows in resamples], [2.5, 97.5])
    return f"{average_precision_score(cases, scores):.3f} ({low:.2f} to {high:.2f})"
