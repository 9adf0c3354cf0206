import base64
import json
import shutil

import pandas as pd
import pytest

from anchorlab.ingest.read import read_records
from tests.support.spooling import spooling_everything

NOTES = pd.DataFrame(
    {
        "patient_id": [f"{100 + row // 4}" if row != 17 else "" for row in range(40)],
        "time": [f"{1 + row // 3:02}/02/2024 08:{row:02}" for row in range(40)],  # only the last show the order
        "text": ["" if row == 9 else f"<p>Note {row}</p>" if row % 7 else f" Calm {row}. " * 20 for row in range(40)],
    }
)
LABS = NOTES.drop(columns="text").assign(code="K", value=["1,250"] * 39 + ["4,5"], status=["final", "cancelled"] * 20)
PIECES = NOTES.assign(patient_id="1", time="2024-01-01", note_id=[row % 5 for row in range(40)], line=range(40, 0, -1))


def write_fhir(folder):
    with (folder / "export.ndjson").open("w") as file:
        for row, note in NOTES.iterrows():
            content = [{"attachment": {"url": f"Binary/{row}"}}]
            subject = {"reference": f"Patient/{note.patient_id}"}
            data = base64.b64encode(note.text.encode()).decode()
            document = {"resourceType": "DocumentReference", "subject": subject, "content": content}
            binary = {"resourceType": "Binary", "id": row, "contentType": "text/html", "data": data}
            print(json.dumps(document), json.dumps(binary), sep="\n", file=file)


def write_overlapping_zip(folder):
    (folder / "parts").mkdir()
    NOTES.tail(30).to_csv(folder / "parts/a.csv", index=False)
    NOTES.tail(20).to_parquet(folder / "parts/b.parquet")
    shutil.make_archive(folder / "export", "zip", folder / "parts")
    shutil.rmtree(folder / "parts")


WRITERS = {
    "csv": lambda folder: NOTES.to_csv(folder / "notes.csv", index=False),
    "values": lambda folder: LABS.to_csv(folder / "labs.csv", index=False),
    "pieces": lambda folder: PIECES.to_csv(folder / "notes.csv", index=False),
    "parquet": lambda folder: NOTES.to_parquet(folder / "notes.parquet", row_group_size=7),
    "json lines": lambda folder: NOTES.to_json(folder / "notes.jsonl", orient="records", lines=True),
    "letters": lambda folder: [(folder / f"{row}.txt").write_text(text) for row, text in NOTES.text.items()],
    "fhir": write_fhir,
    "zip": write_overlapping_zip,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_files_read_in_batches_give_what_they_give_when_held_whole(tmp_path, kind):
    WRITERS[kind](tmp_path)
    whole = read_records([tmp_path])
    with spooling_everything(tmp_path, batch_bytes=500):
        batched = read_records([tmp_path])
    assert len(whole.records.notes) + len(whole.records.events) >= 5
    for name in ("patients", "notes", "events"):
        pd.testing.assert_frame_equal(getattr(batched.records, name), getattr(whole.records, name))
    pd.testing.assert_frame_equal(batched.rejected, whole.rejected)
    assert (batched.tables, batched.notices, batched.mapping) == (whole.tables, whole.notices, whole.mapping)


def test_an_attribute_that_stands_beside_every_value_keeps_each_of_its_own(read, rows):
    people = ["2,F"] * 5 + ["1,M"] * 5 + ["2,M", "2,F", "2,", "1,F"]
    reading = read("patient_id,sex,code\n" + "".join(f"{person},I10\n" for person in people))
    assert rows(reading.records.patients, "patient_id", "sex") == [("2", "F"), ("1", "M"), ("2", "M"), ("1", "F")]


def test_a_part_of_a_form_that_begins_far_down_the_file_keeps_its_own_date(read, rows):
    first = "".join(f"{number},2024-01-13,Seen,,\n" for number in range(5_100))
    second = "".join(f"{number},,,2024-02-13,Home\n" for number in range(400))
    notes = read("patient_id,seen_on,clinic_note,left_on,discharge_note\n" + first + second).records.notes
    assert set(rows(notes, "text", "time")) == {("Seen", "2024-01-13"), ("Home", "2024-02-13")}
