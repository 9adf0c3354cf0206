import json
import re

import pytest
from playwright.sync_api import expect

from anchorlab.core.anchors.definition import Definition, Sources, Window
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.phenotypes import create_phenotype, edit_definition
from tests.support.building import definition_of, records_of
from tests.support.serving import eventually


def add_anchor(page, text):
    page.get_by_role("combobox", name="Add an anchor").fill(text)
    page.keyboard.press("Enter")


def listed(page):
    return page.locator("#rows .id").all_inner_texts()


def exported(page, name):
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path().read_text("utf-8-sig")


def test_the_anchor_loop_survives_a_restart(cohort, server, page):
    page.goto("/")
    expect(page.get_by_text("synthetic")).to_be_visible()
    page.get_by_role("button", name="New phenotype").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Delirium")
    page.get_by_role("button", name="Create").click()
    page.get_by_role("link", name="Skip to the workbench").click()
    expect(page.locator("#rows > li")).to_have_count(30)
    unranked = listed(page)

    add_anchor(page, "confussedd")
    expect(page.locator("#anchor-form .error")).to_contain_text("matches no patient")
    expect(page.locator("#anchor-box")).to_have_value("confussedd")
    page.locator("#anchor-form .error").get_by_role("button", name="confused", exact=True).click()
    expect(page.locator("#toast")).to_contain_text("Added “confused”")
    assert listed(page) != unranked

    # The open patient and half-typed text survive the next fit.
    page.locator("#rows > li").nth(2).click()
    patient = listed(page)[2]
    expect(page.locator("#patient h2")).to_have_text(f"Patient {patient}")
    suggestion = page.locator("#weights .suggestion").first
    accepted = suggestion.get_attribute("data-anchor")
    suggestion.hover()
    expect(page.locator("#examples mark").first).to_be_visible()
    page.locator("#anchor-box").fill("z")
    suggestion.get_by_title("Add as an anchor").click()
    expect(page.locator("#toast")).to_contain_text(f"Added “{accepted}”")
    expect(page.locator("#anchor-box")).to_have_value("z")
    expect(page.locator("#patient h2")).to_have_text(f"Patient {patient}")

    page.locator("#rows > li").first.click()
    order = listed(page)
    for key in "+bj-":
        page.keyboard.press(key)
    expect(page.locator("#rows .verdict:visible")).to_have_text(["yes", "no"])
    expect(page.locator("#relabelled")).to_be_visible()
    assert listed(page) == order
    page.keyboard.press("u")
    expect(page.locator("#rows .verdict:visible")).to_have_text(["yes"])

    anchors = [anchor["text"] for anchor in json.loads(exported(page, "Definition"))["definition"]["anchors"]]
    assert anchors == ["confused", accepted]
    ranking = exported(page, "Ranked list")
    assert [line.split(",")[0] for line in ranking.splitlines() if line.endswith(",yes")] == [order[0]]
    assert exported(page, "Weights").count("\n") > 3

    page.get_by_label("Show only").select_option("Bookmarked")
    expect(page.locator("#rows .id")).to_have_text([order[0]])
    assert order[0] not in page.url
    server.restart()
    page.reload()
    expect(page.locator("#anchor-list mark")).to_have_text(anchors)
    expect(page.locator("#rows .id")).to_have_text([order[0]])
    expect(page.locator("#patient .verdict")).to_have_text("yes")
    assert exported(page, "Ranked list") == ranking
    page.go_back()
    expect(page.locator("#rows > li")).to_have_count(30)
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_what_users_wrote_stays_text(workspace, page):
    markup = "<img src=x onerror=alert(1)>"
    notes = {f"{markup}{number}": f"Fell & hit {markup} head" if number < 2 else "Well" for number in range(6)}
    cohort = import_records(workspace, markup, records_of(notes)).cohort
    phenotype = create_phenotype(workspace, cohort, f'"{markup}', Definition.typed(["fell"]), "a")
    page.goto(f"/phenotypes/{phenotype.id}?tab=anchored")
    expect(page.locator("#patient .timeline p")).to_have_text(f"Fell & hit {markup} head")
    expect(page.locator("#rows .id").first).to_contain_text(markup)
    expect(page.locator("img[src=x]")).to_have_count(0)

    page.locator("#patient .timeline p").evaluate(
        "p => getSelection().setBaseAndExtent(p.lastChild, p.lastChild.length - 4, p.lastChild, p.lastChild.length)"
    )
    page.get_by_role("button", name="Add as anchor").click()
    expect(page.locator("#anchor-list mark")).to_have_text(["fell", "head"])
    assert json.loads(exported(page, "Definition"))["name"] == f'"{markup}'


def test_phenotypes_are_renamed_copied_and_deleted(phenotype, page):
    def choose(item, name=None):
        page.locator("#phenotype-menu").click()
        page.get_by_role("button", name=item).click()
        if name:
            page.get_by_role("dialog").get_by_label("Name").fill(name)
        page.locator("dialog[open] button").last.click()

    page.goto(f"/phenotypes/{phenotype.id}")
    choose("Make a copy", "Delirium")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("already has a phenotype")
    page.keyboard.press("Escape")
    choose("Make a copy", "Second")
    expect(page.locator("#phenotype-menu")).to_have_text("Second")
    choose("Rename", "Third")
    expect(page.locator("#phenotype-menu")).to_have_text("Third")
    choose("Delete")
    expect(page.get_by_role("rowheader").get_by_role("link")).to_have_text(["Delirium"])


@pytest.mark.slow
def test_quick_keys_a_lost_connection_and_an_old_link_mislead_nobody(workspace, phenotype, server, page):
    page.goto(f"/phenotypes/{phenotype.id}?patient=99-3")  # from before an import
    expect(page.locator("#rows > li")).to_have_count(30)
    first, second = listed(page)[:2]
    expect(page.locator("#patient h2")).to_have_text(f"Patient {first}")
    page.evaluate(
        "for (const key of 'bb+') document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    )
    expect(page.locator("#patient .verdict")).to_have_text("yes")
    expect(page.locator("[data-act=bookmark]")).to_have_attribute("aria-pressed", "false")

    server.stop()
    page.keyboard.press("j")
    expect(page.locator("#patient")).to_contain_text("cannot be reached")
    server.start()
    expect(page.locator("#patient h2")).to_have_text(f"Patient {second}")

    server.stop()
    expect(page.locator("#status")).to_have_text("Not connected")
    page.keyboard.press("u")
    expect(page.locator("#toast")).to_contain_text("cannot be reached")
    for anchors in (["confused", "agitated"], ["confused"]):
        edit_definition(workspace, phenotype.id, lambda _, new=anchors: Definition.typed(new), "Edited", "other")
    server.start()
    expect(page.locator("#toast")).to_contain_text("After 2 changes")

    # Undo is offered only while it would take back what the message names.
    toast = page.locator("#toast")
    add_anchor(page, "disoriented")
    expect(toast).to_contain_text("Added “disoriented”")
    toast.get_by_role("button", name="Undo").click()
    expect(toast).to_contain_text("fewer")
    expect(toast.get_by_role("button")).to_have_text(["Redo"])
    add_anchor(page, "muddled")
    expect(toast.get_by_role("button", name="Undo")).to_be_visible()
    page.locator("[data-act=no]").click()
    expect(page.locator("#patient .verdict")).to_have_text("no")
    assert toast.get_by_role("button").count() == 0


def test_a_late_list_does_not_bring_back_the_fit_before_an_edit(phenotype, page):
    page.goto(f"/phenotypes/{phenotype.id}")
    expect(page.locator("#patient h2")).to_be_visible()
    held = []
    page.route(re.compile(r"/(patients|anchors)\?fit="), lambda route: held.append(route))
    page.get_by_role("searchbox").fill("calm")
    eventually(lambda: page.wait_for_timeout(30) or held)
    old_fit = held[0].request.url.partition("?")[2]
    add_anchor(page, "agitated")
    eventually(lambda: page.wait_for_timeout(30) or not held[-1].request.url.endswith(old_fit))

    with page.expect_request(re.compile(r"/patients/")):  # the late list opens its first patient
        held.pop(0).continue_()
    with page.expect_request(re.compile(r"/patients\?")) as next_list:
        for route in held.copy():
            route.continue_()
    assert next_list.value.url.partition("?")[2] != old_fit


def test_a_live_phenotype_says_so_and_gives_no_unseen_anchor_as_a_reason(workspace, page):
    notes = [
        {"patient_id": f"p{number}", "time": time, "text": text}
        for number in range(12)
        for time, text in [
            ("2020-01-01", "Confused." if number < 3 else "Calm."),
            ("2020-01-03", "Agitated." if number < 4 else "Well."),
        ]
    ]
    codes = [{"patient_id": "p0", "source": "icd10", "code": "F05", "time": "2020-01-01"}]
    cohort = import_records(workspace, "ward", records_of(notes, codes)).cohort
    live = Sources(training_only=("icd10",), as_of=Window(end_hours=6))
    definition = definition_of("confused", "agitated", "icd10:F05", learn_from=live)
    page.goto(f"/phenotypes/{create_phenotype(workspace, cohort, 'Live', definition, 'a').id}?tab=anchored")
    expect(page.locator("#as-of")).to_contain_text("only until 6 hours after the first record, and never see “icd10”")
    page.locator("#rows .id", has_text="p0").click()
    expect(page.locator("#unseen mark")).to_have_count(2)
    expect(page.locator("#unseen")).to_contain_text("agitated")
    expect(page.locator(".why", has_text="Why:").locator("mark.anchor")).to_have_text(["confused"])

    page.get_by_role("button", name="Settings", exact=True).click()
    page.get_by_role("button", name="How early").click()
    expect(page.locator("#how-early svg")).to_be_in_viewport(ratio=1)
