"""Forms and buttons that were drawn before a change in another tab."""

import pytest
from playwright.sync_api import expect

from anchorlab.core.anchors.definition import Sources, Window
from anchorlab.services.accounts.users import add_user, get_user
from anchorlab.services.phenotypes.phenotypes import get_phenotype
from anchorlab.services.sharing.history import history_of
from tests.support.people import TESTER

pytestmark = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])


@pytest.fixture
def tabs(page):
    def open_both(address):
        both = page, page.context.new_page()
        for tab in both:
            tab.goto(address)
        return both

    return open_both


def save_dialog(tab):
    with tab.expect_navigation():
        tab.get_by_role("dialog").get_by_role("button", name="Save").click()


@pytest.mark.slow
def test_a_name_and_a_description_are_both_kept_and_two_descriptions_are_not(workspace, phenotype, tabs):
    def fill(tab, field, text):
        tab.locator("#phenotype-menu").click()
        tab.get_by_role("button", name="Rename").click()
        tab.get_by_role("dialog").locator(f"[name={field}]").fill(text)

    def saved():
        now = get_phenotype(workspace, phenotype.id)
        return now.name, now.description

    a, b = tabs(f"/phenotypes/{phenotype.id}")
    fill(a, "description", 'Careful,\n"and" <long>')
    fill(b, "name", "Confusion")
    save_dialog(a)
    save_dialog(b)
    assert saved() == ("Confusion", 'Careful,\n"and" <long>')

    fill(b, "description", "By B")
    save_dialog(b)
    fill(a, "description", "By A")
    a.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(a.get_by_role("dialog").get_by_role("alert")).to_contain_text("changed the description in the meantime")
    assert saved() == ("Confusion", "By B")


@pytest.mark.slow
def test_renaming_a_user_does_not_let_them_back_in(workspace, tabs):
    user = add_user(workspace, TESTER, "Bo", administrator=True)
    a, b = tabs("/users")
    for tab in (a, b):
        tab.locator(f"[data-open='#user-{user.id}']").click()
    a.get_by_role("dialog").get_by_label("Disabled").check()
    a.get_by_role("dialog").get_by_label("Administrator").uncheck()
    save_dialog(a)
    b.get_by_role("dialog").get_by_label("Name").fill("Bo Berg")
    save_dialog(b)
    user = get_user(workspace, user.id)
    assert (user.name, user.disabled, user.administrator) == ("Bo Berg", True, False)


@pytest.mark.slow
def test_training_only_and_as_of_are_both_kept_and_named(workspace, phenotype, tabs):
    both = tabs(f"/phenotypes/{phenotype.id}")
    for tab, box in zip(both, ("For training only: icd10", "Score as of a moment"), strict=True):
        tab.get_by_role("button", name="Settings", exact=True).click()
        tab.get_by_text("Advanced").click()
        tab.get_by_label(box).check()
    for tab in both:
        tab.locator("#sheet").get_by_role("button", name="Save").click()
        expect(tab.locator("#sheet .error:not(:empty), #sheet:not([open])")).to_be_attached()
    learn_from = get_phenotype(workspace, phenotype.id).definition.learn_from
    assert learn_from == Sources(training_only=("icd10",), as_of=Window(end_hours=6))
    summaries = [edit.summary for edit in history_of(workspace, phenotype)[0]]
    assert summaries == ["Changed the as-of moment", "Changed the training-only sources", "Created"]


def test_undo_takes_back_the_edit_that_it_stands_beside(workspace, phenotype, page, tabs):
    def add(tab, text):
        expect(tab.locator("#rows > li")).to_have_count(30)
        tab.get_by_role("combobox", name="Add an anchor").fill(text)
        with tab.expect_response("**/anchors"):
            tab.keyboard.press("Enter")

    page.clock.install()  # before the pages load, or their first timers would run on the real clock
    a, b = tabs(f"/phenotypes/{phenotype.id}")
    add(a, "agitated")
    expect(a.locator("#toast")).to_contain_text("Added “agitated”")
    a.route("**/status*", lambda route: route.abort())  # A hears nothing of B
    a.clock.pause_at(a.evaluate("Date.now()") / 1000 + 2)  # the message stays
    add(b, "delirium")
    with a.expect_response("**/undo") as answer:
        a.locator("#toast").get_by_role("button", name="Undo").click()
    assert answer.value.json()["message"] == "Undid: Added “agitated”."
    assert list(map(str, get_phenotype(workspace, phenotype.id).definition.anchors)) == ["confused", "delirium"]
