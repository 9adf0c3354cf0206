from anchorlab.core.validation.subgroups import age_bands, sexes
from tests.support.building import index_of, records_of


def test_a_patient_of_two_sexes_is_in_neither_group_and_the_highest_age_counts():
    patients = [{"patient_id": f"{number:02}", "sex": "FM"[number % 2], "age": "64"} for number in range(30)]
    index = index_of(records_of(patients=[*patients, {"patient_id": "00", "sex": "M", "age": "65"}]))
    names, groups = sexes(index)
    assert (names, groups[:3].tolist()) == (["Sex F", "Sex M"], [-1, 1, 0])
    names, groups = age_bands(index)
    assert [names[group] for group in groups[:2]] == ["Age 65 to 79", "Age 45 to 64"]
