"""Thresholds by cluster select the same patients on the list, in a model file and over HTTP."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import select

import anchorlab as library
from anchorlab.core.anchors.definition import Anchor, Certainty, Definition, Scope, Sources, Window
from anchorlab.core.errors import UserError
from anchorlab.core.explore import cohort_map
from anchorlab.core.explore.cohort_map import MapSettings
from anchorlab.core.explore.embedding import digests_of
from anchorlab.ingest.exchange.model_file import read_model, write_model
from anchorlab.services.admin.erase import erase_pending, request_erasure
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.maps.clusters import open_clustering
from anchorlab.services.maps.maps import map_now
from anchorlab.services.phenotypes.anchors import anchoring_of
from anchorlab.services.phenotypes.cutoffs import selected_rows
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from anchorlab.services.scoring.phenotype_table import released_table
from anchorlab.services.scoring.releases import choose_scorer, create_release, model_file_of
from anchorlab.services.workbench.exports import selected_table
from anchorlab.store.maps import maps
from tests.support.building import records_of
from tests.support.people import Site
from tests.support.topics import topic_notes

pytestmark = pytest.mark.parametrize("database_url", [None])

ADMITTED = pd.Timestamp("2030-01-02 08:00")
FIRST_DAYS = Scope(window=Window("admitted", 0, 48))


def notes_of(seed, **sizes):
    """Patient n of each topic is "confused" n % 4 times."""
    return {
        patient: text + " Confused." * (int(patient[-4:]) % 4) for patient, text in topic_notes(seed, **sizes).items()
    }


NOTES = notes_of(0, well=60, wound=40, mind=40)


def dated(notes):
    """With a later note, of another topic, that a map of the first days must not read."""
    first = [{"patient_id": patient, "time": ADMITTED, "text": text} for patient, text in notes.items()]
    later = [note | {"time": ADMITTED + pd.Timedelta(days=9), "text": "Cheerful, joking. " * 20} for note in first]
    return records_of(first + later, patients=[{"patient_id": patient, "admitted": str(ADMITTED)} for patient in notes])


@pytest.fixture
def cohort(workspace, monkeypatch):
    monkeypatch.setattr(cohort_map, "SAMPLE_SIZE", 90)
    return import_records(workspace, "topics", dated(NOTES)).cohort


@pytest.fixture
def definition(workspace, cohort):
    """Once in the cluster of the "mind" patients, whose ids sort first; otherwise three times."""
    made = map_now(workspace, cohort, MapSettings(FIRST_DAYS, components=2), "tester")
    clustering = open_clustering(workspace, cohort, made, 3)
    certainty = Certainty(3, by_cluster=((int(clustering.clusters[0]), 1),))
    return Definition((Anchor("confused", certainty=certainty),), clustering=clustering.key)


def expected(notes):
    return {patient for patient, text in notes.items() if text.count("Confused") >= (1 if "mind" in patient else 3)}


def released(workspace, cohort, definition, name="P"):
    phenotype = create_phenotype(workspace, cohort, name, definition, "tester")
    fit = current_fit(workspace, cohort, phenotype.id)[1]
    create_release(workspace, cohort, phenotype, "1", "tester")
    return phenotype, fit, read_model(model_file_of(workspace, cohort, choose_scorer(workspace, cohort, phenotype)))


def test_a_model_file_anchors_scores_and_selects_as_the_list_does(workspace, cohort, definition):
    _, fit, model = released(workspace, cohort, definition)
    scores = library.score(model, dated(NOTES))
    assert set(scores.patient_id[scores.anchored == 1]) == expected(NOTES)
    assert scores.score.tolist() == pytest.approx(fit.ranking.score, abs=1e-6)
    assert scores.selected.tolist() == released_table(workspace, cohort)["P (1)"].tolist()
    assert scores.selected.tolist() == selected_rows(fit, None).tolist()
    assert "mind-0" not in write_model(model) and model.zero_attributes == ["admitted"]

    # A live score of the first hours cannot know a cluster, but the list goes by the whole record.
    _, fit, live = released(workspace, cohort, replace(definition, learn_from=Sources(as_of=Window(end_hours=6))), "Q")
    scores = library.score(live, dated(NOTES))
    assert scores.score.tolist() == pytest.approx(fit.ranking.score, abs=1e-6)
    assert scores.selected.tolist() == selected_rows(fit, None).tolist()

    # New patients, and one of the map's sample whose record has since become another topic's.
    later = notes_of(1, mind=4, wound=4) | {"mind-0-0001": "Dressing, sutures, oozing, drain, gauze. " * 200}
    cohort = import_records(workspace, "topics", dated(later)).cohort
    ids = np.array(open_index(workspace, cohort).index.patient_ids)
    anchored = set(ids[anchoring_of(workspace, cohort, definition).anchored]) & set(later)
    scores = library.score(model, dated(later))
    assert set(scores.patient_id[scores.anchored == 1]) == anchored == expected(later)

    with pytest.warns(UserWarning, match="no time zero"):
        assert library.score(model, records_of(patients=[{"patient_id": "empty"}])).anchored.tolist() == [0]
    short = replace(model.cluster_rule, weights=model.cluster_rule.weights[:, 1:])
    with pytest.raises(UserError, match=r"cluster_rule.leaves\[0\].weights: this must hold one number"):
        read_model(write_model(replace(model, cluster_rule=short)).encode())


def test_evidence_dates_from_when_it_met_the_threshold_of_the_patients_cluster(workspace, cohort, definition):
    again = [
        {"patient_id": patient, "time": ADMITTED + pd.Timedelta(days=day), "text": f"Confused on day {day}."}
        for patient in ("mind-0-0001", "wound-0-0001")
        for day in (3, 4, 5)
    ]
    cohort = import_records(workspace, "topics", records_of(again)).cohort
    phenotype, fit, _ = released(workspace, cohort, definition)
    rows = fit.ranking.order[: fit.anchoring.anchored.sum()]
    first = selected_table(workspace, cohort, phenotype, fit, rows).set_index("patient_id").first_evidence
    assert (first["mind-0-0001"], first["wound-0-0001"]) == (ADMITTED, ADMITTED + pd.Timedelta(days=4))


def test_a_release_outlives_an_erasure_and_a_new_one_holds_nothing_that_has_become_rare(workspace):
    address = " Lives at Harbour View Lodge beside the old ferry landing."
    residents = [patient for patient in NOTES if "mind" in patient][:10]
    notes = NOTES | {patient: NOTES[patient] + address for patient in residents}
    notes |= {patient: "Kuru, kuru. " + notes[patient] for patient in residents[:7]}
    cohort = import_records(workspace, "homes", dated(notes)).cohort
    clustering = open_clustering(workspace, cohort, map_now(workspace, cohort, MapSettings(FIRST_DAYS), "tester"), 3)
    certainty = Certainty(3, by_cluster=((int(clustering.clusters[0]), 1),))
    definition = Definition((Anchor("confused", certainty=certainty),), clustering=clustering.key)
    phenotype, _, before = released(workspace, cohort, definition)

    request_erasure(workspace, cohort, residents[:6])
    erase_pending(workspace, cohort.id)
    cohort, remaining = cohort_named(workspace, "homes"), dated({p: notes[p] for p in notes if p not in residents[:6]})
    kept = choose_scorer(workspace, cohort, phenotype)
    pd.testing.assert_frame_equal(library.score(kept, remaining), library.score(before, remaining))

    _, fit, after = released(workspace, cohort, definition, "Q")
    (kuru,) = digests_of(["kuru"])
    assert kuru in before.cluster_rule.digests and kuru not in after.cluster_rule.digests
    assert set(after.cluster_rule.fixed_text.passages) < set(before.cluster_rule.fixed_text.passages)
    assert library.score(after, remaining).selected.tolist() == selected_rows(fit, None).tolist()
    in_file = after.cluster_rule.clusters_in(after.index_of(remaining))
    assert in_file.tolist() == open_clustering(workspace, cohort, clustering.map, 3).clusters.tolist()


def scored_over_http(client, phenotype, patient):
    record = {
        "patient_id": patient,
        "attributes": {"admitted": ADMITTED.isoformat()},
        "notes": [{"time": ADMITTED.isoformat(), "text": NOTES[patient]}],
    }
    (scored,) = client.post(f"/api/phenotypes/{phenotype.id}/score", json={"records": [record]}).json()["patients"]
    return scored


def test_the_api_applies_them_or_says_for_whom_an_older_map_could_not(workspace, cohort, definition):
    client = Site(workspace).person("editor", "editor", cohort)
    phenotype, _, _ = released(workspace, cohort, definition)
    for patient in ("mind-0-0000", "mind-0-0001", "wound-0-0002", "wound-0-0003"):
        scored = scored_over_http(client, phenotype, patient)
        assert (scored["anchored"], scored["warnings"]) == (patient in expected(NOTES), [])

    with workspace.write() as db:
        projection = db.scalar(select(maps.c.projection))
        del projection["rule"]
        db.execute(maps.update().values(projection=projection, key="older"))
    phenotype, fit, _ = released(workspace, cohort, replace(definition, clustering="older-3"), "Older")
    assert released_table(workspace, cohort)["Older (1)"].tolist() == selected_rows(fit, None).tolist()
    (warning,) = scored_over_http(client, phenotype, "mind-0-0001")["warnings"]
    assert "strictest: 3 for “confused”" in warning and "new map" in warning
    assert scored_over_http(client, phenotype, "mind-0-0003")["warnings"] == []
