import pytest

from anchorlab.core.ranking.condition_names import is_kind_of


@pytest.mark.parametrize(
    ("title", "name", "expected"),
    [
        ("Severe sepsis", "sepsis", True),
        ("Sepsis due to Escherichia coli [E. coli]", "sepsis", True),
        ("Acute on chronic respiratory failure with hypoxia", "respiratory failure", True),
        ("Anaemia, chronic", "anemia", True),
        ("Chronic pancreatitis", "acute pancreatitis", False),
        ("Pneumonitis without sepsis", "sepsis", False),
        ("Family history of stroke", "stroke", False),
        ("Heat stroke", "stroke", False),
        ("Pulmonary hypertension", "hypertension", False),
    ],
)
def test_a_title_names_a_kind_of_the_condition_only_if_it_adds_a_grade_or_a_cause(title, name, expected):
    assert is_kind_of(title, name) == expected
