import re

import numpy as np
from playwright.sync_api import expect

from anchorlab.core.anchors.definition import Anchor
from anchorlab.core.validation.metrics import Estimate
from anchorlab.services.phenotypes.anchors import add_anchor
from anchorlab.services.phenotypes.cutoffs import chosen_cutoff, set_cutoff
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.labels import set_label
from anchorlab.services.phenotypes.phenotypes import copy_phenotype
from anchorlab.services.validation.blind_review import open_review
from anchorlab.services.validation.samples import ask_second_review, discard_sample, draw_sample, list_samples
from anchorlab.store.labels import review_cards
from anchorlab.store.validation import replace_gold_labels
from anchorlab.web.responses import templates
from tests.support.people import HTML, Site
from tests.support.sampling import answer_all, verdicts_for, write_sheet
from tests.support.serving import eventually


def all_cards(client, url, query=""):
    cards = []
    while found := client.post(f"{url}/next{query}", data={"holding": [card["id"] for card in cards]}).json()["cards"]:
        cards += found
    return cards


def test_a_blind_page_holds_no_score_rank_or_anchor_mark(workspace, cohort, phenotype):
    site, here = Site(workspace), f"/phenotypes/{phenotype.id}"
    reviewer, editor = site.person("ada", "reviewer", cohort), site.person("bo", "editor", cohort)
    sample = draw_sample(workspace, cohort, phenotype.id, 40, seed=0)
    patients = open_review(workspace, sample).patients
    for client in (reviewer, editor):
        page = client.get(f"{here}/blind", headers=HTML)
        assert page.status_code == 200
        assert not re.search("confused|anchored|stratum", page.text, re.IGNORECASE)

    cards = all_cards(reviewer, f"{here}/blind/1")
    assert [re.search(r"DEMO-\d+", card["html"])[0] for card in cards] == [patients[c["id"]].patient_id for c in cards]
    assert len(cards) == 40
    assert {key for card in cards for key in card} == {"id", "html"}
    markup = "".join(tag for card in cards for tag in re.findall("<[^>]*>", card["html"]))
    assert not re.search(r"<mark|data-marks='\[[^]]|score|rank|anchor|badge|<!--", markup)
    assert abs(np.corrcoef(range(40), [patients[card["id"]].rank for card in cards])[0, 1]) < 0.4
    assert {row.patient_id for row in site.log(action="viewed a patient in a blind review")} >= {patients[0].patient_id}

    # Whatever the fit and the labels say, a card is the same to the byte.
    add_anchor(workspace, cohort, phenotype, Anchor("pain"), "tester")
    set_label(workspace, phenotype.id, patients[0].ids, "yes", "tester")
    draw_sample(workspace, cohort, phenotype.id, 40, seed=0)
    assert all_cards(reviewer, f"{here}/blind/1") == cards
    assert reviewer.post(f"{here}/blind/1/answer", data={"card": 40, "verdict": "yes"}).status_code == 404


def test_the_review_queue_shows_no_patient_who_may_yet_be_read_blind(workspace, cohort, phenotype):
    site, copy = Site(workspace), copy_phenotype(workspace, phenotype.id, "Copy", "tester")
    ada, bo = (site.person(name, "reviewer", cohort) for name in ("ada", "bo"))
    editor, sample = site.person("cy", "editor", cohort), draw_sample(workspace, cohort, phenotype.id, 60, seed=0)
    current_fit(workspace, cohort, copy.id)
    patients, blind = open_review(workspace, sample).patients, f"/phenotypes/{phenotype.id}/blind/1"

    def sees_sampled(client, own=phenotype, order="score"):
        """Among the first 15, who are then free for the next user."""
        url, cards = f"/phenotypes/{own.id}/review/next?order={order}", []
        for _ in range(15):
            cards += client.post(url, data={"holding": [card["id"] for card in cards]}).json()["cards"]
        with workspace.write() as db:
            db.execute(review_cards.delete())
        shown = {re.search(r"DEMO-\d+", card["html"])[0] for card in cards}
        assert len(shown) == 15
        return bool(shown & {patient.patient_id for patient in patients})

    def answer(client, some):
        for patient in some:
            client.post(f"{blind}/answer", data={"card": patient.place, "verdict": "no"})

    assert not any([sees_sampled(ada), sees_sampled(ada, order="informative"), sees_sampled(ada, copy)])
    assert "await a blind review" in ada.get(f"/phenotypes/{phenotype.id}/review", headers=HTML).text
    assert sees_sampled(editor)
    answer(editor, [next(patient for patient in patients if patient.anchored)])
    assert not sees_sampled(editor)

    ask_second_review(workspace, sample, True)
    answer(ada, patients)
    assert sees_sampled(ada) and not sees_sampled(bo)
    ask_second_review(workspace, sample, False)
    assert sees_sampled(bo)


def test_a_second_reviewer_is_blind_to_the_first_and_an_editor_settles(workspace, cohort, phenotype):
    site, url = Site(workspace), f"/phenotypes/{phenotype.id}/blind/1"
    ada, bo, cy = (site.person(name, "reviewer", cohort) for name in ("ada", "bo", "cy"))
    editor, sample = site.person("dee", "editor", cohort), draw_sample(workspace, cohort, phenotype.id, 8)
    unread = {card["id"]: card for card in all_cards(bo, url)}
    for place in [*unread, 0]:
        ada.post(f"{url}/answer", data={"card": place, "verdict": "yes", "comment": "As plain as day"})
    assert all_cards(bo, url) == []
    ask_second_review(workspace, sample, True)
    assert all_cards(ada, url) == []
    assert {card["id"]: card for card in all_cards(bo, url)} == unread

    bo.post(f"{url}/undo", data={"card": 2})
    for place, verdict in [(0, "no"), (1, "no")]:
        bo.post(f"{url}/answer", data={"card": place, "verdict": verdict})
    bo.post(f"{url}/undo", data={"card": 1})
    assert cy.post(f"{url}/answer", data={"card": 0, "verdict": "yes"}).status_code == 404
    assert open_review(workspace, sample).tally == {"yes": 7, "no": 0, "unsure": 0, "disputed": 1, "unanswered": 0}

    assert bo.post(f"{url}/next?settle=true").status_code == 403
    (card,) = all_cards(editor, url, "?settle=true")
    assert "As plain as day" in card["html"]
    assert editor.post(f"{url}/answer?settle=true", data={"card": 0, "verdict": "no"}).json()["progress"] == "0 left"
    assert open_review(workspace, sample).tally["no"] == 1
    assert ada.post(f"{url}/answer", data={"card": 0, "verdict": "no"}).status_code == 404
    assert [entry.detail for entry in site.log(action="adjudicated a patient")] == ["sample 1, adjudication"]
    assert site.log(action="gave a blind verdict", user_name="bo")[0].detail == "sample 1, second reading"


def test_a_page_left_open_cannot_answer_for_another_sample(workspace, cohort, phenotype):
    reviewer = Site(workspace).person("ada", "reviewer", cohort)
    other = copy_phenotype(workspace, phenotype.id, "Other", "tester")
    discarded, foreign = (draw_sample(workspace, cohort, own.id, 8) for own in (phenotype, other))
    page = reviewer.get(f"/phenotypes/{phenotype.id}/blind", headers=HTML).text
    discard_sample(workspace, discarded)
    assert draw_sample(workspace, cohort, phenotype.id, 8).number == discarded.number
    for url in (re.search('data-answer="(.*?)"', page)[1], f"/phenotypes/{phenotype.id}/blind/{foreign.id}/answer"):
        assert reviewer.post(url, data={"card": 0, "verdict": "yes"}).status_code == 404


def test_a_tuning_sample_sets_the_cutoff_for_the_best_f1(workspace, cohort, phenotype, server, page):
    sample = draw_sample(workspace, cohort, phenotype.id, 150, kind="tuning")
    best = {patient.patient_id for patient in open_review(workspace, sample).patients if patient.rank <= 12}
    answer_all(workspace, cohort, sample, best)
    page.goto(f"/phenotypes/{phenotype.id}/validate")
    page.get_by_role("button", name="Set it for the best balance").click()
    eventually(lambda: chosen_cutoff(workspace, phenotype.id))
    assert (chosen_cutoff(workspace, phenotype.id).top, chosen_cutoff(workspace, phenotype.id).aim) == (
        12,
        "the best F1",
    )


def test_from_the_draw_to_the_report(workspace, cohort, phenotype, ward, server, page, tmp_path):
    cases = ward.cases["delirium"]
    with workspace.write() as db:
        replace_gold_labels(db, phenotype.id, {(own, ""): own in cases for own in ward.records.patients.patient_id})
    set_cutoff(workspace, cohort, phenotype.id, 25)
    page.goto(f"/phenotypes/{phenotype.id}/validate")
    page.get_by_label("Patients to read").fill("60")
    expect(page.locator("#plan .chosen th")).to_have_text("60")
    page.get_by_role("button", name="Draw the sample").click()
    page.get_by_role("link", name="Review blind").click()
    expect(page.locator("#card h2")).to_be_visible()
    first = page.locator("#card h2").inner_text()
    page.get_by_role("button", name="Yes").dblclick()
    expect(page.locator("#progress")).to_have_text("59 left")
    page.keyboard.press("a")
    expect(page.locator("#answers tbody tr")).to_have_count(1)
    page.locator("#answers tbody button").click()
    expect(page.locator("#card h2")).to_have_text(first)
    for key, saved in [("n", "Saved: no"), ("u", "Undone")]:
        page.keyboard.press(key)
        expect(page.locator("#saving")).to_have_text(saved)
    review = open_review(workspace, list_samples(workspace, phenotype.id)[0])
    ((patient, answer),) = review.answered_by(*review.reviewers, adjudicating=False)
    assert answer.verdict == "yes"
    page.get_by_role("link", name="See the results").click()

    rows = [row for row in verdicts_for(workspace, review.sample, cases) if row[0] != patient.patient_id]

    def upload(name, sheet):
        if not page.locator("#record-sheet").is_visible():
            page.get_by_role("button", name="Upload verdicts").click()
        page.locator("#record-sheet [type=file]").set_input_files(write_sheet(tmp_path / name, sheet))
        page.get_by_label("Who judged").fill("Ada")
        page.get_by_role("button", name="Record", exact=True).click()

    upload("stranger.csv", [("stranger", "yes")])
    expect(page.get_by_text("is not in sample 1")).to_be_visible()
    upload("first.csv", rows)
    expect(page.get_by_text("60 of 60 reviewed")).to_be_visible()
    upload("first.csv", [(patient, "unsure") for patient, _ in rows])
    expect(page.get_by_text("would replace 59 verdicts by Ada")).to_be_visible()
    page.get_by_role("button", name="Replace them").click()
    expect(page.locator("#sheet-outcome")).to_contain_text("59 of them changed")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Take it back").click()
    expect(page.locator("#sheet-outcome")).to_contain_text("Took back 59 verdicts by Ada")
    expect(page.locator("#tally")).to_contain_text(" 0 unsure")
    expect(page.get_by_role("rowheader", name="Anchors alone", exact=True)).to_be_visible()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_role("rowheader", name="Revision 1, top 25")).to_be_visible()
    page.get_by_role("button", name="Reports").click()
    expect(page.locator(".withheld")).to_be_visible()
    page.goto(page.get_by_role("link", name="Open the report for publication").get_attribute("href"))
    expect(page.get_by_text("The 25 highest-ranked patients are selected")).to_be_visible()


def test_the_figures_in_words_give_only_a_range_where_the_sample_says_little():
    def said(sensitivity):
        figures = {"ppv": Estimate(0.9, 0.8, 0.95), "sensitivity": sensitivity}
        html = templates.get_template("validation/figures.html").module.in_words(figures, "patient")
        return html.striptags()

    assert "about 90 (it could be 80 to 95) are cases" in said(Estimate(0.7, 0.6, 0.8))
    assert "finds about 70 (it could be 60 to 80)." in said(Estimate(0.7, 0.6, 0.8))
    assert "finds 9 to 100. It takes a larger sample" in said(Estimate(1, 0.09, 1))
    assert "finds" not in said(Estimate(None, 0, 1))
    assert "finds about 99 (it could be 98.6 to 99.4)." in said(Estimate(0.99, 0.986, 0.994))


def test_a_narrow_interval_gets_the_digits_that_tell_its_ends_apart():
    def cell(measure, *figure):
        return templates.get_template("validation/figures.html").module.cell(Estimate(*figure), measure).striptags()

    assert cell("npv", 0.996, 0.9958, 0.9963) == "99.60% 99.58% to 99.63%"
    assert cell("specificity", None, 0.99995, 1) == "99.995% to 100.000%†"
    assert cell("auc_pr", 0.8, 0.798, 0.803) == "0.800 0.798 to 0.803"
    assert cell("ppv", 0.9, 0.8, 0.95) == "90% 80% to 95%"
    assert cell("ppv", 0.9, 0.9, 0.9) == "90% exact"
