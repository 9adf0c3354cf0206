import pytest

from anchorlab.core.anchors.definition import Anchor, Sources
from anchorlab.core.anchors.number_bands import read_cut_points
from anchorlab.core.errors import UserError
from tests.support.building import index_of, records_of
from tests.support.learning_cohorts import coded, fits, group, learn, story


@pytest.mark.parametrize("method", ["default", "ridge"])
@pytest.mark.parametrize(
    ("anchor", "hidden"),
    [("seizure", {"seizure"}), ("seiz*", {"seizure", "seizing"}), ("seizure lasting", {"seizure"})],
)
def test_an_anchor_hides_its_words_and_the_phrases_with_them(anchor, hidden, method):
    learned = learn(fits() | group("still", 20, "Was seizing.", signs=2), anchor, method=method)
    assert "diazepam" in learned.terms
    assert not hidden & {word for term in learned.terms for word in term.split()}


def aching():
    return (
        group("anchored", 30, "Has severe joint pain today.", signs=2)
        | group("aches", 20, "Has joint aches today.", signs=1)
        | group("well", 900)
    )


def test_a_word_of_the_anchor_can_be_another_wording_but_never_enters_the_record_view():
    weights = learn(aching(), "joint pain").ranking.model.weights()
    assert "joint aches" in {name for view, name, _ in weights if view == "word"}
    assert not [name for view, name, _ in weights if view != "word" and {"joint", "pain"} & set(name.split())]


def test_both_words_of_a_near_anchor_are_hidden():
    weights = learn(aching(), "pain NEAR joint").ranking.model.weights()
    assert not {"joint", "pain"} & {name for view, name, _ in weights if view != "word"}


def test_a_word_of_a_hidden_companion_stays_hidden_in_every_phrase():
    learned = learn(aching(), "joint pain", hidden=("stiff joint",))
    assert not any("joint" in term for term in learned.terms)


def test_the_anchor_does_not_even_count_towards_the_length_of_a_record():
    learned = learn(fits() | {"with": story(0, "Seizure.", signs=2), "sans": story(0, signs=2)}, "seizure")
    lengths = learned.ranking.trace.lengths
    assert lengths[learned.rows("with")] == lengths[learned.rows("sans")]


def test_a_companion_can_be_hidden():
    assert "diazepam" in learn(fits(), "seizure").terms
    learned = learn(fits(), "seizure", hidden=("diazepam",))
    assert not any("diazepam" in text for text in learned.terms | {each.anchor for each in learned.suggestions.similar})


def test_an_anchor_kept_for_evaluation_is_neither_seen_nor_a_positive():
    learned = learn(fits(), "seizure", Anchor("sz", evaluate_only=True))
    assert not any("sz" in term.split() for term in learned.terms)
    assert (learned.ranking.strength == learn(fits(), "seizure", hidden=("sz",)).ranking.strength).all()


def test_a_vetoed_patient_is_unlabelled_and_the_veto_is_not_learned():
    vetoed = group("vetoed", 60, "Had a seizure lasting minutes.", "Uses a wheelchair.", "Ramp fitted.", signs=2)
    learned = learn(fits() | vetoed, "seizure", "!wheelchair")
    assert not any(patient.startswith("vetoed") for patient in learned.order[:45])
    assert learned.strength("vetoed").min() > learned.strength("well").max()
    assert not [
        name
        for _, name, weight in learned.ranking.model.weights()
        if name == "wheelchair" or (name == "ramp" and weight < 0)
    ]


@pytest.fixture(scope="module")
def ward():
    cases, others = [f"case{n:02}" for n in range(30)], [f"other{n:02}" for n in range(90)]
    events = (
        coded(cases[:20], "icd10", "F05.1") + coded(cases[:8], "icd10", "F05.12") + coded(cases[4:], "icd10", "F05")
    )
    events += (
        coded(cases[10:], "icd10", "F05.0") + coded(cases[3:], "drug", "haloperidol") + coded(others, "drug", "aspirin")
    )
    events += [{**event, "value": str(9 - at / 20)} for at, event in enumerate(coded(cases + others, "lab", "crp"))]
    patients = [
        {"patient_id": p, "age": str(95 - at // 2), "sex": "FM"[at >= 40]} for at, p in enumerate(cases + others)
    ]
    hierarchy = [{"source": "drug", "code": "haloperidol", "parent": "antipsychotic"}]
    return index_of(records_of(events=events, patients=patients, hierarchy=hierarchy))


@pytest.mark.parametrize(
    ("anchor", "hidden", "seen"),
    [
        ("icd10:F05.1", ["icd10:F05.1", "icd10:F05.12", "icd10:F05$"], "icd10:F05.0"),
        ("drug:haloperidol", ["haloperidol", "antipsychotic"], "icd10:F05"),
        ("drug:antipsychotic", ["haloperidol", "antipsychotic"], "icd10:F05"),
        ("age>=85", ["age"], "drug:haloperidol"),
        ("sex:F", ["sex"], "drug:haloperidol"),
        ("lab:crp>8", ["crp"], "drug:haloperidol"),
    ],
)
def test_a_code_hides_its_relatives_and_a_value_its_bands(ward, anchor, hidden, seen):
    terms = learn(ward, anchor, method="ridge").terms
    assert seen in terms
    assert not [term for term in terms for part in hidden if part in term + "$"]


def test_sources_can_be_left_out_and_numbers_cut_elsewhere(ward):
    sources = Sources(left_out=("Drug",), cut_points=(("age", (80,)), ("lab:crp", (5, 7.5))))
    terms = learn(ward, "icd10:F05.1", method="ridge", learn_from=sources).terms
    assert {term for term in terms if "age" in term} == {"age<80", "age>=80"}
    assert {term for term in terms if "crp" in term} == {"lab:crp<5", "5<=lab:crp<7.5", "lab:crp>=7.5"}
    assert not any("drug" in term for term in terms)


@pytest.mark.parametrize("measure", ["lab:crp", 'lab:"na:k ratio"', '"score:day 1"'])
def test_a_typed_cut_point_gives_bands_that_hold_its_patients_and_read_as_typed(measure):
    people = [f"p{number:02}" for number in range(20)]
    values = {patient: "4.5" if at < 8 else "4" for at, patient in enumerate(people)}
    events = [
        {**event, "value": values[event["patient_id"]]}
        for code in ("crp", "na:k ratio")
        for event in coded(people, "lab", code)
    ]
    index = index_of(records_of(events=events, patients=[{"patient_id": p, "score:day 1": values[p]} for p in people]))
    sources = Sources(cut_points=read_cut_points(index.events, [f"{measure}>4"]))
    features = learn(index, learn_from=sources).features
    assert features.bands == [f"{measure}<=4", f"{measure}>4"]
    assert features.affirmed[-2:].tolist() == [12, 8]


@pytest.mark.parametrize(
    ("measure", "cut"),
    [("", 1), ('"', 1), ("a:b:c", 1), ("1<age", 1), ("pus & age", 1), ("age", float("nan")), ("age", 1e308)],
)
def test_a_cut_point_that_cannot_be_read_is_named(ward, measure, cut):
    with pytest.raises(UserError, match="The limits for"):
        learn(ward, "icd10:F05.1", learn_from=Sources(cut_points=((measure, (cut,)),)))
