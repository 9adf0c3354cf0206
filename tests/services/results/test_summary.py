import io
import re
import zipfile

import pandas as pd
import pytest

from anchorlab.core.anchors.definition import Definition
from anchorlab.core.errors import UserError
from anchorlab.services.admin.erase import erase_pending, request_erasure
from anchorlab.services.phenotypes.cutoffs import set_cutoff
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.phenotypes import create_phenotype, get_phenotype
from anchorlab.services.phenotypes.term_answers import answer_term
from anchorlab.services.results.answer_keys import answer_key, mark_seen
from anchorlab.services.results.summary import current_package, make_package
from anchorlab.services.results.withheld import withheld_results
from anchorlab.services.sharing.definition_files import read_definition
from anchorlab.services.validation.blind_review import answer_blind
from anchorlab.services.validation.samples import draw_sample
from tests.support.sampling import answer_all

CASES = {f"{row:04}" for row in range(80)}


def test_the_package_holds_each_patients_sentence_and_keeps_it_out_of_what_is_published(
    anchorlab, workspace, cohort, phenotype, tmp_path
):
    answer_term(workspace, phenotype.id, "agitated", "yes", "tester")
    set_cutoff(workspace, cohort, phenotype.id, 47)
    answer_all(workspace, cohort, draw_sample(workspace, cohort, phenotype.id, 400), CASES)
    said = anchorlab("results", "--cohort", "ward", "--phenotype", "Delirium", "--out", tmp_path / "results.zip")
    assert "how the list was found" in said.err
    with zipfile.ZipFile(tmp_path / "results.zip") as archive:
        files = {name: archive.read(name).decode("utf-8-sig") for name in archive.namelist() if "xlsx" not in name}
        workbook = pd.read_excel(archive.open("inside-the-hospital/cohort.xlsx"), dtype=object, engine="calamine")

    table = pd.read_csv(io.StringIO(files["inside-the-hospital/cohort.csv"]), dtype="str").set_index("patient_id")
    assert len(table) == 47
    assert workbook.patient_id.tolist() == table.index.tolist()  # text, with its leading zeros
    wanted = ["evidence_sentence", "first_evidence", "age", "rank_attribute"]
    assert table.loc["0002", wanted].tolist() == [
        "She was confused and agitated.",
        "2024-01-03T08:00:00",
        "52",
        "'=Major",
    ]
    assert table.evidence_sentence[table.basis == "model"].str.contains("gitated").tolist() == [True] * 3

    published = " ".join(text for name, text in files.items() if name.startswith("for-publication"))
    assert not re.search(r"<script|<link|<img|url\(|She was|\b0[0-3]\d\d\b", published)
    assert "47 of 400 patients" in published and ">44<" not in published
    assert ">44<" in files["inside-the-hospital/report.html"]
    methods = files["for-publication/methods.txt"]
    assert not re.search(r"\b([\d.]+%) to \1", methods)
    assert "contained “confused”" in methods and "positive predictive value was in the range" in methods
    assert (current_fit(workspace, cohort, phenotype.id)[1].ranking.knowledge or "no medical knowledge") in methods


def test_results_are_kept_until_what_they_rest_on_changes(workspace, cohort, phenotype):
    def current():
        return current_package(workspace, cohort, get_phenotype(workspace, phenotype.id))

    assert current() is None
    assert make_package(workspace, phenotype.id) == current()
    assert "was not validated" in current().published.methods
    set_cutoff(workspace, cohort, phenotype.id, 60)
    assert current() is None
    make_package(workspace, phenotype.id)
    other = create_phenotype(workspace, cohort, "Hip", Definition.typed(["op:hip"]), "tester")
    set_cutoff(workspace, cohort, other.id, 200)
    current_fit(workspace, cohort, other.id)
    assert current() is None
    (row,) = make_package(workspace, phenotype.id).full.description.overlap
    assert (row.title, row.selected + row.others) == ("Hip", 200)
    assert "op:hip,2024" in make_package(workspace, other.id).cohort_csv.decode()

    request_erasure(workspace, cohort, ["0002"])
    erase_pending(workspace, cohort.id)
    assert not list(workspace.derived.rglob("cohort_csv*"))


def test_an_earlier_lists_size_is_withheld_if_it_differs_by_a_few(workspace, cohort, phenotype):
    set_cutoff(workspace, cohort, phenotype.id, 44)
    answer_all(workspace, cohort, draw_sample(workspace, cohort, phenotype.id, 400), CASES)
    set_cutoff(workspace, cohort, phenotype.id, 47)
    package = make_package(workspace, phenotype.id)
    assert "earlier selection (the top 44 of 400" in package.full.methods
    assert "earlier selection" in package.published.methods and "44" not in package.published.methods
    assert read_definition(package.definition_file).validation is None
    assert any("No row for" in phrase for phrase in withheld_results(package))


def test_the_methods_own_up_to_what_weakens_the_validation(workspace, cohort, phenotype):
    sample = draw_sample(workspace, cohort, phenotype.id, 100)
    answer_blind(workspace, sample, 0, "yes", "", "bo")
    assert "Not all of it had been reviewed" in make_package(workspace, phenotype.id).published.methods

    sample = draw_sample(workspace, cohort, phenotype.id, 120)
    answer_all(workspace, cohort, sample, CASES)
    answer_blind(workspace, sample, 0, "unsure", "", "bo")
    package = make_package(workspace, phenotype.id)
    assert "one of 2 samples" in package.published.methods and "unsettled disagreement" in package.published.methods
    assert not re.search("Not all|optimistic|adjudication", package.published.methods)
    assert "No number for: kappa, the records without a definite verdict" in withheld_results(package)

    answer_blind(workspace, sample, 0, "no", "", "cy", adjudicating=True)
    mark_seen(workspace, phenotype.id, answer_key(workspace, phenotype.id, sample.number))
    methods = make_package(workspace, phenotype.id).published.methods
    assert "settled by adjudication" in methods and "may be optimistic" in methods and "unsettled" not in methods


def test_an_empty_list_says_what_to_do(workspace, cohort):
    with pytest.raises(UserError, match="Add an anchor"):
        make_package(workspace, create_phenotype(workspace, cohort, "Empty", Definition(), "tester").id)
