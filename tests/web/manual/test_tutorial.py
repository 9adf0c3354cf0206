"""Follows docs/guide/tutorial.md. To redraw its pictures: MANUAL_IMAGES=docs/images pytest tests/web/manual"""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from anchorlab.core.synthetic.generator import generate_ward
from anchorlab.services.admin.demo import ensure_demo
from tests.support.pictures import picture

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", [None], ids=["sqlite"])]

SECTIONS = ("communication senses", "knowledge development psychological")
# The tutorial's table of answers. Whatever else is asked gets "Not sure".
NAMES_IT = re.compile(r"F05|“(delirious|acute confusion\w*( state)?|cam positive|postoperative confusion)”")
SOMETHING_ELSE = re.compile(r"“(risk of \w+|\w+ precautions|history of \w+)”")


def number_in(locator):
    return int(re.search(r"\d[\d,]*", locator.inner_text())[0].replace(",", ""))


def changed(locator, action):
    """The number that an element shows once an action has changed it."""
    before = locator.inner_text()
    action()
    expect(locator).not_to_have_text(before)
    return number_in(locator)


@pytest.fixture(params=["without knowledge", "with knowledge"])
def any_knowledge(request):
    if request.param == "with knowledge":
        request.getfixturevalue("knowledge")


def test_following_the_tutorial_finds_the_wards_delirium(any_knowledge, workspace, server, page):
    ensure_demo(workspace)
    truth = generate_ward().cases  # only to measure the lists; no step looks at it

    def measured(phenotype_id, condition="delirium"):
        """The list and its F1."""
        server.settled(phenotype_id)
        rows = csv.DictReader(
            io.StringIO(server.client.get(f"/phenotypes/{phenotype_id}/selected/csv").content.decode("utf-8-sig"))
        )
        listed, cases = {row["patient_id"] for row in rows}, truth[condition]
        return listed, 2 * len(listed & cases) / (len(listed) + len(cases))

    # What the demo opens on.
    for phenotype_id, condition in enumerate(("delirium", "postoperative pneumonia", "surgical site infection"), 1):
        assert measured(phenotype_id, condition)[1] >= 0.7
    page.goto("/")
    expect(page.get_by_role("link", name="Teach it")).to_have_count(3)
    page.get_by_role("link", name="Delirium", exact=True).click()
    expect(page.locator("#patient mark.evidence").first).to_be_visible()
    picture(page, "workbench.png")
    page.goto("/")

    # 1. Name the condition
    page.get_by_role("button", name="New phenotype").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Postoperative delirium")
    page.get_by_role("button", name="Create").click()
    total = page.locator("#total")
    expect(total).to_contain_text("to start from")
    phenotype_id, by_name = int(page.url.split("/")[-2]), number_in(total)
    expect(page.locator(".offer:has(:checked) strong")).to_have_text(["postoperative delirium"])
    word = page.locator(".offer[data-anchor=delirium]")
    with_word = changed(total, word.get_by_role("checkbox").check)
    expect(word).to_contain_text("History of")
    anchored = changed(total, page.get_by_label("Leave out past history").check)
    assert by_name < anchored < with_word
    expect(word).not_to_contain_text("History of")
    expect(word).to_contain_text(f"{anchored} patients")
    picture(page, "tutorial-name.png")
    page.get_by_role("button", name="Add and teach").click()
    page.wait_for_url("**/teach")
    described, described_f1 = measured(phenotype_id)
    progress = page.locator("#teaching-progress")
    expect(progress).to_contain_text(f"Your list: {len(described)} patients, {anchored} with an anchor")
    assert len(described) > anchored

    # 2. Teach it
    card, confirmed = page.locator("#card"), False
    for answered in range(1, 21):
        expect(page.locator("[data-answer=yes]")).to_be_enabled()
        question, key = page.locator("#question").inner_text(), card.get_attribute("data-key")
        if "F05" in question:
            confirmed = True
            picture(page, "tutorial-teach.png")
        page.keyboard.press("y" if NAMES_IT.search(question) else "n" if SOMETHING_ELSE.search(question) else "s")
        expect(card).not_to_have_attribute("data-key", key)
        expect(progress).to_contain_text(f"{answered} answered")
        if confirmed and answered >= 5:
            break
    taught, taught_f1 = measured(phenotype_id)
    assert confirmed and taught != described
    expect(progress).to_contain_text(f"Your list: {len(taught)} patients")

    # 3. Map the nurses' notes
    page.get_by_role("link", name="Explore", exact=True).click()
    for name in ("nursing", *SECTIONS):
        page.get_by_role("checkbox", name=name).check()
    page.get_by_role("button", name="Make the map").click()
    words = page.locator("#clouds [data-anchor=disoriented]")
    words.first.wait_for(timeout=300_000)
    largest = max(words.all(), key=lambda each: int(each.get_attribute("data-size")))
    cluster = largest.evaluate("word => word.closest('article').dataset.cluster")

    # 4. Believe "confused" only where it fits
    page.get_by_label("A word or code to test").fill("confused")
    page.get_by_role("button", name="Test", exact=True).click()
    outcome = page.locator("#outcome strong")
    anywhere = number_in(outcome)
    strictly = changed(outcome, lambda: page.get_by_label("Threshold for all clusters").fill("10"))
    in_cluster = changed(outcome, lambda: page.get_by_label(f"Threshold for cluster {cluster}", exact=True).fill("1"))
    assert strictly < in_cluster < anywhere / 3
    picture(page, "tutorial-thresholds.png")
    page.get_by_role("button", name="Add anchor").click()
    expect(page.locator("#present").get_by_role("button", name="confused")).to_have_text(f"confused {in_cluster}")
    explored, explored_f1 = measured(phenotype_id)
    assert len(explored) > len(taught) and explored_f1 > max(described_f1, taught_f1) and explored_f1 >= 0.75

    # 5. Read the list
    page.get_by_role("link", name="Workbench", exact=True).click()
    expect(page.locator("#patient mark.evidence").first).to_be_visible()
    page.goto("/")
    row = page.get_by_role("row", name="Postoperative delirium")
    expect(row.locator("strong")).to_have_text(str(len(explored)))
    row.get_by_role("link", name="Check it").click()
    expect(page.get_by_role("button", name="Draw the sample")).to_be_visible()
