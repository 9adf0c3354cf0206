import io
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from anchorlab.services.abstraction.exports import values_table
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.phenotypes.phenotypes import get_phenotype
from anchorlab.store.validation import replace_gold_labels


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return io.BytesIO(download.value.path().read_bytes())


@pytest.mark.slow
def test_from_a_published_file_of_reports_to_a_results_package(shared, page):
    page.goto("/imports/new")
    page.locator("input[type=file]").first.set_input_files(shared / "data/formats/indiana_reports.csv.gz")
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("button", name="New phenotype").click(timeout=300_000)  # after the import
    page.get_by_role("dialog").get_by_label("Name").fill("Cardiomegaly")
    page.keyboard.press("Enter")
    expect(page.get_by_role("checkbox", name="cardiomegaly the name")).to_be_checked()
    page.get_by_role("button", name="Add and teach").click()
    page.wait_for_url("**/teach")
    page.get_by_role("link", name="Workbench", exact=True).click()
    expect(page.get_by_role("button", name="Settings of cardiomegaly")).to_be_visible()

    page.get_by_role("link", name="Results", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("of 3,851 patients")
    listed = int(page.locator(".flow .selected .box strong").inner_text().replace(",", ""))
    page.get_by_role("button", name="Download…").click()
    with zipfile.ZipFile(downloaded(page, page.get_by_role("link", name="Download the package"))) as package:
        table = pd.read_csv(package.open("inside-the-hospital/cohort.csv"))
        assert "contained “cardiomegaly”" in package.read("for-publication/methods.txt").decode()
        assert "Table 1" in package.read("for-publication/report.html").decode()
    assert len(table) == listed > 200
    assert table.evidence_sentence[table.basis == "anchor"].str.contains("cardiomegaly", case=False).all()


def test_from_the_results_to_the_errors_and_a_study_cohort(workspace, cohort, phenotype, ward, server, page):
    here = f"/phenotypes/{phenotype.id}"
    page.goto(f"{here}/results")
    expect(page.get_by_role("heading", name="Table 1")).to_be_visible()
    expect(page.get_by_text("has not been validated")).to_be_visible()
    listed = page.locator(".flow .selected .box strong").inner_text()

    page.get_by_role("link", name="Cohort logic").click()
    expect(page.locator("#steps h2")).to_have_text(f"{listed} patients of 150")
    page.get_by_role("button", name="Add a line").click()
    expect(page.locator("#steps")).to_contain_text("Line 2")
    page.keyboard.type("sex:F")
    expect(page.locator("#steps tbody tr")).to_have_count(3)
    women = int(page.locator("#steps tbody strong").last.inner_text())
    assert 0 < women == len(pd.read_csv(downloaded(page, page.get_by_role("button", name="CSV")))) < int(listed)
    page.get_by_label("Name", exact=True).fill("Women")
    page.get_by_role("button", name="Save the logic").click()
    expect(page.get_by_role("link", name="Women")).to_be_visible()
    page.get_by_role("button", name="Make a sub-cohort").click()
    page.wait_for_url(f"**/cohorts/{cohort.id + 1}")
    assert cohort_named(workspace, "Women").counts["patients"] == women

    with workspace.write() as db:
        everyone = ward.records.patients.patient_id
        replace_gold_labels(db, phenotype.id, {(own, ""): own in ward.cases["delirium"] for own in everyone})
    page.goto(f"{here}/errors")
    page.get_by_role("button", name="Show the errors").click()
    group = page.locator("#false_positives li.stack", has_text="The anchor “confused”")
    group.get_by_role("button", name="Remove").dblclick()
    expect(group).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    group.get_by_role("button", name="Read them").click()
    expect(page.get_by_text("False positives against the labels for evaluation")).to_be_visible()
    assert get_phenotype(workspace, phenotype.id).definition == phenotype.definition


def test_fields_are_defined_and_then_filled_in_by_keyboard(workspace, cohort, phenotype, server, page):
    server.settled(phenotype.id)
    page.goto(f"/phenotypes/{phenotype.id}/fields")
    for name, kind in [("State", "A choice"), ("Days", "A number")]:
        page.get_by_role("button", name="Add a field").click()
        page.keyboard.type(name)
        page.get_by_label(kind).check()
        if kind == "A choice":
            page.get_by_role("dialog").get_by_label("Choices").fill("Calm\nConfused")
        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.get_by_role("rowheader", name=name)).to_be_visible()
    page.get_by_role("link", name="Abstract the list").click()
    expect(page.locator("#card h2")).to_be_visible()
    patient = page.locator("#card h2").inner_text()

    def press(keys, then_focused):
        for key in keys:
            page.keyboard.press(key)
        expect(page.get_by_label(then_focused, exact=True)).to_be_focused()

    press(["f"], "State")
    press(["C", "o", "Enter"], "Passage for State")
    press(["ArrowDown", "Enter"], "Days")
    press(["x", "Enter"], "Days")
    expect(page.get_by_text("“x” is not a number")).to_be_visible()
    press(["Backspace", "3", "Enter"], "Passage for Days")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Passage for Days")).not_to_be_focused()
    page.keyboard.press("y")
    expect(page.locator("#saving")).to_have_text("Saved: yes")
    expect(page.get_by_label("Days", exact=True)).to_have_value("")

    (row,) = values_table(workspace, cohort, phenotype.id)[1].itertuples()
    assert (f"Patient {row.patient_id}", row.is_case, row.state, row.days) == (patient, "yes", "Confused", "3")
    assert "confused" in row.state_passage.lower() and row.days_passage == ""
