import pytest
from playwright.sync_api import expect

from anchorlab.core.anchors.definition import Sources, Window
from anchorlab.services.phenotypes.cutoffs import chosen_cutoff
from anchorlab.services.phenotypes.phenotypes import create_phenotype, get_phenotype
from anchorlab.services.scoring.phenotype_table import SCORE_RELEASES, released_table
from anchorlab.services.scoring.releases import create_release
from anchorlab.services.scoring.score import read_model_at
from anchorlab.store import jobs
from tests.support.building import definition_of
from tests.support.serving import eventually


@pytest.mark.slow
@pytest.mark.parametrize("database_url", [None])
def test_a_clinician_sets_a_moment_and_releases(workspace, cohort, server, page):
    phenotype = create_phenotype(workspace, cohort, "Delirium", definition_of("confused", "icd10:F05"), "tester")
    dementia = create_phenotype(workspace, cohort, "Dementia", definition_of("dementia"), "tester")
    create_release(workspace, cohort, dementia, "1.0", "tester")
    here = f"/phenotypes/{phenotype.id}"
    page.goto(here)
    page.get_by_role("button", name="Settings", exact=True).click()
    page.get_by_text("Advanced").click()
    page.get_by_label("For training only: icd10").check()
    page.get_by_label("Score as of a moment").check()
    page.get_by_label("hours after").fill("72")
    page.get_by_label("Known by then: asa").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#sheet")).to_be_hidden()
    meant = Sources(training_only=("icd10",), as_of=Window(end_hours=72), known_early=("asa",))
    assert get_phenotype(workspace, phenotype.id).definition.learn_from == meant
    server.settled(phenotype.id)

    page.goto(f"{here}/history")
    page.get_by_role("button", name="Release…").click()
    page.get_by_role("button", name="Release", exact=True).click()
    with page.expect_download() as download:
        page.locator("#releases").get_by_role("link", name="Download").click()
    scorer = read_model_at(download.value.path())
    assert (scorer.origin.release, scorer.definition.learn_from) == ("1.0", meant)

    page.goto(here)
    page.get_by_role("button", name="Scores…").click()
    expect(page.locator("#findings tbody th")).to_have_text(["Delirium 1.0", "Dementia 1.0"])
    expect(page.locator("#steps tbody tr").last).to_contain_text("Whole record")
    page.get_by_role("button", name="How early").click()
    expect(page.locator("#how-early tbody tr")).to_have_count(3)

    page.goto(f"/cohorts/{cohort.id}")
    page.get_by_role("link", name="Released phenotypes").click()
    table = released_table(workspace, cohort)
    counts = [str(table[f"{name} (1.0)"].sum()) for name in ("Delirium", "Dementia")]
    expect(page.locator("#released td.number")).to_have_text(counts)

    page.goto("/api/docs")
    page.locator("#score_records").get_by_role("link", name="ToScore").click()
    expect(page.locator("#ToScore")).to_contain_text("list of NewRecord")


@pytest.mark.parametrize("database_url", [None])
def test_the_cutoff_is_moved_by_key_pointer_or_number_and_the_export_follows(workspace, phenotype, server, page):
    def top_is(wanted):
        eventually(lambda: getattr(chosen_cutoff(workspace, phenotype.id), "top", None) == wanted)

    page.goto(f"/phenotypes/{phenotype.id}")
    slider, size = page.get_by_role("slider"), page.get_by_label("Select the top")
    expect(page.locator("#cutoff")).to_contain_text("suggested")
    slider.press("End")
    top_is(150)
    slider.click(position={"x": 18, "y": 15})
    assert int(size.input_value()) < 40
    top_is(int(size.input_value()))
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#cutoff")).to_contain_text("suggested")
    size.fill("999")
    size.press("Enter")
    expect(page.locator("#cutoff .error")).to_contain_text("from 1 to 150")
    size.fill("25")
    size.press("Enter")
    top_is(25)
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Selected patients (CSV)").click()
    assert len(download.value.path().read_text("utf-8-sig").splitlines()) == 26


@pytest.mark.parametrize("database_url", [None])
def test_a_waiting_page_does_not_ask_again_for_a_cancelled_job(workspace, cohort, phenotype, server):
    create_release(workspace, cohort, phenotype, "1.0", "tester")
    with workspace.write() as db:
        jobs.enqueue(db, SCORE_RELEASES, cohort.id, cohort.id, "long")
        jobs.change_job(db, jobs.latest_job(db, SCORE_RELEASES, cohort.id), state="cancelled")
    url = f"/cohorts/{cohort.id}/released"
    polled = server.client.get(url, headers={"HX-Request": "true"}).text
    assert "was cancelled" in polled
    assert "load delay" not in polled
    assert "are being applied" in server.client.get(url).text
