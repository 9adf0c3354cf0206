"""To redraw the manual's pictures: MANUAL_IMAGES=docs/images pytest tests/web/pages/test_explore.py -k ward"""

import re
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

from anchorlab.core.anchors.definition import Certainty, Definition, Scope
from anchorlab.core.explore.cohort_map import MapSettings
from anchorlab.services.admin.demo import ensure_demo
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.maps.maps import map_now
from anchorlab.services.phenotypes.phenotypes import create_phenotype, get_phenotype
from tests.support.building import records_of
from tests.support.layout import overflowing
from tests.support.pictures import picture
from tests.support.topics import TOPICS, topic_notes

pytestmark = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])

SECTIONS = ("communication senses", "knowledge development psychological")
MARKUP = '<a href="/x">mind</a> <b>'


def number_in(locator):
    return int(re.search(r"\d[\d,]*", locator.inner_text())[0].replace(",", ""))


def counted(page, change):
    """The patients that the word on trial anchors once a change has been counted."""
    with page.expect_response("**/trial") as answer:
        change()
    count = re.search(r"Anchors [\d,]+ patients?", answer.value.text())[0]
    expect(page.locator("#outcome strong")).to_have_text(count)
    return number_in(page.locator("#outcome strong"))


def downloaded(page, name):
    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path()


@pytest.mark.slow
def test_a_word_is_found_tested_and_added_on_the_demo_ward(workspace, server, page):
    cohort = ensure_demo(workspace)
    phenotype = create_phenotype(workspace, cohort, "Hearing loss", Definition(), "tester")
    page.set_viewport_size({"width": 1366, "height": 860})
    page.goto(f"/phenotypes/{phenotype.id}/explore")
    for name in ("nursing", *SECTIONS):
        page.get_by_role("checkbox", name=name).check()
    page.get_by_role("button", name="Make the map").click()
    expect(page.locator("#map .scatterlayer .point")).to_have_count(cohort.counts["rows"], timeout=300_000)

    heaviest = "[data-anchor^='hearing']:first-child"
    cloud = page.locator("#clouds article", has=page.locator(heaviest)).first
    expect(cloud.locator("input")).to_have_value(re.compile("hearing|deaf"))
    expect(cloud.locator("[data-anchor]")).to_have_count(40)
    cluster, text = int(cloud.get_attribute("data-cluster")), cloud.locator(heaviest).get_attribute("data-anchor")
    cloud.locator(heaviest).press("Enter")
    once = number_in(page.locator("#outcome strong"))
    stars = page.locator("#map .scatterlayer .trace").last.locator(".point")
    expect(stars).to_have_count(once)
    thrice = counted(page, lambda: page.get_by_label("Threshold for all clusters").fill("3"))
    by_cluster = counted(page, lambda: page.get_by_label(f"Threshold for cluster {cluster}", exact=True).fill("1"))
    assert thrice < by_cluster <= once
    cloud.evaluate("cloud => cloud.scrollIntoView()")
    picture(page, "explore.png")
    page.get_by_role("radio", name="3+").check()
    expect(stars).to_have_count(thrice)
    page.get_by_role("button", name="Add anchor").click()
    expect(page.locator("#present button")).to_have_text(f"{text} {by_cluster}")

    page.get_by_label("A word or code to test").fill("deaf")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Use the thresholds of").click()
    expect(page.get_by_label("Threshold for all clusters")).to_have_value("3")
    page.get_by_label("Accept", exact=True).fill("2")
    page.get_by_role("button", name="Add anchor").click()
    expect(page.locator("#present button")).to_have_count(2)
    first, second = get_phenotype(workspace, phenotype.id).definition.anchors
    assert first.scope == second.scope == Scope(("nursing",), SECTIONS)
    assert second.certainty == Certainty(3, by_cluster=((cluster, 1),), lowered_to=2, when_others=2)


@pytest.mark.slow
def test_typed_thresholds_outlive_a_moved_cut_and_context_keeps_to_the_scope(workspace, server, page):
    written = topic_notes(well=40, wound=30, mind=30)
    notes = [{"patient_id": patient, "note_type": "nursing", "text": text} for patient, text in written.items()]
    notes += [{"patient_id": f"wound-0-{n:04}", "note_type": "letter", "text": "Muddled the dates."} for n in range(30)]
    cohort = import_records(workspace, "topics", records_of(notes)).cohort
    phenotype = create_phenotype(workspace, cohort, "Delirium", Definition(), "tester")
    made = map_now(workspace, cohort, MapSettings(Scope(("nursing",))), "tester")
    page.set_viewport_size({"width": 1024, "height": 768})
    page.goto(f"/phenotypes/{phenotype.id}/explore?map={made.id}&clusters=3")
    cloud = page.locator("#clouds article", has=page.locator("[data-anchor=muddled]"))
    own = page.get_by_label(f"Threshold for cluster {cloud.get_attribute('data-cluster')}", exact=True)
    cloud.get_by_role("button", name="muddled", exact=True).click()
    counted(page, lambda: page.get_by_label("Threshold for all clusters").fill("9"))
    found = counted(page, lambda: own.fill("2"))
    assert found == sum(text.count("muddled") >= 2 for text in written.values())
    assert counted(page, lambda: page.locator("#cut").fill("1")) == 0
    expect(page.get_by_label("Threshold for all clusters")).to_have_value("9")
    assert counted(page, lambda: page.locator("#cut").fill("3")) == found
    expect(own).to_have_value("2")

    page.get_by_text("Read it in context").click()
    expect(page.locator("#context")).to_contain_text("muddled")
    expect(page.locator("#context")).not_to_contain_text("dates")
    page.get_by_label("Where it counts").select_option("everywhere")
    expect(page.locator("#context")).to_contain_text("dates")

    cloud.get_by_label("Download the cloud").click()
    with page.expect_download() as download:
        cloud.get_by_role("button", name="This cloud (SVG)").click()
    colours = {term.text: term.get("fill") for term in ElementTree.parse(download.value.path()).findall(".//{*}text")}
    assert "sutures" not in colours and len(set(re.findall(r"\d+", colours["muddled"]))) > 1  # no grey

    assert not overflowing(page)
    expect(page.get_by_role("button", name="Make a new map")).to_be_hidden()
    page.get_by_role("button", name="1 Notes").click()
    expect(page.get_by_role("button", name="Make a new map")).to_be_visible()


@pytest.mark.slow
def test_a_cohort_without_notes_is_explored_by_its_codes(workspace, server, page):
    codes = {word: f"c{number}" for number, word in enumerate(" ".join(TOPICS.values()).split())}
    events = [
        {"patient_id": patient, "source": "local", "code": codes[word], "description": word.title()}
        for patient, text in topic_notes(wound=30, chest=30).items()
        for word in text.split()[:14]
    ]
    cohort = import_records(workspace, "codes", records_of(events=events)).cohort
    phenotype = create_phenotype(workspace, cohort, "Asthma", Definition(), "tester")
    page.goto(f"/phenotypes/{phenotype.id}/explore")
    page.get_by_role("button", name="Make the map").click()
    page.locator("#clouds").get_by_role("button", name="Wheeze").first.click()
    expect(page.locator("#certainty mark")).to_have_text("Wheeze")
    wheezing = {event["patient_id"] for event in events if event["description"] == "Wheeze"}
    assert number_in(page.locator("#outcome strong")) == len(wheezing)


@pytest.mark.slow
def test_a_map_is_read_cut_downloaded_and_handed_to_the_workbench(workspace, server, page):
    notes = topic_notes(well=60, wound=40, mind=30, chest=10) | {f"same-{n}": "Identical words." for n in range(20)}
    cohort = import_records(workspace, "topics", records_of(notes)).cohort
    phenotype = create_phenotype(workspace, cohort, "Delirium", Definition.typed(["muddled"]), "tester")
    here = f"/phenotypes/{phenotype.id}"

    def map_the_list(search, patients):
        page.goto(f"{here}?tab=all")
        expect(page.locator("#total-all")).to_have_text("160")
        page.get_by_role("searchbox").fill(search)
        expect(page.locator("#total-all")).to_have_text(str(patients))
        page.get_by_label("Use this list").click()
        page.get_by_role("button", name="Map this list").click()
        expect(page.get_by_label(f"Only the {patients} patient")).to_be_checked()
        page.get_by_role("button", name="Make the map").click()

    map_the_list("well-0-0001", 1)
    expect(page.locator("#new-map .error")).to_contain_text("needs at least 20 patients")
    map_the_list("identical", 20)
    expect(page.locator("#no-map")).to_contain_text("do not tell the patients apart")
    page.get_by_label("Only the patients of").uncheck()
    page.get_by_role("button", name="Make a new map").click()
    dots = page.locator("#map .scatterlayer .point")
    expect(dots).to_have_count(160)

    page.get_by_label("Cluster tree", exact=True).check()
    page.locator("#cut").fill("3")
    expect(page.locator("#tree .annotation")).to_have_count(3)
    page.get_by_label("Name of cluster 3").fill(MARKUP)
    with page.expect_response("**/drawing"):
        page.keyboard.press("Enter")
    page.get_by_label("Typical").check()
    page.reload()
    expect(page.locator("#clouds article")).to_have_count(3)
    expect(page.get_by_label("Name of cluster 3")).to_have_value(MARKUP)
    expect(page.get_by_label("Typical")).to_be_checked()
    expect(dots).to_have_count(160)
    for figure, text in [("Map", MARKUP), ("All clouds", MARKUP)]:
        assert text in "".join(ElementTree.parse(downloaded(page, f"{figure} (SVG)")).getroot().itertext())
    for figure in ("Map", "Cluster tree", "All clouds"):
        assert len(Image.open(downloaded(page, f"{figure} (PNG)")).getcolors(1 << 24)) > 20

    for colouring, legend in [("score", "0.9 to 1"), ("label", "No label"), ("anchor", "Not anchored")]:
        page.get_by_label("Colour by").select_option(colouring)
        expect(page.locator("#map .legend")).to_contain_text(legend)
    dots.last.hover(force=True)  # the anchored are drawn last
    expect(page.locator("#map .hovertext")).to_contain_text("Patient mind-0-")
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#record mark.anchor").first).to_have_text("muddled")
    page.get_by_role("button", name="Close").click()

    area = page.locator("#map .nsewdrag").bounding_box()
    left, top, right, bottom = (
        area["x"] + 1,
        area["y"] + 1,
        area["x"] + area["width"] / 2,
        area["y"] + area["height"] - 1,
    )
    centres = dots.evaluate_all(
        "all => all.map((dot) => dot.getBoundingClientRect()).map((box) => box.x + box.width / 2)"
    )
    right = min(x for x in range(int(right), int(right) + 200) if all(abs(x - centre) > 3 for centre in centres))
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in [(right, top), (right, bottom), (left, bottom)]:
        page.mouse.move(*corner, steps=3)
    page.mouse.up()
    in_loop = sum(centre < right for centre in centres)
    expect(page.locator("#outlined")).to_contain_text(f"{in_loop} patients in the loop")
    workbench = page.get_by_role("link", name="List them").get_attribute("href")
    page.get_by_role("button", name="Save as a sub-cohort").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Looped")
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    page.wait_for_url(re.compile(r"/cohorts/\d+$"))
    assert cohort_named(workspace, "Looped").counts["rows"] == in_loop
    page.goto(workbench)
    expect(page.locator("#total-all")).to_have_text(str(in_loop))


@pytest.mark.slow
def test_a_map_can_be_cancelled_and_tried_again(workspace, server, page):
    cohort = import_records(workspace, "topics", records_of(topic_notes(well=120, wound=80))).cohort
    phenotype = create_phenotype(workspace, cohort, "Delirium", Definition(), "tester")
    explore = f"/phenotypes/{phenotype.id}/explore"
    server.client.post(f"{explore}/maps")
    server.client.post(f"{explore}/maps/1/cancel")
    page.goto(explore)
    expect(page.locator("#no-map")).to_contain_text("This map was cancelled")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#caption")).to_contain_text("one of 200 patients")
    page.get_by_label("Delete this map").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator("#no-map")).to_contain_text("No obvious anchor?")
