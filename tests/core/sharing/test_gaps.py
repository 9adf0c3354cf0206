import pytest

from anchorlab.core.definition import Anchor, Certainty, Scope, Sources, Window
from anchorlab.core.errors import UserError
from anchorlab.core.sharing.gaps import bridge
from anchorlab.core.sharing.names import with_sources
from anchorlab.core.sharing.wordings import local_wordings
from tests.building import definition_of, index_of, records_of


@pytest.fixture(scope="module")
def index():
    note = {"note_type": "Nursing", "time": "2020-01-02"}
    texts = {"1": "Admitted with haematemesis.", "2": "On warfarin.", "3": "Plan: rest"}
    return index_of(
        records_of(
            [note | {"patient_id": patient, "text": text} for patient, text in texts.items()],
            [
                {"patient_id": "1", "source": "dx", "code": "77", "description": "Congestive heart failure"},
                {"patient_id": "2", "source": "meds", "code": "B01", "description": "Warfarin 5 mg"},
            ],
            [{"patient_id": "1", "arrived": "2020-01-01"}],
        )
    )


FOREIGN = definition_of(
    Anchor("rest", scope=Scope(("Triage",), ("Impression",), Window("surgery_date", 0, 24))),
    "icd9:77",
    window=Window("admitted", 0),
    hidden=("barre",),
    learn_from=Sources(Scope(("nursing", "Triage")), ("icd9",), (("icd9:77", (1.0,)),)),
)


def test_what_is_lacking_is_reported_and_cannot_empty_the_ranking(index):
    definition, gaps = bridge(index, FOREIGN, {})
    assert [gap.key for gap in gaps] == [
        "source:icd9",
        "note type:triage",
        "section:impression",
        "time zero:admitted",
        "time zero:surgery_date",
        "companion:barre",
    ]
    assert "first mention" in gaps[3].outcome
    assert definition.anchors == (Anchor("rest"), Anchor("icd9:77"))
    assert (definition.window, definition.learn_from.scope) == (FOREIGN.window, Scope(("nursing",)))


def test_each_gap_can_be_filled_with_something_that_the_cohort_has(index):
    keys = [gap.key for gap in bridge(index, FOREIGN, {})[1]]
    chosen = dict(zip(keys, ["dx", "Nursing", "plan", "arrived", "the first record", "warfarin"], strict=True))
    assert bridge(index, FOREIGN, chosen)[0] == definition_of(
        Anchor("rest", scope=Scope(("Nursing",), ("plan",), Window("", 0, 24))),
        "dx:77",
        window=Window("arrived", 0),
        hidden=("warfarin",),
        learn_from=Sources(Scope(("nursing", "Nursing")), ("dx",), (("dx:77", (1.0,)),)),
    )
    for key in keys:
        with pytest.raises(UserError, match="“absent” either"):
            bridge(index, FOREIGN, {key: "absent"})


def test_anchors_that_become_the_same_are_joined_unless_their_settings_differ(index):
    chosen = {"source:given": "meds", "source:taken": "meds"}
    assert bridge(index, definition_of("given:1", "taken:1"), chosen)[0] == definition_of("meds:1")
    with pytest.raises(UserError, match="different settings"):
        bridge(index, definition_of("given:1", Anchor("taken:1", certainty=Certainty(2))), chosen)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("lab:lab", '"a:b":lab'),
        ("2 <= LAB : lab < 4", '2 <= "a:b": lab < 4'),
        ('lab & "lab: x" AND "lab"=3 & other:lab>1', 'lab & "lab: x" AND "a:b"=3 & other:lab>1'),
        ("x:lab:y", "x:lab:y"),
    ],
)
def test_only_a_source_is_renamed(text, meant):
    renamed = with_sources(text, lambda _, name: "a:b" if name.lower() == "lab" else name)
    assert Anchor(renamed).patterns == Anchor(meant).patterns


@pytest.mark.parametrize(
    ("text", "title", "offered"),
    [
        ("hematemesis", "", ["haematemesis"]),
        ("heart failure", "", ["dx:77"]),
        ("icd9:428.0", "Congestive heart failure, unspecified", ["dx:77"]),
        ("drug:warfarin*", "", ["warfarin", "meds:B01"]),
        ("drug:008200", "", []),
        ("age>65", "", []),
    ],
)
def test_local_wordings_are_spellings_words_and_codes_by_description(index, text, title, offered):
    assert [each.text for each in local_wordings(index, definition_of(text), Anchor(text), title)] == offered
