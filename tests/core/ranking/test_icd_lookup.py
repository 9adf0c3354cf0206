import pytest

from anchorlab.core.index.icd import WHO
from anchorlab.core.ranking.icd_lookup import codes_for_name


@pytest.mark.parametrize(
    ("system", "category", "name", "expected"),
    [
        ("icd9", "038", "sepsis", {"038*": "same"}),
        ("icd9", "785", "shock", {"785.5*": "same"}),
        ("icd9", "410", "myocardial infarction", {"410*": "kind"}),
        ("icd9", "707", "pressure ulcer", {"707.0*": "same", "707.2*": "kind"}),
        ("icd9", "581", "hematuria", {"581.1": "listed"}),
        ("icd9", "572", "hypertension", {"572.3": "like"}),
        ("icd9", "786", "snoring", {}),  # 786.09 became five codes, of which snoring is one
        ("icd10", "e66", "overweight", {"E66.3": "same"}),
        ("icd10", "i11", "heart failure", {"I11.0": "like"}),  # and not I11.9, "without heart failure"
        ("icd10", "i63", "stroke", {"I63.9": "listed"}),
        ("icd10", "d64", "anaemia", {"D64*": "same"}),
        (WHO, "d64", "anemia", {"D64*": "same"}),
        ("icd9", "999", "???", {}),
        ("icd9_procedure", "39", "hemodialysis", {}),
    ],
)
def test_a_name_finds_the_widest_group_that_goes_by_it(system, category, name, expected):
    assert {code.code: code.match for code in codes_for_name(system, category, name)} == expected
