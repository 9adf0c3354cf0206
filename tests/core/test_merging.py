import pytest

from anchorlab.core.definition import Certainty
from anchorlab.core.errors import UserError
from anchorlab.core.merging import merge
from tests.building import definition_of


def test_edits_of_different_things_both_survive():
    merged = merge(definition_of("a", "b"), definition_of("b", "c"), definition_of("a", "b", "d", period="this_stay"))
    assert {str(anchor) for anchor in merged.anchors} == {"b", "c", "d"}
    assert merged.period == "this_stay"


def test_two_changes_to_one_anchor_are_refused():
    base = definition_of("a")
    with pytest.raises(UserError, match="changed “a”"):
        merge(base, base.with_changed_anchor("a", certainty=Certainty(2)), base.without_anchor("a"))
