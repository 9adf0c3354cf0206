"""To redraw the manual's pictures: MANUAL_IMAGES=docs/images pytest tests/web/pages/test_explore.py -k ward"""

import io
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

from anchorlab.core.anchors.definition import Definition
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from tests.support.building import records_of
from tests.support.topics import topic_notes

pytestmark = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])

SECTIONS = ("communication senses", "knowledge development psychological")
MARKUP = '<a href="/x">mind</a> <b>'


def picture(page, name):
    if folder := os.environ.get("MANUAL_IMAGES"):
        page.wait_for_timeout(1500)
        shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        shot.quantize(method=Image.Quantize.FASTOCTREE).save(Path(folder) / name, optimize=True)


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
    page.get_by_role("link", name="List them").click()
    expect(page.locator("#total-all")).to_have_text(str(sum(centre < right for centre in centres)))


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
