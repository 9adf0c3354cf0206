"""The settings sheets, the code tree and the check-up, in a browser."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from anchorlab.core.anchors.definition import Anchor, Certainty, Definition, Scope, Sources, Window
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.anchors import anchoring_of
from anchorlab.services.phenotypes.phenotypes import create_phenotype, edit_definition, get_phenotype
from tests.support.building import records_of
from tests.support.serving import eventually

pytestmark = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])


@pytest.fixture
def definition(workspace, phenotype):
    return lambda: get_phenotype(workspace, phenotype.id).definition


def save(page, button="Save"):
    page.locator("#sheet").get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#sheet")).to_be_hidden()


def test_an_anchors_settings_are_counted_saved_and_shown_again(workspace, cohort, phenotype, page, definition):
    tied = Definition((Anchor("confused", certainty=Certainty(by_cluster=((1, 3), (2, 2)))),), clustering="gone")
    edit_definition(workspace, phenotype.id, lambda _: tied, "Tied", "tester")
    page.goto(f"/phenotypes/{phenotype.id}")
    sheet, trial = page.locator("#sheet"), page.locator("#trial")
    page.get_by_label("Settings of confused").click()
    for cluster in (1, 2):
        sheet.get_by_label(f"Cluster {cluster}").uncheck()
    sheet.get_by_label("At least", exact=True).fill("0")
    expect(trial).to_contain_text("whole number from 1")
    sheet.get_by_label("At least", exact=True).fill("2")
    twice = anchoring_of(workspace, cohort, Definition((Anchor("confused", certainty=Certainty(2)),)))
    expect(trial).to_contain_text(f"Anchors {twice.anchored.sum()} patients, with {(twice.nearness > 0).sum()} near")

    sheet.get_by_label("Also require").fill("age>=50")
    sheet.get_by_label("Counted by").select_option("day")
    sheet.get_by_label("Accept fewer").check()
    sheet.get_by_label("hypothetical").check()
    sheet.locator("[name=note_types][value=nursing]").check()
    sheet.get_by_label("Only within").check()
    sheet.get_by_label("Time zero is").select_option("attribute:surgery_time")
    sheet.locator("[name=end]").fill("7")
    sheet.get_by_label("Unit of time").select_option("days")
    save(page)
    scope = Scope(("nursing",), (), Window("surgery_time", 0, 168))
    wanted = Anchor("confused & age>=50", False, scope, Certainty(2, "day", (), 1, 2), ("hypothetical",))
    assert definition() == Definition((wanted,))

    revision = get_phenotype(workspace, phenotype.id).revision
    page.get_by_label("Settings of confused & age").click()
    save(page)
    assert get_phenotype(workspace, phenotype.id).revision == revision

    page.get_by_role("combobox", name="Add an anchor").fill("peritoneal spread")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Add it with other settings").click()
    expect(trial).to_contain_text("only where it does not count")
    sheet.get_by_label("negated").check()
    save(page, "Add")
    assert definition().anchors[1] == Anchor("peritoneal spread", also_counts=("negated",))
    expect(page.locator("#anchor-box")).to_have_value("")


def test_a_phenotypes_settings_codes_and_checkup(workspace, phenotype, page, definition):
    page.goto(f"/phenotypes/{phenotype.id}")
    sheet, time = page.locator("#sheet"), page.locator("#time")
    page.get_by_role("button", name="Settings", exact=True).click()
    time.get_by_label("Only within").check()
    time.get_by_label("Time zero is").select_option("event")
    time.get_by_label("The event that is").fill("procedure:levitation")
    sheet.get_by_role("button", name="Save").click()
    expect(sheet.get_by_role("alert")).to_contain_text("No patient has this time zero")
    time.get_by_label("The event that is").fill("drug:metronidazole")
    without = time.get_by_title("List them in a new tab")
    with page.expect_popup() as popup:
        without.click()
    expect(popup.value.locator("#total-all")).to_have_text(without.inner_text().split()[0])
    popup.value.close()

    sheet.get_by_label("New in this stay").check()
    sheet.get_by_label("vital", exact=True).uncheck()
    sheet.get_by_text("Advanced").click()
    sheet.get_by_label("Your own limits").fill("age > 65\nASA >= 3\n")
    sheet.get_by_label("must ignore").fill("muddled")
    sheet.get_by_label("Resample").check()
    others = Definition.typed(["confused", "disoriented"])
    edit_definition(workspace, phenotype.id, lambda _: others, "Meanwhile", "someone else")
    save(page)
    assert definition() == replace(
        others,
        period="this_stay",
        window=Window("drug:metronidazole", 0),
        learn_from=Sources(left_out=("vital",), cut_points=(("age", (66,)), ("asa", (3,)))),
        hidden=("muddled",),
        resample_anchored=True,
    )
    edit_definition(workspace, phenotype.id, lambda _: others, "Back", "tester")

    page.get_by_role("button", name="Codes").click()
    sheet.get_by_label("Search the codes").fill("organic symptomatic")
    block = sheet.locator(".branch", has_text="icd10:F00-F09")
    expect(block.locator(".branch").first).to_be_visible()
    patients = block.locator(".number").last.inner_text()
    sheet.get_by_label("Add icd10:F00-F09").click()
    expect(page.locator("#anchor-list [data-anchor='icd10:F00-F09'] .number")).to_have_text(patients)
    page.get_by_role("button", name="Close").first.click()

    page.get_by_role("button", name="Check-up").click()
    findings = sheet.locator("section").first
    findings.get_by_role("link", name="Review 10 at random").click()
    for key in "yyyyyyynnn":
        expect(page.locator("#card h2")).to_be_visible()
        page.keyboard.press(key)
    expect(page.locator("#no-card")).to_contain_text("the last of them")
    expect(page.locator("#progress")).to_contain_text("10 reviewed")
    page.get_by_role("link", name="Back to the check-up").click()
    expect(findings).to_contain_text("70% (95% interval 35% to 93%)")
    findings.get_by_role("button", name="Require 2").click()
    eventually(lambda: definition().anchors[0].certainty.threshold == 2)
    expect(page.locator("#anchor-list")).to_contain_text("×2")


@pytest.mark.slow
def test_the_box_asks_for_a_unit_and_settings_hold_many_attributes(workspace, page):
    results = [("3.1", "mg/dL"), ("0.9", "mg/dL"), ("71", "umol/L")]
    events = [
        {"patient_id": str(number), "source": "lab", "code": "creatinine", "value": value, "unit": unit}
        for number, (value, unit) in enumerate(results)
    ]
    patients = [{"patient_id": "0"} | {f"item {number}": "x" for number in range(600)}]
    import_records(workspace, "wide", records_of({"0": "Well."}, events, patients))
    phenotype = create_phenotype(workspace, cohort_named(workspace, "wide"), "Kidney", Definition(), "tester")
    page.goto(f"/phenotypes/{phenotype.id}")
    page.get_by_role("combobox", name="Add an anchor").fill("lab:creatinine>2")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="lab:creatinine>2 mg/dL").click()
    expect(page.locator("#anchor-list [data-anchor='lab:creatinine>2 mg/dL'] .number")).to_have_text("1")

    page.get_by_role("button", name="Settings", exact=True).click()
    page.locator("#sheet").get_by_label("item 599", exact=True).uncheck()
    save(page)
    assert get_phenotype(workspace, phenotype.id).definition.learn_from.left_out == ("item 599",)
