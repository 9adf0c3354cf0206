import pandas as pd
import pytest
from playwright.sync_api import expect

from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from anchorlab.services.validation.blind_review import open_review
from anchorlab.services.validation.samples import draw_sample
from tests.support.building import definition_of, records_of
from tests.support.layout import overflowing, shows_its_end

pytestmark = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
IDS = [f"{'9f86d081884c7d659a2feaa0c55ad015' * 2}{ending}" for ending in "XYZ"]
NAME = "Delirium in the first three days after surgery for a fractured hip"


def phenotype_of(workspace, notes):
    cohort = import_records(workspace, "Orthogeriatric admissions, all sites", records_of(notes)).cohort
    return cohort, create_phenotype(workspace, cohort, NAME, definition_of("confused"), "ann")


def test_long_ids_that_differ_only_at_the_end_are_told_apart(workspace, page):
    cohort, phenotype = phenotype_of(workspace, dict(zip(IDS, ["Confused.", "Calm.", "Muddled."], strict=True)))
    page.set_viewport_size({"width": 1024, "height": 768})

    def shows_whole_ids(selector, count=1):
        names = page.locator(selector)
        expect(names).to_have_count(count)
        assert all(name.inner_text()[-65:] in IDS and shows_its_end(name) for name in names.all())
        assert not overflowing(page)

    page.goto(f"/phenotypes/{phenotype.id}?tab=all")
    shows_whole_ids("#rows .id", 3)
    shows_whole_ids("#patient h2")
    page.get_by_role("button", name="Scores…").click()
    shows_whole_ids("#sheet h2")
    draw_sample(workspace, cohort, phenotype.id, 3)
    page.goto(f"/phenotypes/{phenotype.id}/blind")
    shows_whole_ids("#card h2")
    page.keyboard.press("y")
    page.keyboard.press("a")
    shows_whole_ids("#answers tbody button")


@pytest.mark.slow
def test_long_records_are_reviewed_blind_by_touch_on_a_tablet(workspace, browser, server, page):
    notes = [
        {"patient_id": patient, "time": time, "text": f"Note {n}. {'Confused. ' * (n == 200)}{'Ate well. ' * 30}"}
        for patient in IDS
        for n, time in enumerate(pd.date_range("2024-01-01", periods=400, freq="h"))
    ]
    cohort, phenotype = phenotype_of(workspace, notes)
    sample = draw_sample(workspace, cohort, phenotype.id, 3)
    device = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "is_mobile": True}
    with browser.new_context(base_url=server.url, storage_state=page.context.storage_state(), **device) as context:
        tablet = context.new_page()

        def answer(verdict, left):
            tablet.get_by_role("button", name=verdict, exact=True).tap()
            expect(tablet.locator("#progress")).to_have_text(f"{left} left")
            tablet.wait_for_timeout(500)  # or the next tap would be half of a double one

        tablet.goto(f"/phenotypes/{phenotype.id}/blind")
        expect(tablet.get_by_text("Note 0.")).to_be_in_viewport()  # not at its evidence, which would tell
        expect(tablet.locator("#queue h1")).to_contain_text(NAME)
        assert tablet.evaluate("innerWidth") == 768 and not overflowing(tablet)
        assert shows_its_end(tablet.locator("#card h2"))
        for button in tablet.locator("#queue > footer button:visible").all():
            expect(button).to_be_in_viewport(ratio=1)
            assert button.bounding_box()["height"] >= 44

        assert len({button.bounding_box()["y"] for button in tablet.locator("[data-verdict]").all()}) == 1
        record = tablet.locator(".timeline")
        assert record.bounding_box()["height"] > 500 and record.bounding_box()["width"] == 768
        screen = context.new_cdp_session(tablet)
        for kind, heights in [("Start", [800]), ("Move", [700]), ("Move", [500]), ("Move", [400]), ("End", [])]:
            touch = {"type": f"touch{kind}", "touchPoints": [{"x": 400, "y": y} for y in heights]}
            screen.send("Input.dispatchTouchEvent", touch)
        expect(tablet.get_by_text("Note 0.")).not_to_be_in_viewport(timeout=10_000)
        expect(record.locator("mark")).to_have_count(0)
        tablet.get_by_label("Find in this record").fill("note 399")
        tablet.keyboard.press("Enter")  # the search key of the keyboard on the screen
        expect(record.locator("mark.search").first).to_be_in_viewport()

        answer("No", 2)
        tablet.get_by_role("button", name="Undo").tap()
        expect(tablet.locator("#progress")).to_have_text("3 left")
        tablet.get_by_label("Comment").fill("On the ninth day")
        for verdict, left in [("Yes", 2), ("Unsure", 1), ("No", 0)]:
            answer(verdict, left)
        expect(tablet.locator("#no-card")).to_contain_text("Nothing is left")
        tablet.get_by_role("button", name="Your answers").tap()
        expect(tablet.locator("#answers")).to_contain_text("On the ninth day")
    assert open_review(workspace, sample).tally == {"yes": 1, "no": 1, "unsure": 1, "disputed": 0, "unanswered": 0}
