import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from anchorlab.core.records.attributes import packed_patients, unpacked_patients, unpacked_values
from anchorlab.core.records.tables import IDS, table

COLUMNS = (*IDS, "unit", "ward")
VALUES = st.sampled_from(["", "", "A", "B", 'x":["y'])
FILES = st.lists(st.tuples(st.sampled_from("12"), st.sampled_from(["", "s"]), VALUES, VALUES), min_size=1, max_size=8)


def values_in(rows):
    values = {}
    for patient_id, visit_id, *cells in rows:
        for name, cell in zip(COLUMNS[2:], cells, strict=True):
            if cell and cell not in values.setdefault((patient_id, visit_id, name), []):
                values[patient_id, visit_id, name].append(cell)
    return values


@given(FILES, FILES)
def test_a_file_gives_all_its_values_and_a_later_one_replaces_them(first, second):
    frames = (table(COLUMNS, pd.DataFrame(rows, columns=COLUMNS)) for rows in (first, second))
    packed = pd.concat(map(packed_patients, frames), ignore_index=True)
    expected = values_in(first) | values_in(second)
    assert values_in(unpacked_patients(packed).itertuples(index=False)) == expected
    singly = [
        (*ids, *row.values()) for ids, lines in packed.groupby(list(IDS)).attributes for row in unpacked_values(lines)
    ]
    assert values_in(singly) == expected
