import html
import re

import pytest

from anchorlab.core.anchors.definition import Anchor, Certainty, Definition
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.phenotypes import create_phenotype, get_phenotype
from anchorlab.services.teach.first_anchors.offers import offers_for
from anchorlab.services.teach.questions import up_to_date
from anchorlab.services.validation.samples import draw_sample
from anchorlab.services.workbench.state import open_workbench
from tests.support.building import records_of
from tests.support.people import Site

pytestmark = pytest.mark.parametrize("database_url", [None])

NOTES = [
    "Severe anaemia today.",
    "Known anemia.",
    "No anemia.",
    "Hypertension, on treatment.",
    "Hypotension after the dose.",
    "Two seizures overnight.",
    "One seizure.",
    "Another seizure.",
    "Type 2 diabetes.",
    "Diabetes insipidus.",
    "Treated for ALL in childhood.",
    "Ate all of it.",
    "Pyrexia since noon.",
    "Bell's palsy.",
]
EVENTS = [
    ("icd9", "401.9", "Unspecified essential hypertension", ""),
    ("icd9", "572.3", "Portal hypertension", ""),
    ("icd9", "250.00", "Diabetes mellitus without complication", ""),
    ("drug", "Glipizide 5 mg", "", ""),
    ("drug", "Warfarin", "", ""),
    ("drug", "Influenza", "", ""),
    ("allergy", "Warfarin", "", ""),
    ("lab", "lactate", "Lactate", "1.1"),
    ("treatment", "mechanical_ventilation", "", ""),
]


def looker(workspace, notes=(), events=(), **settings):
    """A function from a name to what is ticked for it, and what else is offered."""
    fields = ("source", "code", "description", "value")
    records = records_of(
        {f"n{number}": text for number, text in enumerate(notes)},
        [{"patient_id": f"e{number}", **dict(zip(fields, event, strict=True))} for number, event in enumerate(events)],
    )
    cohort = import_records(workspace, "small", records, **settings).cohort
    state = open_workbench(workspace, cohort, create_phenotype(workspace, cohort, "New", Definition(), "tester"))

    def look_up(name):
        offers = offers_for(state, name, "tester").offers
        return tuple({each.anchor.text for each in offers if each.ticked == ticked} for ticked in (True, False))

    return look_up


def test_only_what_names_the_condition_is_ticked(workspace):
    look_up = looker(workspace, NOTES, EVENTS)
    assert look_up("Anemia")[0] == look_up("anaemia")[0] == {"anemia", "anaemia"}
    assert look_up("Seizures")[0] == {"seizures", "seizure"}
    assert look_up("Hypertension (pilot)") == ({"hypertension", "icd9:401*"}, {"icd9:572.3"})
    assert look_up("Diabetes") == ({"type 2 diabetes", "icd9:250.*"}, {"diabetes", "drug:glipizide*"})
    assert look_up("Diabetes insipidus") == ({"diabetes insipidus"}, {"diabetes"})
    assert look_up("Warfarin") == ({"drug:Warfarin"}, {"allergy:Warfarin"})
    assert look_up("Influenza") == (set(), {"drug:Influenza"})
    assert look_up("Lactate") == (set(), {"lab:lactate"})
    assert look_up("ALL")[0] == {"ALL {capitals}"}
    assert look_up("Bell's palsy")[0] == {"bell's palsy"}
    assert look_up("icd9:572*")[0] == {"icd9:572*"}
    assert look_up("Mechanical ventilation")[0] == {"treatment:mechanical_ventilation"}


def test_a_name_that_the_cohort_lacks_gets_near_ones_unticked(workspace):
    look_up = looker(workspace, NOTES)
    assert look_up("siezures")[0] == set() and "seizures" in look_up("siezures")[1]
    assert look_up("Refractory hypotension") == (set(), {"hypotension"})
    for name in ("Fever", "???", "<b>", '"', "a:", "x & !y", "-x", "*", "()", "NEAR", "age>", "肺炎", "é" * 100):
        assert look_up(name)[0] == set()


def test_the_knowledge_adds_exact_synonyms_only(workspace, knowledge):
    look_up = looker(workspace, NOTES)
    assert look_up("Fever")[0] == {"pyrexia"}
    assert look_up("High blood pressure")[0] <= {"hypertension"}
    assert look_up("Low blood pressure")[0] == {"hypotension"}


def test_spanish_needs_no_accents(workspace):
    look_up = looker(workspace, ["Neumonía basal.", "Dos neumonías previas.", "Sin neumonía."], languages=["es"])
    assert look_up("Neumonia")[0] == {"neumonia", "neumonias"}
    assert look_up("Pneumonia") == (set(), {"neumonía"})


def test_the_page_adds_what_is_ticked_with_the_starters_settings(workspace, cohort):
    client = Site(workspace).person("editor", "editor", cohort)
    url = client.post(f"/cohorts/{cohort.id}/phenotypes", data={"name": "Delirium"}).headers["location"]
    page = client.get(url).text
    offered = [html.unescape(value) for value in re.findall(r'name="chosen" value="(.+?)"', page)]
    confused = next(value for value in offered if '"confused"' in value)
    assert "<mark" in page and 'value="this_stay" checked' in page

    assert "Nothing is ticked" in client.post(url).text
    assert client.post(url, data={"chosen": "{"}).status_code == 422
    more = client.post(f"{url}/look-up", data={"name": "haloperidol", "shown": offered}).text
    assert "drug:haloperidol" in more and " checked" not in more

    choice = {"chosen": [offered[0], confused], "period": "this_stay"}
    promised = client.post(f"{url}/count", data=choice).text
    for _ in range(2):
        assert client.post(url, data=choice).headers["location"].endswith("/teach")
    saved = get_phenotype(workspace, int(url.split("/")[2]))
    anchors = (Anchor("delirium"), Anchor("confused", certainty=Certainty(2, "note")))
    assert (saved.revision, saved.definition) == (2, Definition(anchors, "this_stay"))
    assert promised == f"{up_to_date(workspace, cohort, saved.id).fit_row.anchored} patients to start from"


def test_nobody_who_awaits_a_blind_review_is_quoted(workspace, cohort, phenotype):
    state = open_workbench(workspace, cohort, phenotype)
    assert offers_for(state, "nausea", "tester").offers[0].preview.examples
    draw_sample(workspace, cohort, phenotype.id, cohort.counts["rows"], 0, None, "sealed")
    assert not offers_for(state, "nausea", "tester").offers[0].preview.examples


def test_icd_codes_are_found_by_their_other_names_and_as_groups(workspace):
    nine = ("038.9", "038.42", "995.91", "428.0", "428.22", "402.90", "402.91", "780.39")
    events = [("icd9", code, "", "") for code in nine] + [("icd10", code, "", "") for code in ("I63.9", "B20")]
    look_up = looker(workspace, events=events)
    assert look_up("Sepsis")[0] == {"icd9:038*", "icd9:995.91"}
    assert look_up("Heart failure") == ({"icd9:428*"}, {"icd9:402.91"})
    assert look_up("Seizure") == (set(), {"icd9:780.39"})
    assert look_up("Stroke") == (set(), {"icd10:I63.9"})
    assert look_up("HIV") == (set(), {"icd10:B20"})


def test_a_cohort_that_never_names_the_condition_offers_what_goes_with_it(workspace, knowledge):
    events = []
    for number in range(80):
        is_case = number < 12
        codes = [("lab", "creatinine", str(5 + number if is_case else number / 100)), ("drug", "paracetamol", "")]
        if is_case:
            codes += [("procedure", "hemodialysis", ""), ("drug", "sevelamer", ""), ("drug", "x123", "")]
        else:
            codes += [("procedure", "hip replacement" if number % 3 else "treatment of hyperkalemia", "")]
        events += [{"patient_id": f"p{number}", "source": s, "code": c, "value": v} for s, c, v in codes]
    cohort = import_records(workspace, "unit", records_of({}, events)).cohort
    state = open_workbench(workspace, cohort, create_phenotype(workspace, cohort, "New", Definition(), "tester"))

    offers = offers_for(state, "Kidney failure", "tester").offers
    assert not any(offer.ticked for offer in offers)
    assert [(offer.kind, offer.anchor.text.partition(">")[0]) for offer in offers] == [
        ("code", "procedure:hemodialysis"),
        ("drug", "drug:sevelamer"),
        ("test", "lab:creatinine"),
    ]
    assert not any("hyper" in offer.anchor.text for offer in offers_for(state, "Hypokalemia", "tester").offers)
    assert not offers_for(state, "Tax return", "tester").offers


def test_an_abbreviation_leads_to_its_codes_unticked(workspace, knowledge):
    look_up = looker(workspace, NOTES, [("icd10", "I50.9", "", ""), ("icd10", "N39.0", "", "")])
    assert look_up("CHF") == (set(), {"icd10:I50*"})
    assert look_up("UTI") == (set(), {"icd10:N39.0"})


def test_a_name_with_nothing_ticked_shows_other_ways_to_start(workspace, cohort):
    client = Site(workspace).person("editor", "editor", cohort)
    for name, is_stuck in (("Scurvy", True), ("Delirium", False)):
        url = client.post(f"/cohorts/{cohort.id}/phenotypes", data={"name": name}).headers["location"]
        assert ("Other ways to start" in client.get(url).text) == is_stuck
