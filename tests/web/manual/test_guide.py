"""Follow the guide in a browser. With MANUAL_IMAGES=docs/images, this redraws its pictures."""

import re

import pytest
from playwright.sync_api import expect

from anchorlab.core.synthetic.generator import generate_ward
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.validation.samples import list_samples
from tests.support.pictures import picture
from tests.support.sampling import answer_all

pytestmark = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])


@pytest.mark.slow
def test_the_guide_leads_from_a_spreadsheet_to_a_release(knowledge, workspace, server, page, tmp_path):
    def choose(name, role="link"):
        page.get_by_role(role, name=name, exact=True).first.click()

    ward = generate_ward(patients=600)
    page.set_viewport_size({"width": 1200, "height": 660})
    columns = {"patient_id": "Hospital no", "time": "Written", "note_type": "Note type", "text": "Note"}
    notes = ward.records.notes[list(columns)].sample(40, random_state=0)
    notes.rename(columns=columns).to_csv(tmp_path / "Ward notes.csv", index=False)
    page.goto("/")
    choose("Import records")
    page.wait_for_url("**/imports/new")
    page.set_input_files("[name=files]", tmp_path / "Ward notes.csv")
    expect(page.get_by_label("Read hospital_no as")).to_have_value("patient_id")
    picture(page, "guide-import.png", "section:has(#sheet-0)")

    cohort = import_records(workspace, "Ward", ward.records, synthetic=True).cohort
    page.goto("/")
    choose("New phenotype", "button")
    page.get_by_role("dialog").get_by_label("Name").fill("Wound infection")
    choose("Create", "button")
    expect(page.get_by_role("heading", name="Words in the notes")).to_be_visible()
    picture(page, "guide-describe.png")

    choose("Add and teach", "button")
    page.wait_for_url("**/teach")
    phenotype_id = int(page.url.split("/")[-2])
    expect(page.locator("#card mark").first).to_be_visible()
    picture(page, "guide-teach.png")

    choose("Workbench")
    page.get_by_label("Not anchored").check()
    expect(page.locator("#patient")).to_contain_text("score 0.")
    expect(page.locator("#patient mark").first).to_be_attached()
    picture(page, "guide-list.png")

    choose("Validate")
    page.get_by_label("Patients to read").fill("100")
    choose("Draw the sample", "button")
    expect(page.get_by_role("link", name="Review blind")).to_be_visible()
    (sample,) = list_samples(workspace, phenotype_id)
    answer_all(workspace, cohort, sample, ward.cases["surgical site infection"])
    page.reload()
    expect(page.locator("#sample")).to_contain_text("Sensitivity")
    picture(page, "guide-check.png", "#sample")

    choose("Results")
    expect(page.get_by_text("How they were found")).to_be_visible()
    picture(page, "guide-results.png")

    choose("History")
    choose("Release…", "button")
    choose("Release", "button")
    expect(page.locator("#releases")).to_contain_text("1.0")
    picture(page, "guide-release.png", "#releases")

    page.goto("/")
    choose("Library")
    expect(page.get_by_role("heading", name="Starters")).to_be_visible()
    picture(page, "guide-library.png", "#starters", tallest=260)


def test_help_opens_the_manual_beside_the_page_and_it_can_be_searched(server, page):
    page.set_viewport_size({"width": 1024, "height": 640})
    page.goto("/library")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Help").click()
    expect(opened.value.get_by_role("heading", name="The library")).to_be_in_viewport()
    assert page.url.endswith("/library")

    page.goto(opened.value.url)
    page.wait_for_function("() => document.querySelector('article img').naturalWidth > 0")
    page.get_by_role("searchbox").fill("single sign-on")
    page.keyboard.press("Enter")
    page.locator("article").get_by_role("link").first.click()
    expect(page).to_have_url(re.compile("/manual/administration/accounts#single-sign-on$"))
    expect(page.get_by_role("heading", name="Single sign-on")).to_be_in_viewport()
