import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import select

from anchorlab.core.anchors.definition import Anchor, Certainty, Definition, Scope
from anchorlab.core.errors import NotFoundError, UserError
from anchorlab.core.explore import cohort_map
from anchorlab.core.explore.cohort_map import MapSettings
from anchorlab.core.explore.dendrogram import Tree
from anchorlab.services.admin.erase import erase_pending, request_erasure
from anchorlab.services.base.jobs import latest_job, run_job
from anchorlab.services.cohorts.cohorts import get_cohort
from anchorlab.services.cohorts.indexing.indexes import folder_of, open_index
from anchorlab.services.explore.points import listed_part, map_dots, outlined_part, word_dots
from anchorlab.services.explore.thresholds import adopt, assess, candidate, carried_thresholds
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.maps import maps
from anchorlab.services.maps.clusters import list_clusters, open_clustering, rename_cluster
from anchorlab.services.phenotypes.anchors import anchoring_of, check_anchor
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.phenotypes import create_phenotype, get_phenotype
from anchorlab.services.workbench.filters import Filters
from anchorlab.services.workbench.state import open_workbench
from anchorlab.store import files
from anchorlab.store.maps import map_points, read_sample
from anchorlab.store.maps import maps as maps_table
from tests.support.building import records_of
from tests.support.topics import topic_notes, topic_of

# In each topic, patient n is "confused" n % 4 times. Patients 0 to 9 of one topic are also "delirious".
NOTES = {
    patient: text + " Confused." * (int(patient[-4:]) % 4) + " Delirious." * patient.startswith("mind-0-000")
    for patient, text in topic_notes(well=80, wound=60, mind=40).items()
}


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(cohort_map, "SAMPLE_SIZE", 90)


@pytest.fixture
def cohort(workspace):
    return import_records(workspace, "topics", records_of(NOTES)).cohort


@pytest.fixture
def clustering(workspace, cohort):
    return open_clustering(workspace, cohort, maps.map_now(workspace, cohort, MapSettings(components=2), "tester"), 3)


@pytest.fixture
def bench(workspace, cohort):
    """Gives the phenotype as it stands, with its fit."""
    made = create_phenotype(workspace, cohort, "Delirium", Definition.typed(["delirious"]), "tester")

    def current():
        current_fit(workspace, cohort, made.id)
        return open_workbench(workspace, cohort, get_phenotype(workspace, made.id))

    return current


def by_cluster(clustering, text="confused"):
    """Once in the cluster of the "mind" patients, whose ids sort first; otherwise three times."""
    return Anchor(text, certainty=Certainty(3, by_cluster=((int(clustering.clusters[0]), 1),)))


def anchored(workspace, cohort, definition):
    ids = np.array(open_index(workspace, cohort).index.patient_ids)
    return set(ids[anchoring_of(workspace, cohort, definition).anchored])


def having(notes, in_mind, elsewhere):
    return {p for p, text in notes.items() if text.count("Confused") >= (in_mind if "mind" in p else elsewhere)}


def erased(workspace, cohort, patients):
    request_erasure(workspace, cohort, patients)
    erase_pending(workspace, cohort.id)
    return get_cohort(workspace, cohort.id)


def test_a_clustering_outlives_new_maps_imports_lost_files_and_erasures(workspace, cohort, clustering):
    definition = Definition((by_cluster(clustering),), clustering=clustering.key)
    expected = having(NOTES, 1, 3)
    assert anchored(workspace, cohort, definition) == expected
    ids = np.array(open_index(workspace, cohort).index.patient_ids)
    leaves, sampled = dict(zip(ids, clustering.placement.leaves, strict=True)), set(ids[clustering.placement.sampled])

    maps.map_now(workspace, cohort, MapSettings(components=5), "tester")
    later = {patient: text + " Confused." for patient, text in topic_notes(1, chest=200, mind=5, well=5).items()}
    cohort = import_records(workspace, "topics", records_of(later)).cohort
    files.remove(folder_of(workspace, cohort))
    placement, index = maps.placement_of(workspace, cohort, clustering.map), open_index(workspace, cohort).index
    assert {patient: placement.leaves[index.row_of(patient)] for patient in leaves} == leaves
    expected |= {patient for patient in later if "mind" in patient}
    assert {patient for patient in anchored(workspace, cohort, definition) if "chest" not in patient} == expected

    gone = {min(sampled), *(patient for patient in later if "chest" in patient)}
    cohort = erased(workspace, cohort, gone)
    assert anchored(workspace, cohort, definition) == expected - gone
    with workspace.read() as db:
        kept = json.dumps(db.execute(select(maps_table)).all(), default=str)
    assert "muddled" not in kept and "mind-0" not in kept

    cohort = erased(workspace, cohort, sampled - gone)
    assert anchored(workspace, cohort, definition) == having(NOTES, 3, 3) - sampled


def test_with_an_unknown_clustering_the_strictest_threshold_holds(workspace, cohort, clustering):
    other = import_records(workspace, "other", records_of(NOTES)).cohort
    for where, key in [(other, clustering.key), (cohort, None), (cohort, "\0"), (cohort, clustering.key + "99")]:
        assert anchored(workspace, where, Definition((by_cluster(clustering),), clustering=key)) == having(NOTES, 3, 3)
    with pytest.raises(NotFoundError):
        maps.get_map(workspace, other, clustering.map.id)


def test_the_table_counts_everyone_while_rare_patients_are_all_drawn(bench, clustering):
    assessment = assess(bench(), clustering, by_cluster(clustering))
    lines = sorted((line.cluster.patients, line.at_least, line.met) for line in assessment.lines)
    assert lines == [(40, [30, 20, 10, 0], 30), (60, [45, 30, 15, 0], 15), (80, [60, 40, 20, 0], 20)]
    assert (assessment.overall.met, assessment.gained, assessment.lost, assessment.trial.anchored) == (65, 58, 0, 68)

    dots = map_dots(bench(), clustering)
    assert sum(dot.anchored for dot in dots) == 10 and 90 < len(dots) < 100
    assert {dot.id for dot in word_dots(bench(), clustering, assessment.counts)} == having(NOTES, 1, 1)
    corners = [(dot.x, dot.y) for dot in dots if topic_of(dot.id) == "mind"]
    (left, low), (right, high) = np.min(corners, axis=0) - 0.5, np.max(corners, axis=0) + 0.5
    outlined = outlined_part(clustering, [(left, low), (right, low), (right, high), (left, high)])
    assert outlined.rows.tolist() == list(range(40))


def test_thresholds_from_another_cut_are_an_explicit_choice(workspace, cohort, bench, clustering):
    adopt(bench(), clustering, by_cluster(clustering), "tester")
    first, coarser = bench().phenotype.definition, open_clustering(workspace, cohort, clustering.map, 2)
    assert candidate(first, clustering, "muddled", like="confused") == by_cluster(clustering, "muddled")
    assert candidate(first, coarser, "Confused").certainty == Certainty(3)

    assert adopt(bench(), coarser, Anchor("shouting"), "tester").definition.clustering == clustering.key
    for anchor in (by_cluster(coarser, "muddled"), Anchor("confused")):
        with pytest.raises(UserError, match="“confused” refer to another map or cut"):
            adopt(bench(), coarser, anchor, "tester")
    switched = adopt(bench(), coarser, by_cluster(coarser, "muddled"), "tester", switch=True).definition
    assert switched.clustering == coarser.key and switched.anchors[1].certainty == Certainty(3)

    adopt(bench(), coarser, Anchor("muddled"), "tester")
    assert bench().phenotype.definition.clustering is None
    with pytest.raises(UserError, match="thresholds in “Delirium”"):  # undo could bring them back
        maps.delete_map(workspace, cohort, clustering.map)


def test_typed_thresholds_follow_their_patients_to_another_cut():
    tree = Tree(parents=(1, 2, 1), heights=(1, 0.8, 0.6, 0.4))  # 2 and 4 come from 1, and 3 from 2
    assert carried_thresholds(tree, {2: 1}, 2, 4, usual=3) == {1: 3, 2: 1, 3: 1, 4: 3}
    assert carried_thresholds(tree, {2: 1, 3: 2, 4: 9}, 4, 2, usual=3) == {1: 9, 2: 2}
    assert carried_thresholds(tree, {2: 1}, 3, 2, usual=3) == {1: 3, 2: 3}


def test_a_map_of_the_first_release_is_of_the_published_method_and_goes_by_neighbours(workspace, cohort):
    made = maps.map_now(workspace, cohort, MapSettings.chosen(Scope(), "published"), "tester")
    with workspace.write() as db:
        settings, projection = db.execute(select(*maps_table.c["settings", "projection"])).one()
        del settings["basis"], projection["fixed_text"], projection["rule"]
        db.execute(map_points.update().values(twig=made.tree.leaf_count + 1 - map_points.c.twig))  # unlike the rule's
        db.execute(maps_table.update().values(settings=settings, projection=projection, key="first"))
    (stored,) = maps.list_maps(workspace, cohort)
    assert stored.settings == made.settings
    index, leaves = open_index(workspace, cohort).index, maps.placement_of(workspace, cohort, stored).leaves
    with workspace.read() as db:
        sample = read_sample(db, made.id, index)
    assert np.array_equal(leaves[sample.rows], sample.leaves)
    topics = np.array(list(map(topic_of, index.patient_ids)))
    assert set(zip(topics, leaves, strict=True)) == set(zip(topics[sample.rows], sample.leaves, strict=True))


def test_an_old_form_does_not_overwrite_the_same_anchor(bench, clustering):
    seen = bench().phenotype.revision
    adopt(bench(), clustering, Anchor("confused", certainty=Certainty(2)), "another")
    with pytest.raises(UserError, match="changed “confused” in the meantime"):
        adopt(bench(), clustering, Anchor("confused", certainty=Certainty(3)), "tester", seen=seen)
    kept = adopt(bench(), clustering, Anchor("shouting"), "tester", seen=seen).definition.anchors
    assert kept[1:] == (Anchor("confused", certainty=Certainty(2)), Anchor("shouting"))


def test_an_anchor_that_everyone_has_is_useful_only_if_a_cluster_needs_more(workspace, cohort, clustering):
    cohort = import_records(workspace, "topics", records_of(dict.fromkeys(NOTES, "Seen."))).cohort
    definition = Definition(clustering=clustering.key)
    check_anchor(workspace, cohort, definition, Anchor("seen", certainty=Certainty(1, by_cluster=((1, 2),))))
    everywhere_once = Certainty(2, by_cluster=((1, 1), (2, 1), (3, 1)))
    with pytest.raises(UserError, match="matches every patient"):
        check_anchor(workspace, cohort, definition, Anchor("seen", certainty=everywhere_once))


def test_a_name_follows_its_patients_across_cuts(workspace, cohort, clustering):
    def names(count):
        return [
            each.name for each in list_clusters(workspace, open_clustering(workspace, cohort, clustering.map, count))
        ]

    coarser, by_words = replace(clustering, count=2), names(3)
    divided = clustering.tree.parents[1]
    rename_cluster(workspace, coarser, divided, "Mixed")
    rename_cluster(workspace, coarser, 3 - divided, " Whole ")
    assert sorted(names(2)) == ["Mixed", "Whole"] and "Whole" in names(3) and "Mixed" not in names(3)
    rename_cluster(workspace, clustering, 3 - divided, "")
    assert names(3) == by_words


def test_a_filtered_list_is_mapped_in_the_background(workspace, cohort, bench):
    part = listed_part(bench(), Filters(search="confused"))
    asked = maps.request_map(workspace, cohort, MapSettings(), "tester", part)
    assert "confused" not in asked.part and maps.placement_of(workspace, cohort, asked) is None

    def import_meanwhile(step, share):
        if step == "Finding clusters":
            import_records(workspace, "topics", records_of(topic_notes(2, chest=3)))

    maps.build_map(workspace, asked.id, import_meanwhile)
    assert maps.get_map(workspace, cohort, asked.id).tree is None
    run_job(workspace, latest_job(workspace, maps.MAP, asked.id).id, "test", {maps.MAP: maps.build_map})
    cohort = get_cohort(workspace, cohort.id)
    clustering = open_clustering(workspace, cohort, maps.get_map(workspace, cohort, asked.id))
    assert sum(cluster.patients for cluster in list_clusters(workspace, clustering)) == len(having(NOTES, 1, 1))
    assert not (clustering.placement.sampled & ~clustering.placement.members).any()
    maps.delete_map(workspace, cohort, asked)
    assert maps.list_maps(workspace, cohort) == []

    empty = maps.request_map(workspace, cohort, MapSettings(Scope(("radiology",))), "tester")
    run_job(workspace, latest_job(workspace, maps.MAP, empty.id).id, "test", {maps.MAP: maps.build_map})
    assert "No patient has words" in latest_job(workspace, maps.MAP, empty.id).error


def test_the_command_writes_everyone_once_and_repeats_itself(workspace, cohort, anchorlab, tmp_path):
    def written(*options):
        assert anchorlab("map", "--cohort", "topics", "--out", tmp_path / "map.csv", *options).code == 0
        return pd.read_csv(tmp_path / "map.csv")

    table = written()
    assert list(table) == ["patient_id", "cluster", "x", "y"] and sorted(table.patient_id) == sorted(NOTES)
    assert table.x.count() == table.y.count() == 90
    assert written("--clusters", 2).cluster.nunique() == 2
    (kept,) = maps.list_maps(workspace, cohort)
    maps.delete_map(workspace, cohort, kept)
    pd.testing.assert_frame_equal(written(), table)

    assert not written("--by", "published").equals(table)
    refused = anchorlab("map", "--cohort", "topics", "--out", tmp_path / "none.csv", "--note-type", "nursing")
    assert refused.code == 1 and "No note has the note type “nursing”" in refused.err
    assert not (tmp_path / "none.csv").exists()
