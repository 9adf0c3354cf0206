import re
from dataclasses import replace

import numpy as np
import pytest

from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.core.errors import UserError
from anchorlab.core.validation.metrics import Estimate
from anchorlab.core.validation.reportable import WITHHELD
from anchorlab.services.admin.erase import erase_pending, request_erasure
from anchorlab.services.base.spreadsheets import to_csv
from anchorlab.services.cohorts.cohorts import get_cohort
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.anchors import add_anchor
from anchorlab.services.phenotypes.cutoffs import chosen_cutoff, set_cutoff
from anchorlab.services.phenotypes.fits import compute_fit, current_fit
from anchorlab.services.phenotypes.labels import labels_of, set_label
from anchorlab.services.phenotypes.phenotypes import create_phenotype, get_phenotype
from anchorlab.services.sharing.definition_files import read_definition, write_definition
from anchorlab.services.sharing.history import compare, restore
from anchorlab.services.validation import gold_standard
from anchorlab.services.validation.blind_review import answer_blind, open_review
from anchorlab.services.validation.estimates import aim_cutoff, reported_sample, validate
from anchorlab.services.validation.report import build_report, latest_report
from anchorlab.services.validation.sample_exports import blank_sheet, set_aside, verdicts_table
from anchorlab.services.validation.samples import discard_sample, draw_sample, list_samples
from anchorlab.services.validation.sheets import SheetOptions, last_sheet, record_sheet, take_back_sheet
from anchorlab.store.validation import replace_gold_labels
from anchorlab.web.pages.validation.reports import report_html
from tests.support.building import records_of
from tests.support.people import Site
from tests.support.sampling import answer_all, verdicts_for, write_sheet

IDS = [f"{number:04}" for number in range(400)]
CASES = set(IDS[:80])


def found(workspace, phenotype, sample):
    cohort = get_cohort(workspace, phenotype.cohort_id)
    return validate(workspace, cohort, get_phenotype(workspace, phenotype.id), sample)


def test_sealed_verdicts_cannot_change_a_fit(workspace, cohort, phenotype):
    row, before = current_fit(workspace, cohort, phenotype.id)
    asked = get_phenotype(workspace, phenotype.id)
    sample = draw_sample(workspace, cohort, phenotype.id, 300, seed=1)
    answer_all(workspace, cohort, sample, set(IDS) - CASES)
    answer_blind(workspace, sample, 0, "yes", "", "second reader")

    assert get_phenotype(workspace, phenotype.id) == asked
    assert current_fit(workspace, cohort, phenotype.id)[0] == row
    after = compute_fit(workspace, cohort, phenotype.definition, labels_of(workspace, phenotype.id))
    assert np.array_equal(after.ranking.strength, before.ranking.strength, equal_nan=True)
    assert np.array_equal(after.ranking.order, before.ranking.order)


def test_a_sample_larger_than_the_cohort_gives_the_exact_figures(workspace, cohort, phenotype):
    set_label(workspace, phenotype.id, (IDS[80], ""), "no", "tester")
    sample = draw_sample(workspace, cohort, phenotype.id, 10**6, top=43)
    answer_all(workspace, cohort, sample, CASES)
    result = found(workspace, phenotype, sample)
    assert {patient.chance for patient in result.review.patients} == {1}
    assert result.views["model"]["ppv"] == Estimate(40 / 43, 40 / 43, 40 / 43)
    assert result.views["model"]["sensitivity"].estimate == 0.5
    assert result.views["anchors_alone"]["ppv"].estimate == 40 / 44
    assert result.views["unanchored"]["prevalence"].estimate == 40 / 356
    assert result.views["unlabelled"]["prevalence"].estimate == 80 / 399
    assert list(result.groups) == ["Sex F", "Sex M", "Age 65 to 79"]
    assert result.groups["Sex F"]["ppv"].estimate == 20 / 21
    assert not result.warnings


def test_a_sample_outlives_edits_and_erasure_and_says_that_it_is_out_of_date(workspace, cohort, phenotype):
    assert latest_report(workspace, phenotype) is None
    sample = draw_sample(workspace, cohort, phenotype.id, 400)
    answer_all(workspace, cohort, sample, CASES)
    before = found(workspace, phenotype, sample).views
    add_anchor(workspace, cohort, phenotype, Anchor("agitated"), "tester")
    set_cutoff(workspace, cohort, phenotype.id, 7)
    assert found(workspace, phenotype, sample).views == before

    request_erasure(workspace, cohort, [IDS[0]])
    erase_pending(workspace, cohort.id)
    result = found(workspace, phenotype, sample)
    assert IDS[0] not in {ids[0] for ids, _ in result.review.answers}
    assert re.search("now revision 2.*now version 2.*cut-off has moved.*optimistic", result.warnings[0])
    summary = latest_report(workspace, get_phenotype(workspace, phenotype.id))
    assert (summary.revision, summary.shown.drawn, summary.warnings) == (1, 399, result.warnings)


def test_a_change_that_has_been_taken_back_leaves_the_figures_current(workspace, cohort, phenotype):
    sample = draw_sample(workspace, cohort, phenotype.id, 400)
    answer_all(workspace, cohort, sample, CASES)
    edited = add_anchor(workspace, cohort, phenotype, Anchor("agitated"), "tester")
    for verdict in ("yes", ""):
        set_label(workspace, phenotype.id, (IDS[70], ""), verdict, "tester")
    restored = restore(workspace, edited, 1, "tester", edited.revision)
    current_fit(workspace, cohort, phenotype.id)
    assert not found(workspace, phenotype, sample).warnings
    changes = compare(workspace, cohort, restored, 2, 3)
    assert (changes.old.sample, changes.new.sample.top) == (None, sample.top)


def test_figures_are_out_of_date_if_the_same_inputs_now_give_another_list(workspace, cohort, phenotype):
    sample = draw_sample(workspace, cohort, phenotype.id, 400)
    answer_all(workspace, cohort, sample, CASES)
    assert "a new release" in found(workspace, phenotype, replace(sample, top=sample.top + 5)).warnings[0]


def test_a_sample_whose_patients_are_all_erased_breaks_nothing(workspace, cohort, phenotype, tmp_path):
    sample = draw_sample(workspace, cohort, phenotype.id, 7)
    rows = verdicts_for(workspace, sample, CASES)
    answer_all(workspace, cohort, sample, CASES)
    request_erasure(workspace, cohort, [patient for patient, _ in rows])
    erase_pending(workspace, cohort.id)
    cohort = get_cohort(workspace, cohort.id)
    with pytest.raises(UserError, match="has been erased"):
        record_sheet(workspace, cohort, phenotype.id, write_sheet(tmp_path / "s.csv", rows), "tester")
    assert verdicts_table(open_review(workspace, sample), cohort).empty
    assert b"Too few cases were read" in report_html(workspace, cohort, phenotype, sample)


def test_a_redraw_loses_no_verdict_and_a_sheet_finds_its_own_sample(workspace, cohort, phenotype, tmp_path):
    first, second = (draw_sample(workspace, cohort, phenotype.id, 60, seed) for seed in (1, 2))
    with pytest.raises(UserError, match="no verdict yet"):
        reported_sample(workspace, phenotype)
    sheet = write_sheet(tmp_path / "a.csv", verdicts_for(workspace, first, CASES)[:50])
    assert "sealed sample 1. 10 of 60 still" in record_sheet(workspace, cohort, phenotype.id, sheet, "tester")
    assert draw_sample(workspace, cohort, phenotype.id, 60, seed=1).id == first.id
    assert reported_sample(workspace, phenotype).id == first.id
    assert "not finished" in found(workspace, phenotype, first).warnings[0]

    with pytest.raises(UserError, match="has verdicts"):
        discard_sample(workspace, first)
    discard_sample(workspace, second)
    assert [sample.number for sample in list_samples(workspace, phenotype.id)] == [1]


def test_a_sheet_is_read_as_people_save_it_or_not_at_all(workspace, cohort, phenotype, tmp_path):
    sample, path = draw_sample(workspace, cohort, phenotype.id, 400), tmp_path / "sheet.csv"
    for rows, cause in [
        ([("0001", "yes"), ("0002", "yse")], "“yse”, for 0002, is not a verdict"),
        ([("0001", "yes"), ("9999", "no")], "“9999” is not in sample 1"),
        ([("0001", "yes"), ("0001", "no")], "two different verdicts"),
        ([("0001", "yes"), ("1.2E+11", "no")], "rounded"),
        ([("0001", "")], "no verdict yet"),
    ]:
        with pytest.raises(UserError, match=cause):
            record_sheet(workspace, cohort, phenotype.id, write_sheet(path, rows), "tester")
    with pytest.raises(UserError, match="one column “verdict”"):
        record_sheet(workspace, cohort, phenotype.id, write_sheet(path, [("0001", "y")], "patient_id,x"), "tester")
    assert not open_review(workspace, sample).answers

    lines = ["Patient ID;Verdict", "0001; Yes ", "0002;Y", "0003;1", "0004;NO", "0005;0", "0006;Unsure", "0007;", ";"]
    path.write_text("\r\n".join(lines), "utf-16")
    record_sheet(workspace, cohort, phenotype.id, path, "tester")
    write_sheet(path, [("0001", ""), ("0002", "no")])
    said = record_sheet(workspace, cohort, phenotype.id, path, "tester", options=SheetOptions(replace=True))
    assert "1 of them changed" in said
    assert open_review(workspace, sample).tally == {"yes": 2, "no": 3, "unsure": 1, "disputed": 0, "unanswered": 394}
    with pytest.raises(UserError, match="verdicts that tester gave"):
        record_sheet(workspace, cohort, phenotype.id, write_sheet(path, [("0001", "no")]), "someone else")


def test_ids_without_their_zeros_are_read_unless_they_could_be_somebody_else(workspace, tmp_path):
    notes = {"001": "Confused.", "000": "Well.", "07": "Well.", "7": "Well.", "08": "Well.", "008": "Well."}
    cohort = import_records(workspace, "padded", records_of(notes)).cohort
    phenotype = create_phenotype(workspace, cohort, "Delirium", Definition.typed(["confused"]), "tester")
    sample, path = draw_sample(workspace, cohort, phenotype.id, 200), tmp_path / "sheet.csv"
    for rows in ([("8", "no")], [("7", "yes"), ("7", "")]):
        with pytest.raises(UserError, match="dropped the leading zeros"):
            record_sheet(workspace, cohort, phenotype.id, write_sheet(path, rows), "tester")
    record_sheet(workspace, cohort, phenotype.id, write_sheet(path, [("1", "yes"), ("0", "no"), ("7", "?")]), "tester")
    given = {ids[0]: answer.verdict for (ids, _), answer in open_review(workspace, sample).answers.items()}
    assert given == {"001": "yes", "000": "no", "7": "unsure"}


def test_no_comment_on_a_sheet_is_lost(workspace, cohort, phenotype, tmp_path):
    sample, path = draw_sample(workspace, cohort, phenotype.id, 400), tmp_path / "sheet.csv"

    def recorded(verdict, comment):
        write_sheet(path, [("0001", verdict, comment)], "patient_id,verdict,comment")
        record_sheet(workspace, cohort, phenotype.id, path, "tester", options=SheetOptions(replace=True))
        row = verdicts_table(open_review(workspace, sample), cohort).set_index("patient_id").loc["0001"]
        return row.outcome, row.first_comment

    assert recorded("yes", "") == ("yes", "")
    assert recorded("yes", "On day 2") == ("yes", "On day 2")
    assert recorded("no", "") == ("no", "On day 2")
    with pytest.raises(UserError, match="comment on 0001"):
        recorded("yes", "x" * 5001)


def test_only_an_editor_can_download_the_verdicts(workspace, cohort, phenotype):
    sample, site = draw_sample(workspace, cohort, phenotype.id, 20), Site(workspace)
    answer_blind(workspace, sample, 0, "yes", "=On day 2", "first reader")
    url = f"/phenotypes/{phenotype.id}/samples/{sample.id}/verdicts.csv"
    assert site.person("Rita", "reviewer", cohort).get(url).status_code == 403
    assert "yes,first reader,'=On day 2" in site.person("Ed", "editor", cohort).get(url).text


def test_only_a_blank_sheet_is_written_over(tmp_path):
    path = tmp_path / "sheet.csv"
    assert set_aside(write_sheet(path, [("1", ""), ("2", "")])) is None
    assert set_aside(write_sheet(path, [("1", "yes"), ("2", "no", "a stray cell"), ("3", "")])).exists()
    assert set_aside(write_sheet(path, [("1", "", "yes")], "patient_id,verdict,mine")).name == "sheet-earlier-2.csv"


def test_a_stratum_of_one_who_cannot_be_judged_costs_no_figure(workspace, cohort, phenotype, tmp_path):
    sample = draw_sample(workspace, cohort, phenotype.id, 400, top=45)
    answer_all(workspace, cohort, sample, CASES)
    (alone,) = (patient for patient in open_review(workspace, sample).patients if patient.stratum == 1)
    answer_blind(workspace, sample, alone.place, "", "", "first reader")
    assert found(workspace, phenotype, sample).views["model"]["ppv"] == Estimate()

    answer_blind(workspace, sample, alone.place, "unsure", "", "first reader")
    result = found(workspace, phenotype, sample)
    assert result.views["model"]["ppv"].estimate == 40 / 44
    assert result.views["unsure_as_yes"]["ppv"].estimate == 41 / 45
    assert all(figures["sensitivity"].estimate for figures in result.groups.values())
    assert "nobody could be judged: Selected, not anchored" in result.warnings[0]
    assert not build_report(workspace, cohort, phenotype, sample).warnings  # it would say how small the stratum is


def test_neither_the_report_nor_the_definition_file_tells_one_small_count_from_another(workspace, cohort, phenotype):
    sample, published = draw_sample(workspace, cohort, phenotype.id, 400, top=44), set()
    for wrong in (0, 3, 6):  # besides the four who are confused by the bill
        answer_all(workspace, cohort, sample, set(IDS[wrong:80]))
        html = re.sub(r"Written by .*", "", report_html(workspace, cohort, phenotype, sample).decode())
        published.add((html, write_definition(workspace, phenotype)))
        take_back_sheet(workspace, sample, last_sheet(workspace, sample).id)
    ((html, file),) = published
    assert "<strong>77% to 100%</strong>†" in html
    assert "† The measured" in html and "* is withheld" in html and "anchors alone" not in html.lower()
    full = report_html(workspace, cohort, phenotype, sample, full=True).decode()
    assert "withheld" not in full.lower() and "count away" not in full
    summary = read_definition(file).validation
    assert "ppv" not in summary.figures and summary.figures["npv"].estimate == round(316 / 356, 4)
    assert summary.cutoff.startswith("the top 44 of 400 patients")
    assert "only as ranges: Precision (PPV) 0.77 to 1.00, Sensitivity" in summary.warnings[-1]

    answer_all(workspace, cohort, sample, set(IDS[7:80]))
    assert build_report(workspace, cohort, phenotype, sample).shown.views["model"]["ppv"].estimate == 33 / 44


def test_a_tiny_cohort_of_stays_with_odd_ids_goes_through_its_own_sheet(workspace, tmp_path):
    stays = [("=1+1", "a", "Confused."), ("=1+1", "-b", "Well."), ("NA", "007", "Well."), ("Ås", "@c", "Well.")]
    notes = [dict(zip(("patient_id", "visit_id", "text"), stay, strict=True)) for stay in stays]
    cohort = import_records(workspace, "tiny", records_of(notes), unit="stay").cohort
    phenotype = create_phenotype(workspace, cohort, "Delirium", Definition.typed(["confused"]), "tester")
    sample = draw_sample(workspace, cohort, phenotype.id, 200)
    sheet = blank_sheet(open_review(workspace, sample), cohort)
    (tmp_path / "s.csv").write_bytes(to_csv(sheet.assign(verdict=np.where(sheet.patient_id == "=1+1", "yes", "no"))))
    record_sheet(workspace, cohort, phenotype.id, tmp_path / "s.csv", "tester")

    assert found(workspace, phenotype, sample).views["model"]["sensitivity"] == Estimate(0.5, 0.5, 0.5)
    report = build_report(workspace, cohort, phenotype, sample).shown
    assert {report.patients, report.selected, report.drawn, *report.blocks.values()} == {None}
    assert {figure for view in report.views.values() for figure in view.values()} == {WITHHELD}
    assert b"Too few cases" in report_html(workspace, cohort, phenotype, sample)


def test_unsure_and_disputed_patients_are_counted_openly(workspace, cohort, phenotype, tmp_path):
    sample = draw_sample(workspace, cohort, phenotype.id, 400, top=44)
    answer_all(workspace, cohort, sample, CASES)
    again = write_sheet(tmp_path / "2.csv", [("0000", "no"), ("0001", "yes"), ("0398", "no"), ("0399", "no")])
    record_sheet(workspace, cohort, phenotype.id, again, "second reader", "second")
    result = found(workspace, phenotype, sample)
    assert (result.kappa, result.review.tally["disputed"]) == (0.5, 1)
    ppv = {name: view["ppv"].estimate for name, view in result.views.items()}
    assert [ppv["model"], ppv["unsure_as_yes"], ppv["unsure_as_no"]] == pytest.approx([39 / 43, 40 / 44, 39 / 44])

    record_sheet(workspace, cohort, phenotype.id, write_sheet(tmp_path / "3.csv", [("0000", "no")]), "judge", "final")
    result = found(workspace, phenotype, sample)
    assert (result.kappa, result.views["model"]["ppv"].estimate, result.warnings) == (0.5, 39 / 44, [])


def test_only_a_tuning_sample_sets_a_cutoff_and_it_tests_nothing(workspace, cohort, phenotype):
    sealed = draw_sample(workspace, cohort, phenotype.id, 100, seed=1)
    answer_all(workspace, cohort, sealed, CASES)
    with pytest.raises(UserError, match="Only a tuning sample"):
        aim_cutoff(workspace, cohort, phenotype, "sensitivity", 0.9)
    twin = draw_sample(workspace, cohort, phenotype.id, 100, seed=1, kind="tuning")
    assert verdicts_for(workspace, twin, CASES) != verdicts_for(workspace, sealed, CASES)

    tuning = draw_sample(workspace, cohort, phenotype.id, 400, kind="tuning")
    answer_all(workspace, cohort, tuning, CASES)
    aim_cutoff(workspace, cohort, phenotype, "sensitivity", 0.9)
    order = current_fit(workspace, cohort, phenotype.id)[1].ranking.order
    assert chosen_cutoff(workspace, phenotype.id).top == np.flatnonzero(order < 80)[71] + 1
    aim_cutoff(workspace, cohort, phenotype, "f1")
    chosen, f1 = chosen_cutoff(workspace, phenotype.id), np.cumsum(order < 80) / (np.arange(1, 401) + 80)
    assert (chosen.top, chosen.aim) == (f1.argmax() + 1, "the best F1")
    assert reported_sample(workspace, phenotype).id == sealed.id
    with pytest.raises(UserError, match="cannot test it"):
        found(workspace, phenotype, tuning)


def test_the_report_stands_alone_and_gives_no_patient_or_small_count_away(workspace, cohort, phenotype):
    sample = draw_sample(workspace, cohort, phenotype.id, 200, seed=3, top=47)
    answer_all(workspace, cohort, sample, CASES)
    answer_blind(workspace, sample, 0, "unsure", "A secret comment", "first reader")
    report = build_report(workspace, cohort, phenotype, sample)
    assert sample.sizes[:2] == [44, 3]
    assert (report.shown.selected, list(report.shown.blocks.values())) == (47, [None, None, 353])
    assert report.shown.decided is report.shown.undecided is None

    sample = replace(sample, knowledge="an ontology (2025)")
    html = report_html(workspace, cohort, replace(phenotype, name="<script>"), sample).decode()
    assert not re.search(r"<script|<link|<img|https?:|url\(|secret|Slept|\b0[0-3]\d\d\b", html)
    for expected in (
        "is synthetic",
        "drawing on an ontology (2025)",
        "anchored by “confused”",
        "Revision 1, on version 1",
        "For the top 47 of 400 patients",
    ):
        assert expected in html


def test_revisions_are_measured_against_gold_labels_that_did_not_train_them(workspace, cohort, phenotype):
    with pytest.raises(UserError, match="no gold labels"):
        gold_standard.measure(workspace, cohort, phenotype.id, 1)
    index = open_index(workspace, cohort).index
    with workspace.write() as db:
        replace_gold_labels(db, phenotype.id, {(own, ""): own in CASES for own in [*index.patient_ids[:200], "gone"]})
    add_anchor(workspace, cohort, phenotype, Anchor("agitated"), "tester")
    set_label(workspace, phenotype.id, (IDS[0], ""), "yes", "tester")
    gold_standard.request_comparison(workspace, cohort, phenotype.id, [1, 2])
    gold_standard.measure_requested(workspace, phenotype.id)

    comparison = gold_standard.stored_comparison(workspace, cohort, phenotype.id)
    assert [(each.patients, each.cases, each.left_out) for each in comparison.measured] == [(199, 79, 1)] * 2
    assert [each.anchors_alone["sensitivity"].estimate for each in comparison.measured] == [39 / 79, 1]
    assert not comparison.out_of_date
    set_cutoff(workspace, cohort, phenotype.id, 30)
    assert gold_standard.stored_comparison(workspace, cohort, phenotype.id).out_of_date
