import re

import pytest

from anchorlab.core.anchors.checkup import brought_alone
from anchorlab.core.anchors.definition import Anchor
from anchorlab.services.phenotypes.cutoffs import set_cutoff
from anchorlab.services.phenotypes.phenotypes import edit_definition
from anchorlab.services.teach.answers import GivenAnswer, save_answers
from anchorlab.services.teach.questions import best_questions, progress_in_words, teaching_progress, up_to_date
from tests.support.people import Site

pytestmark = pytest.mark.parametrize("database_url", [None])


def test_what_a_shorter_list_leaves_out_counts_as_missing(workspace, cohort, phenotype):
    state = up_to_date(workspace, cohort, phenotype.id)
    suggested, anchored = teaching_progress(state), state.fit_row.anchored
    others = suggested.selected - anchored
    assert others and progress_in_words(suggested, "patient").startswith(
        f"Your list: {suggested.selected} patients, {anchored} with an anchor and {others} without."
    )
    set_cutoff(workspace, cohort, phenotype.id, 1)
    short = teaching_progress(state)
    assert (short.selected, short.fixed_length, suggested.fixed_length) == (1, True, False)
    assert short.missing > suggested.missing and len(str(short.missing).rstrip("0")) == 1


def test_a_term_has_the_same_count_as_on_the_workbench(workspace, cohort, phenotype):
    state = up_to_date(workspace, cohort, phenotype.id)
    offered = {each.anchor: each.new_patients for each in state.fit.suggestions.similar + state.fit.suggestions.weights}
    asked = {each.subject: each.patients for each in best_questions(state, "tester", 60) if each.subject in offered}
    assert len(asked) >= 3 and asked == {term: offered[term] for term in asked}


def test_an_anchor_that_is_often_wrong_leads_to_its_own_check_up(workspace, cohort, phenotype):
    edit_definition(workspace, phenotype.id, lambda old: old.with_anchor(Anchor("haloperidol")), "Added", "tester")
    state = up_to_date(workspace, cohort, phenotype.id)
    client, url = Site(workspace).person("editor", "editor", cohort), f"/phenotypes/{phenotype.id}/teach/progress"
    rows = brought_alone(state.fit.definition, state.fit.anchoring, 0)[:3].tolist()
    for row in rows:
        assert "may often be wrong" not in client.get(url).text
        save_answers(state, [GivenAnswer("patient", state.index.patient_ids[row], "no")], "tester")
        up_to_date(workspace, cohort, phenotype.id)
    page = client.get(url).text
    assert "“confused” may often be wrong: 3 of the 3" in page and "haloperidol" not in page
    assert (
        "“confused” may often be wrong: 3 of the 3" in up_to_date(workspace, cohort, phenotype.id).fit.ranking.caution
    )
    sheet = client.get(re.search(r'hx-get="(.+?)"', page)[1]).text
    assert ">confused<" in sheet and "haloperidol" not in sheet


def test_the_page_says_to_stop_once_every_question_is_answered(workspace, cohort, phenotype, ward):
    state = up_to_date(workspace, cohort, phenotype.id)
    client, url = Site(workspace).person("editor", "editor", cohort), f"/phenotypes/{phenotype.id}/teach/progress"
    assert "You can stop" not in client.get(url).text
    cases = ward.cases["delirium"]
    answers = [GivenAnswer("patient", person, "yes" if person in cases else "no") for person in state.index.patient_ids]
    save_answers(state, answers, "tester")
    assert best_questions(up_to_date(workspace, cohort, phenotype.id), "tester", 20) == []
    page = client.get(url).text
    assert "You can stop" in page and f"Your list: {len(cases)} patients" in page and "few or none are left" in page
