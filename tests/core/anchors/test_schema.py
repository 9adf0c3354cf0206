from dataclasses import fields

from anchorlab.core.anchors import definition as core
from anchorlab.core.anchors import schema


def test_every_setting_is_stored_and_comes_back():
    window = core.Window("admitted", -2.0, 48.0, keep_undated=True, keep_without_zero=True)
    scope = core.Scope(("Nursing",), ("plan",), window)
    certainty = core.Certainty(3, "day", ((1, 4),), lowered_to=2, when_others=5)
    anchor = core.Anchor("confused", True, scope, certainty, ("negated",), evaluate_only=True, ignores=("resolved",))
    sources = core.Sources(scope, ("sex",), (("age", (65.0,)),), ("icd10",), core.Window(end_hours=6.0), ("asa",))
    answers = (core.TermAnswer("muddled", "yes"),)
    definition = core.Definition((anchor,), "this_stay", window, sources, ("cam",), "ridge", True, "map", answers)
    for part in (window, scope, certainty, anchor, sources, definition):
        assert all(getattr(part, field.name) != field.default for field in fields(part)), "set the new field above"
    assert schema.definition_from_json(schema.definition_to_json(definition)) == definition


def test_defaults_are_left_out():
    assert schema.definition_to_json(core.Definition.typed(["a"])) == {"anchors": [{"text": "a"}]}


def test_a_stored_definition_keeps_two_spellings_that_have_come_to_match():
    schema.definition_from_json({"anchors": [{"text": "lab:flu=pos"}, {"text": "lab:flu=positive"}]})
    stored = {"anchors": [{"text": "c diff"}, {"text": "C. diff", "certainty": {"threshold": 2}}]}
    definition = schema.definition_from_json(stored)
    assert schema.definition_to_json(definition) == stored
    assert [anchor.text for anchor in definition.without_anchor("C. diff").anchors] == ["c diff"]
