import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import anchorlab
from anchorlab.core.anchors.definition import Anchor, Certainty, Definition, Scope, Sources, Window
from anchorlab.core.errors import UserError
from anchorlab.core.features.presence import FeatureScope, find_presence, people_holding
from anchorlab.core.records.tables import Records
from anchorlab.core.scoring.reasons import MOST_TERMS, reasons_for
from anchorlab.core.scoring.trajectory import MOST_STEPS
from anchorlab.ingest.exchange.model_file import read_model, write_model
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.records import records_of_rows
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.labels import set_label
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from anchorlab.services.scoring.phenotype_table import findings_for, released_table
from anchorlab.services.scoring.releases import choose_scorer, create_release, scorer_of_release
from anchorlab.services.scoring.score import warnings_on
from anchorlab.services.scoring.trajectories import how_early, patient_trajectory
from anchorlab.services.workbench.state import open_workbench
from tests.support.building import definition_of, records_of

one_database = pytest.mark.parametrize("database_url", [None])
LIVE = Sources(training_only=("icd10",), as_of=Window(end_hours=48))
DEFINITIONS = {
    "plain": definition_of("confused"),
    "near misses": definition_of(Anchor("confused", certainty=Certainty(2)), "drug:sedatives", "!dementia"),
    "window": definition_of("confused", "age>90", window=Window("surgery_time", 0, 96), period="this_stay"),
    "live": definition_of("confused", "icd10:F05", learn_from=LIVE),
}


def alone(ward, patient_id):
    """As a hospital would send it: with no hierarchy."""
    tables = (ward.records.patients, ward.records.notes, ward.records.events)
    return Records(*(table[table.patient_id == patient_id].reset_index(drop=True) for table in tables))


@one_database
@pytest.mark.filterwarnings("ignore:.*rare in its own cohort")
def test_a_model_file_gives_the_workbenchs_scores_and_evidence_together_or_alone(workspace, cohort, ward):
    indexed = open_index(workspace, cohort)
    for name, definition in DEFINITIONS.items():
        phenotype = create_phenotype(workspace, cohort, name, definition, "tester")
        set_label(workspace, phenotype.id, ("DEMO-0003", ""), "yes", "tester")
        ranking = current_fit(workspace, cohort, phenotype.id)[1].ranking
        scorer = read_model(write_model(choose_scorer(workspace, cohort, phenotype)).encode())
        scores = scorer.score(scorer.index_of(replace(ward.records, hierarchy=Records().hierarchy)))
        assert len(np.unique(ranking.score)) > 10
        assert scores.score == pytest.approx(ranking.score, abs=1e-6), name

        bench = open_workbench(workspace, cohort, phenotype)
        reasons = reasons_for(scorer, scores)
        for row in ranking.order[::25].tolist():
            single = anchorlab.score(scorer, alone(ward, indexed.index.patient_ids[row]))
            assert single.score.tolist() == pytest.approx([ranking.score[row]], abs=1e-6), name
            if not scores.anchoring.nearness[row]:
                shown = bench.evidence([row])[0][:MOST_TERMS]
                terms = {(each.text, each.kind != "term"): each.weight for each in reasons[row] if each.weight}
                assert terms == pytest.approx({(each.text, each.negated): each.contribution for each in shown})


@one_database
@pytest.mark.filterwarnings("ignore:.*no time zero")  # for the patient who is not yet transferred
def test_a_later_note_and_a_training_only_code_do_not_move_the_live_score(workspace, cohort, ward):
    after_transfer = Anchor("calm", scope=Scope(window=Window("transferred", end_hours=0)))
    twice = Anchor("icd10:F03", certainty=Certainty(2))
    definition = definition_of("confused", "icd10:F05", "!icd10:G30", twice, after_transfer, learn_from=LIVE)
    phenotype = create_phenotype(workspace, cohort, "Delirium", definition, "tester")
    fit, index = current_fit(workspace, cohort, phenotype.id)[1], open_index(workspace, cohort).index
    scorer = choose_scorer(workspace, cohort, phenotype)
    assert not any(name.startswith("icd10:") for name in scorer.model.names)
    taught = fit.anchoring.anchored
    assert (fit.ranking.score[taught] < 1).any() and taught[fit.ranking.order[: taught.sum()]].all()

    start = pd.Timestamp("2030-01-02")
    note = {"patient_id": "p", "time": start, "text": "Calm. Picking at lines."}
    later = {"patient_id": "p", "time": start + pd.Timedelta(hours=49), "text": "Transferred. Confused, agitated."}
    earlier = anchorlab.score(scorer, records_of([note]))
    assert 0 < earlier.score[0] < 1
    for code, time in [("F05", start), ("F03", start), ("I10", start - pd.Timedelta(days=30))]:
        grown = records_of([note, later], [{"patient_id": "p", "source": "ICD10", "code": code, "time": time}])
        scored = anchorlab.score(scorer, grown)
        pd.testing.assert_frame_equal(scored.drop(columns="selected"), earlier.drop(columns="selected"))
        assert scored.selected[0] or code != "F05"  # the list goes by the whole record
        if code == "F05":
            unguarded = replace(scorer, definition=replace(definition, learn_from=Sources()))
            assert anchorlab.score(unguarded, grown).score[0] == 1
    veto = {"patient_id": "p", "source": "icd10", "code": "G30", "time": start}
    assert anchorlab.score(scorer, records_of([note | {"text": "Confused."}], [veto])).anchored[0] == 1

    row = int(fit.ranking.order[-1])
    last = ward.records.notes.time.max()
    own = {"patient_id": index.patient_ids[row], "time": last}
    more = records_of([later | own], [own | {"source": "icd10", "code": "F05"}])
    before = alone(ward, index.patient_ids[row])
    grown = Records(before.patients, pd.concat([before.notes, more.notes]), pd.concat([before.events, more.events]))
    assert anchorlab.score(scorer, grown).score[0] == pytest.approx(fit.ranking.score[row], abs=1e-6)


def test_a_training_only_source_cannot_be_time_zero():
    for zero in ("ICD10:F05", "Discharged"):
        with pytest.raises(UserError, match="training only"):
            Definition(window=Window(zero, 0), learn_from=Sources(training_only=("icd10", "discharged")))


@one_database
def test_a_model_file_holds_no_rare_term_and_says_if_its_map_was_missing(workspace, cohort):
    tied = Anchor("confused", certainty=Certainty(1, by_cluster=((2, 3),)))
    phenotype = create_phenotype(workspace, cohort, "Delirium", definition_of(tied, clustering="0" * 16), "tester")
    scorer, indexed = choose_scorer(workspace, cohort, phenotype), open_index(workspace, cohort)
    text, model = write_model(scorer), scorer.model
    assert "strictest: 3 for “confused”" in text and "DEMO-" not in text
    assert any("strictest: 3 for “confused”" in warning for warning in warnings_on(scorer, indexed.index))
    assert scorer.definition == definition_of(Anchor("confused", certainty=Certainty(3)))
    ngrams = indexed.vocabulary.ngrams[
        [indexed.vocabulary.names.index(name) for name in model.names[: model.n_text_terms]]
    ]
    presence = find_presence(indexed.index, ngrams, model.patterns, FeatureScope())
    assert people_holding(indexed.index, presence).min() >= 5


@one_database
@pytest.mark.filterwarnings("ignore:There was too little")
def test_a_model_carries_the_sites_cues_forms_and_the_links_that_it_needs(workspace):
    (workspace.home / "cues").mkdir()
    (workspace.home / "cues" / "own.toml").write_text('language = "en"\n[negated]\nnext_word = ["nada"]\n')
    form = "1. Delirium: see chart\n2. Sleep: slept through the night\n"
    notes = [{"patient_id": f"p{number}", "visit_id": "v", "text": form} for number in range(24)]
    links = [("haldol", "antipsychotic"), ("antipsychotic", "psychotropic"), ("aspirin", "analgesic")]
    hierarchy = [{"source": "drug", "code": code, "parent": parent} for code, parent in links]
    given = [{"patient_id": f"p{number}", "visit_id": "v", "source": "drug", "code": "haldol"} for number in range(5)]
    cohort = import_records(workspace, "site", records_of(notes, given, hierarchy=hierarchy), unit="stay").cohort
    phenotype = create_phenotype(workspace, cohort, "P", definition_of("delirium", "drug:antipsychotic"), "tester")
    scorer = read_model(write_model(choose_scorer(workspace, cohort, phenotype)).encode())
    assert [link[1:] for link in scorer.hierarchy] == sorted(links[:2])  # not aspirin's

    texts = {"form": form, "cue": "Nada delirium.", "word": "Has delirium."}
    stays = [{"patient_id": "q", "visit_id": name, "text": text} for name, text in texts.items()]
    drug = {"patient_id": "q", "visit_id": "drug", "source": "drug", "code": "Haldol"}
    scored = anchorlab.score(scorer, records_of(stays, [drug]))
    assert scored.set_index("visit_id").anchored.to_dict() == {"form": 0, "cue": 0, "word": 1, "drug": 1}


@one_database
def test_a_damaged_edited_or_newer_model_file_is_refused_by_its_field(workspace, cohort, phenotype):
    text = write_model(choose_scorer(workspace, cohort, phenotype))
    assert write_model(read_model(json.dumps(json.loads(text), indent=4, sort_keys=True).encode())) == text
    for change, told in [
        (lambda data: data.update(version=3), "version: 3 is newer"),
        (lambda data: data.update(version=True), "version: this must be a whole number"),
        (lambda data: data.update(checksums={}), "checksums.origin: this field is missing"),
        (lambda data: data.update(format="anchorlab-definition"), "At format"),
        (lambda data: data.pop("unit"), "unit: this field is missing"),
        (lambda data: data.update(extra=1), "extra: there is no such field"),
        (lambda data: data.update(model=None), "model: this has been changed"),
        (lambda data: data["model"].update(c="1"), "At model.c"),
        (lambda data: data["model"].update(intercept=0.5), "model.intercept: this has been changed"),
        (lambda data: data["model"]["record"].pop(), "model.record: this has been changed"),
        (lambda data: data["model"]["word"].append(float("nan")), r"model.word\[\d+\]: this must be a finite"),
        (lambda data: data["definition"]["anchors"][0].update(text="a*b"), r"definition.anchors\[0\].text"),
        (lambda data: data["definition"]["anchors"][0].update(text="fell"), "definition: this has been changed"),
    ]:
        change(data := json.loads(text))
        with pytest.raises(UserError, match=told):
            read_model(json.dumps(data).encode())
    with pytest.raises(UserError, match="not whole JSON"):
        read_model(text[:-200].encode())
    scorer = read_model(text.encode())
    for field, value in [("c", 0.0), ("n_text_terms", 10**6), ("record", np.zeros(1))]:
        with pytest.raises(UserError, match=f"At model.{'written' if field == 'n_text_terms' else field}"):
            read_model(write_model(replace(scorer, model=replace(scorer.model, **{field: value}))).encode())


@pytest.mark.slow
def test_a_release_keeps_its_model_through_labels_and_imports(workspace, cohort, phenotype):
    set_label(workspace, phenotype.id, ("DEMO-0003", ""), "yes", "tester")
    then = current_fit(workspace, cohort, phenotype.id)[1].ranking.score
    release = create_release(workspace, cohort, phenotype, "1.0", "tester")
    for number in range(4, 9):
        set_label(workspace, phenotype.id, (f"DEMO-{number:04}", ""), "yes", "tester")
    cohort = import_records(workspace, "ward", records_of({"new": "Confused."})).cohort
    assert abs(current_fit(workspace, cohort, phenotype.id)[1].ranking.score[:150] - then).max() > 1e-3
    assert choose_scorer(workspace, cohort, phenotype) is scorer_of_release(workspace, release)
    table = released_table(workspace, cohort)
    assert table["Delirium (1.0) score"].tolist() == pytest.approx([*then, 1], abs=1e-6)
    assert table["Delirium (1.0)"][2:8].all()
    with pytest.raises(UserError, match=r"Choose one of: 1\.0"):
        choose_scorer(workspace, cohort, phenotype, "2.0")


@one_database
def test_released_phenotypes_show_for_one_patient_as_in_the_table(workspace, cohort, phenotype):
    other = create_phenotype(workspace, cohort, "Old", definition_of("age>=80"), "tester")
    rare = create_phenotype(workspace, cohort, "Rare", definition_of("zebra"), "tester")
    for released in (phenotype, other, rare):
        create_release(workspace, cohort, released, "1", "tester")
    table, index = released_table(workspace, cohort), open_index(workspace, cohort).index
    has, is_old = table["Delirium (1)"] == 1, table["Old (1)"] == 1
    assert (has & is_old).any() and (has & ~is_old).any() and table["Rare (1) score"].isna().all()
    row = int(np.flatnonzero(has & ~is_old)[0])
    findings = findings_for(workspace, cohort, records_of_rows(workspace, cohort, index, [row]))
    assert [each.selected for each in findings] == [True, False, False]
    assert findings[1].score == pytest.approx(table["Old (1) score"][row], abs=1e-6)
    set_label(workspace, phenotype.id, index.ids_of(row), "no", "tester")
    assert released_table(workspace, cohort)["Delirium (1)"][row] == 0


@one_database
def test_a_score_grows_note_by_note_as_if_the_rest_were_unwritten(workspace, cohort, phenotype, ward):
    fit = current_fit(workspace, cohort, phenotype.id)[1]
    bench, scorer = open_workbench(workspace, cohort, phenotype), choose_scorer(workspace, cohort, phenotype)
    row = bench.index.row_of(min(ward.cases["delirium"]))
    own = alone(ward, bench.index.patient_ids[row])
    steps = patient_trajectory(bench, records_of_rows(workspace, cohort, bench.index, [row])).steps
    assert len(steps) == min(own.notes.time.nunique(), MOST_STEPS) + 1 and steps[0].score < steps[-1].score
    assert steps[-1].score == pytest.approx(fit.ranking.score[row], abs=1e-6)
    for step in steps[:6]:
        then = Records(own.patients, own.notes[own.notes.time <= step.time], own.events[own.events.time <= step.time])
        assert anchorlab.score(scorer, then).score[0] == pytest.approx(step.score, abs=1e-6)

    early = how_early(bench)
    by_score, by_anchors = np.array(early.earliness.by_score), np.array(early.earliness.by_anchors)
    assert by_score[0] < by_score[-1] == 1 and (by_score >= by_anchors).all() and (np.diff(by_score) >= 0).all()
    assert by_anchors[-1] == pytest.approx(fit.anchoring.anchored.sum() / early.cases)


@one_database
@pytest.mark.filterwarnings("ignore:There was too little")
def test_a_model_reads_a_lone_result_in_the_units_of_its_cohort(workspace):
    def result(patient, value, unit):
        return {"patient_id": patient, "source": "lab", "code": "creatinine", "value": value, "unit": unit}

    events = [result(f"p{number}", "3.1" if number < 2 else "0.9", "mg/dL") for number in range(12)]
    cohort = import_records(workspace, "site", records_of(events=events)).cohort
    phenotype = create_phenotype(workspace, cohort, "P", definition_of("lab:creatinine>2"), "tester")
    scorer = read_model(write_model(choose_scorer(workspace, cohort, phenotype)).encode())
    assert anchorlab.score(scorer, records_of(events=[result("new", "9", "mg/L")])).anchored.tolist() == [0]
    assert anchorlab.score(scorer, records_of(events=[result("new", "31", "mg/L")])).anchored.tolist() == [1]
