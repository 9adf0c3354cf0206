import json
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anchorlab.core.anchors.definition import Anchor, Certainty, Definition, Scope, Sources, TermAnswer, Window
from anchorlab.core.errors import UserError
from anchorlab.ingest.exchange.definition_file import ImportedDefinition, json_schema, write_own
from anchorlab.services.sharing.definition_files import read_definition

ROOT = Path(__file__).parents[3]
HEAD = '{"format": "anchorlab-definition", "version": 1, "name": "Test", '

names = st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=9), max_size=2).map(tuple)
counts = st.integers(1, 3)
windows = st.none() | st.builds(Window, st.just("admitted"), st.none() | st.floats(-9, 0), st.floats(0, 1e9))
scopes = st.builds(Scope, names, names, windows)
certainties = st.builds(Certainty, counts, st.just("day"), st.tuples(st.tuples(counts, counts)), st.none() | counts)
texts = st.sampled_from(["forvirret på natt", '"a: b"', "icd10:F05*", "65<=age<80 & stage {number}", "混乱"])
anchors = st.builds(Anchor, texts, st.booleans(), scopes, certainties | st.just(Certainty()))
answers = st.builds(TermAnswer, texts, st.sampled_from(["yes", "no", "unsure"]))
definitions = st.builds(
    Definition,
    st.lists(anchors, unique_by=lambda anchor: anchor.text).map(tuple),
    window=windows,
    term_answers=st.lists(answers, unique_by=lambda given: given.term).map(tuple),
    learn_from=st.builds(Sources, scopes, names, st.just((("age", (65.00000000000001, 80.0)),))),
)


@given(definitions, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_a_definition_comes_back_as_it_was_however_it_is_saved(definition, encoding, line_end):
    offer = ImportedDefinition("Delirium æ", definition, 'Two\nlines [{"', ("A. Nurse",))
    assert read_definition(write_own(offer).replace("\n", line_end).encode(encoding)) == offer


def test_the_file_leaves_out_what_is_default_and_gives_each_anchor_a_line():
    definition = Definition((Anchor("a"), Anchor("b", certainty=Certainty(2))))
    assert write_own(ImportedDefinition("Test", definition)).splitlines()[4:] == [
        '  "definition": {',
        '    "anchors": [',
        '      {"text": "a"},',
        '      {"text": "b", "certainty": {"threshold": 2}}',
        "    ]",
        "  }",
        "}",
    ]


def test_version_1_keeps_its_defaults():
    """If this fails, files that exist have changed their meaning. See LATEST_VERSION."""
    text = HEAD + '"definition": {"anchors": [{"text": "a"}], "window": {}}}'
    scope = {"note_types": (), "sections": (), "window": None}
    certainty = {"threshold": 1, "count_by": "mention", "by_cluster": (), "lowered_to": None, "when_others": 2}
    read = asdict(read_definition(text.encode()).definition)
    anchor = read["anchors"][0]
    for found, meant in [
        (read, {"period": "ever", "hidden": (), "method": "default", "resample_anchored": False, "clustering": None}),
        (read["window"], {"zero": "", "start_hours": None, "end_hours": None}),
        (read["window"], {"keep_undated": False, "keep_without_zero": False}),
        (read["learn_from"], {"left_out": (), "cut_points": ()}),
        (read["learn_from"]["scope"], scope),
        (anchor, {"veto": False, "also_counts": (), "evaluate_only": False}),
        (anchor["scope"], scope),
        (anchor["certainty"], certainty),
    ]:
        assert {name: found[name] for name in meant} == meant


def test_only_a_file_that_uses_something_new_has_the_new_version():
    plain = Definition.typed(["confused"])
    for definition, version in [(plain, 1), (plain.with_term_answer("muddled", "yes"), 2)]:
        assert json.loads(write_own(ImportedDefinition("Test", definition)))["version"] == version


def test_the_published_schema_is_current():
    published = (ROOT / "docs" / "definition.schema.json").read_text()
    assert published == json_schema(), "write it again, as docs/architecture.md says"
    assert all(part["additionalProperties"] is False for part in json.loads(published)["$defs"].values())


@pytest.mark.parametrize(
    ("definition", "place"),
    [
        ('{"anchors": [{"text": "a"}, {"text": "con*fused", "veto": true}]}', "anchors[1].text: In “con*fused”"),
        ('{"anchors": [{"text": "!a"}]}', "anchors[0].text: in a file a veto"),
        ('{"anchors": [{"text": 5}]}', "anchors[0].text: Input should be a valid string"),
        ('{"anchors": [{"text": "\\ud800"}]}', "anchors[0].text: this holds"),
        ('{"anchors": [{}]}', "anchors[0].text: this field is missing"),
        ('{"anchors": [{"text": "a", "veto": "no"}]}', "anchors[0].veto:"),
        ('{"anchors": [{"text": "a", "veto": true, "veto": false}]}', "anchors[0].veto: this field is given twice"),
        ('{"anchors": [{"text": "a", "vetoe": true}]}', "anchors[0].vetoe: there is no such field"),
        ('{"anchors": [{"text": "a"}, {"text": "A"}], "period": "ever"}', ": “A” is already"),
        ('{"term_answers": [{"term": "a", "answer": "maybe"}]}', "term_answers[0].answer:"),
        ('{"term_answers": [{"term": "a", "answer": "no"}, {"term": "A", "answer": "yes"}]}', ": “A” is answered"),
        ('{"anchors": [{"text": "a", "certainty": {"threshold": true}}]}', "anchors[0].certainty.threshold:"),
        (
            '{"anchors": [{"text": "a", "certainty": {"threshold": 2, "lowered_to": 0}}]}',
            "anchors[0].certainty.lowered_to: Input should be greater",
        ),
        ('{"window": {"start_hours": NaN}}', "window.start_hours: this must be a finite"),
        ('{"window": {"end_hours": 1e999}}', "window.end_hours: this must be a finite"),
        ('{"window": {"end_hours": 1' + "0" * 400 + "}}", "window.end_hours:"),
        ('{"window": {"zero": "", "start_hours": 2, "end_hours": 1}}', "window: The time"),
        ('{"hidden": ["<"]}', "hidden[0]: “<”"),
        ('{"method": "magic"}', "method: there is no such method"),
        ('{"learn_from": {"cut_points": [["age", [80, 65]]]}}', "learn_from.cut_points[0]:"),
        ('{"learn_from": {"cut_points": [["age & asa", [3]]]}}', "learn_from.cut_points[0]:"),
        ('{"learn_from": {"cut_points": [["1<age", [65]]]}}', "learn_from.cut_points[0]:"),
        ('{"learn_from": {"cut_points": [["age", [1e300]]]}}', "learn_from.cut_points[0]:"),
        ('{"learn_from": {"cut_points": [["age", [65]], ["Age", [80]]]}}', "learn_from.cut_points[1]: this measure"),
        (
            '{"anchors": [{"text": "a", "certainty": {"by_cluster": [[1, 2], [1, 3]]}}]}',
            "anchors[0].certainty.by_cluster: a cluster",
        ),
    ],
)
def test_a_fault_in_the_definition_is_named_by_its_field(definition, place):
    with pytest.raises(UserError) as refused:
        read_definition(f'{HEAD}"definition": {definition}}}'.encode())
    assert f"At definition.{place}".replace(".:", ":") in str(refused.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": "anchorlab-definition", "version": 3, "new": 1}', "At version: 3 is newer"),
        ('{"format": "anchorlab-definition", "name": "a", "definition": {}}', "At version: this must be"),
        (HEAD.replace("1", "true") + '"definition": {}}', "At version:"),
        (HEAD.replace("Test", " ") + '"definition": {}}', "At name:"),
        (HEAD + '"definition": {}, "patients": []}', "At patients: there is no such field"),
        ('{"format": "anchorlab-model"}', "At format:"),
        ("[1]", "is a JSON list"),
        (HEAD + '\n"definition": {"anch', "At line 2, column"),
        ("[" * 100_000, "nested too deeply"),
        ("", "holds no anchor"),
        ("a|b\n" * 2_000_000, "over 5 MB"),
    ],
    ids=range(11),
)
def test_a_damaged_or_newer_file_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        read_definition(text.encode())


@pytest.mark.parametrize(
    ("change", "place"),
    [
        ({"figures": {"ppv": {"estimate": 85}}}, "figures.ppv: low"),
        ({"anchors_alone": {"npv": {"estimate": 0.5, "low": 0.6, "high": 0.9}}}, "anchors_alone.npv: low"),
        ({"figures": {"precision": {}}}, "figures.precision: there is no such measure"),
        ({"reviewed": -1}, "reviewed:"),
    ],
)
def test_an_impossible_validation_summary_is_refused(change, place):
    validation = json.dumps({"drawn_on": "2024-01-31", "figures": {}, "anchors_alone": {}} | change)
    with pytest.raises(UserError, match=f"At validation.{place}"):
        read_definition(f'{HEAD}"definition": {{}}, "validation": {validation}}}'.encode())


def test_an_attribute_that_is_no_anchor_can_be_time_zero_beside_a_training_only_source():
    definition = Definition(window=Window("seen <24h", 0), learn_from=Sources(training_only=("icd10",)))
    assert read_definition(write_own(ImportedDefinition("Test", definition)).encode()).definition == definition


def test_utf_16_without_its_mark_is_refused_and_not_misread():
    with pytest.raises(UserError, match="byte order mark"):
        read_definition("icd9|428.0".encode("utf-16-le"))


def test_the_example_in_the_docs_is_a_definition():
    example = (ROOT / "docs" / "reference" / "sharing.md").read_text().split("```json\n")[1].split("```")[0]
    assert write_own(read_definition(example.encode())) == example
