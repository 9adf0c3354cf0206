import html
import re

import pytest

from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.services.phenotypes.phenotypes import create_phenotype, edit_definition
from anchorlab.services.teach.answers import GivenAnswer, save_answers
from anchorlab.services.teach.questions import teaching_progress, up_to_date
from anchorlab.services.validation.estimates import validate
from anchorlab.services.validation.samples import draw_sample
from anchorlab.services.validation.sheets import record_sheet
from tests.support.people import Site
from tests.support.sampling import answer_all, verdicts_for, write_sheet


@pytest.mark.parametrize("database_url", [None])
def test_the_home_page_follows_a_phenotype_along_its_path(workspace, cohort, ward):
    phenotype = create_phenotype(workspace, cohort, "Delirium", Definition(), "tester")
    client, url = Site(workspace).person("editor", "editor", cohort), f"/phenotypes/{phenotype.id}/standing"

    def add(text):
        edit_definition(workspace, phenotype.id, lambda old: old.with_anchor(Anchor(text)), "Added", "tester")

    def row():
        return " ".join(client.get(url).text.split())

    assert url in client.get("/").text and "Describe it" in row()
    add("confused")
    assert "Counting…" in row() and "hx-get" in row()
    state = up_to_date(workspace, cohort, phenotype.id)
    assert f"<strong>{teaching_progress(state).selected}</strong>" in row()
    assert "Teach it" in row() and "Not checked yet" in row() and "hx-get" not in row()
    save_answers(state, [GivenAnswer("term", "restless", "yes")], "tester")
    assert "Check it" in row()

    state = up_to_date(workspace, cohort, phenotype.id)
    sample = draw_sample(workspace, cohort, phenotype.id, 40, 0, None, "sealed")
    assert "40 patients left to review" in row() and "Finish the check" in row()
    answer_all(workspace, cohort, sample, ward.cases["delirium"])
    figures = validate(workspace, cohort, state.phenotype, sample).views["model"]
    ppv, sensitivity = (f"{100 * figures[name].low:.0f}–{figures[name].high:.0%}" for name in ("ppv", "sensitivity"))
    assert f"{ppv} of the list are cases" in row() and f"finds {sensitivity} of all cases" in row()
    assert "See the results" in row()

    patient, verdict = verdicts_for(workspace, sample, ward.cases["delirium"])[0]
    sheet = write_sheet(workspace.home / "other.csv", [(patient, "no" if verdict == "yes" else "yes")])
    record_sheet(workspace, cohort, phenotype.id, sheet, "second reader", "second", sample)
    assert "Settle the disagreements" in row() and "1 disagreement left out" in row()
    assert "Settling disagreements" in client.get(html.unescape(re.search(r'"button" href="(.+?)"', row())[1])).text
    record_sheet(workspace, cohort, phenotype.id, sheet, "third reader", "final", sample)
    assert "See the results" in row() and "disagreement" not in row()

    everyone = draw_sample(workspace, cohort, phenotype.id, state.index.size, 0, None, "sealed")
    answer_all(workspace, cohort, everyone, ward.cases["delirium"])
    exact = validate(workspace, cohort, state.phenotype, everyone).views["model"]["ppv"].estimate
    assert f">{exact:.0%} of the list are cases" in row()
    add("muddled")
    assert "changed since" in row() and "Check it again" in row()
