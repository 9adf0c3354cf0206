import pytest

from anchorlab.core.errors import UserError
from anchorlab.ingest.columns.mapping import ImportMapping, TableMapping
from anchorlab.ingest.read import ReadOptions, preview, read_records

NOTES = "patient_id,text\n1,confused\n2,calm\n"


def test_roles_come_from_content_and_not_from_file_names(read, rows):
    records = read(
        {
            "a.csv": "patient_id,source,code,description,value\n1234567890123456789,ICD-10,008200,Odd,\n",
            "b.csv": "patient_id,Age\n1,>89\n3,50\n",
            "c.csv": NOTES,
        }
    ).records
    assert rows(records.patients, "patient_id", "age") == [("1", ">89"), ("3", "50")]
    assert rows(records.notes, "patient_id", "note_id", "text") == [("1", "", "confused"), ("2", "", "calm")]
    assert rows(records.events, "patient_id", "source", "code") == [("1234567890123456789", "icd10", "008200")]


def test_a_wide_table_gives_attributes_notes_and_codes(read, rows):
    records = read(
        "MRN,Name,Gender,DOB,Date,Nursing note,What happened,Dx1,Dx2,Medications\n"
        '1,A B,F,1940-06-02,2020-06-01,Calm,Fell out of bed in the night,"F05.9, I10",E11,aspirin; insulin\n'
    ).records
    assert records.attributes == ["sex", "dob", "age"]
    assert records.patients["age"][0] == "79"
    assert list(records.notes["note_type"]) == ["nursing_note", "what_happened"]
    assert rows(records.events, "source", "code") == [
        ("icd10", "F05.9"), ("icd10", "I10"), ("icd10", "E11"), ("drug", "aspirin"), ("drug", "insulin"),
    ]  # fmt: skip


def test_repeated_measurements_are_events_and_not_one_attribute(read, rows):
    records = read("patient_id,date,sex,sodium,ward\n1,2024-01-01,F,140,A\n1,2024-01-02,F,128,B\n").records
    assert records.attributes == ["sex"]
    assert set(rows(records.events, "source", "code", "value")) == {
        ("lab", "sodium", "140"), ("lab", "sodium", "128"), ("ward", "A", ""), ("ward", "B", ""),
    }  # fmt: skip


def test_mimic_tables_are_recognised(read, rows):
    coded = "subject_id,hadm_id,seq_num,icd_code,icd_version\n"
    reading = read(
        {
            "patients.csv": "subject_id,gender,anchor_age\n1,F,80\n",
            "NOTEEVENTS.csv": "ROW_ID,SUBJECT_ID,HADM_ID,CHARTDATE,CHARTTIME,CATEGORY,DESCRIPTION,TEXT\n"
            "1,1,10.0,2150-01-02,2150-01-02 08:00:00,Nursing,Report,a\n2,1,,2150-01-03,,Echo,Report,b\n",
            "diagnoses_icd.csv": coded + "1,10,1,4280,9\n1,10,2,F05,10\n",
            "procedures_icd.csv": coded + "1,10,1,4280,9\n",
            "labevents.csv": "labevent_id,subject_id,hadm_id,itemid,value,valueuom\n7,1,NULL,50912,1.2,mg/dL\n",
            "d_labitems.csv": "itemid,label,fluid\n50912,Creatinine,Blood\n",
            "d_icd_diagnoses.csv": "icd_code,icd_version,long_title\n4280,9,Heart failure\n",
            "by_stay.csv": "hadm_id,drug\n10,haloperidol\n99,aspirin\n",
        }
    )
    assert rows(reading.records.patients, "sex", "age") == [("F", "80")]
    assert rows(reading.records.notes, "visit_id", "note_type", "time") == [
        ("10", "Nursing", "2150-01-02 08:00:00"), ("", "Echo", "2150-01-03 00:00:00"),
    ]  # fmt: skip
    assert rows(reading.records.events, "patient_id", "visit_id", "source", "code", "description") == [
        ("1", "10", "icd9", "4280", "Heart failure"),
        ("1", "10", "icd10", "F05", ""),
        ("1", "10", "icd9_procedure", "4280", ""),
        ("1", "", "lab", "50912", "Creatinine"),
        ("1", "10", "drug", "haloperidol", ""),
    ]
    assert rows(reading.rejected, "file", "line") == [("by_stay.csv", "3")]


def test_a_table_of_parents_is_the_hierarchy_of_the_source_that_uses_it(read, rows):
    records = read(
        {
            "e.csv": "patient_id,source,code\n1,drug,halo\n",
            "h.csv": "code,parent,description\nhalo,N05A,Antipsychotics\n",
        }
    ).records
    assert rows(records.hierarchy, *records.hierarchy) == [("drug", "halo", "N05A", "Antipsychotics")]


def test_labels_and_stray_files_are_left_out_and_named(write, tmp_path):
    strays = {
        "answers.csv": "patient_id,phenotype\n1,delirium\n",
        "labels.csv": "patient_id,delirium\n1,1\n",
        "ranked.csv": "patient_id,rank,anchored,score\n1,1,1,1.0\n",
        "tasks.json": '{\n "delirium": ["confused"]\n}',
        "language.txt": "en\n",
        "todo.txt": "Ask the ward, then the lab\n",
        "codebook.csv": "field,meaning\nage,years\n",
        "scan.pdf": b"%PDF-1.4",
    }
    for name, content in {"notes.csv": NOTES, **strays}.items():
        write(name, content)
    reading = read_records([tmp_path])
    assert (reading.records.attributes, len(reading.records.notes), len(reading.records.events)) == ([], 2, 0)
    assert [name for name in strays if not any(name in notice for notice in reading.notices)] == []


def test_a_label_beside_the_text_is_not_a_feature(read):
    reading = read("patient_id,narrative,label\n1,confused,1\n")
    assert (reading.records.attributes, len(reading.records.notes)) == ([], 1)
    assert reading.tables[0].unused_columns == ["label"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("who,text\n1,x\n", "no patient_id column; its columns are who, text"),
        ("source,code,description\nlab,a,A\nlab,a,A\n", "no patient_id column"),
        ("patient_id,date,note_type\n1,2024-01-01,a\n", "no text column"),
        ("patient_id,source\n1,lab\n", "no code column"),
        ("patient_id,text\n", "has no rows"),
        ("", "is empty"),
        (bytes(2000), "cannot be read"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_row_without_text_is_reported_and_its_patient_kept(read, rows):
    reading = read(NOTES + "3,\n")
    assert rows(reading.rejected, "line") == [("4",)]
    assert list(reading.records.patients["patient_id"]) == ["3"]


def test_a_note_id_never_stands_for_two_notes(read, rows):
    notes = read(
        "patient_id,note_id,line,date,text\n1,a,2,2024-01-01,second\n1,a,1,2024-01-01,first\n"
        "2,1,1,2024-01-01,monday\n2,1,1,2024-01-02,tuesday\n3,NA,1,,one\n3,NA,1,,two\n"
    ).records.notes
    assert set(rows(notes, "note_id", "text")) == {
        ("a", "firstsecond"), ("", "monday"), ("", "tuesday"), ("", "one"), ("", "two"),
    }  # fmt: skip


def test_text_columns_of_one_note_are_its_sections(read, rows):
    notes = read("patient_id,note_id,findings,impression\n1,a,Bleed,Stable\n").records.notes
    assert rows(notes, "note_id", "section") == [("a", "findings"), ("a", "impression")]


def test_a_note_type_has_one_spelling(read):
    notes = read("patient_id,note_type,text\n1,Evolución,a\n2,Evolucio\u0301n,b\n3,EVOLUCIÓN,c\n").records.notes
    assert set(notes["note_type"]) == {"Evolución"}


def test_a_corrected_preview_is_saved_and_fits_next_months_file(write, rows):
    january = write("january.csv", "Wer,Tag,Befund,Extra\n007,13.01.2024,wirr,a\n")
    (shown,) = preview([january])
    assert (shown.kind, shown.columns, shown.rows[0][0]) == ("no id column", ["wer", "tag", "befund", "extra"], "007")
    roles = shown.mapping.roles | {"wer": "patient_id", "tag": "time", "befund": "text", "extra": "ignore"}
    used = read_records([january], ReadOptions(ImportMapping(tables=[TableMapping(roles=roles)]))).mapping
    saved = ImportMapping.load(write("mapping.json", used.model_dump_json(indent=2)))

    february = write("export-2.csv", "Befund;Wer;Tag;Extra;Neu\nruhig;008;01.02.2024;b;c\n")
    reading = read_records([february], ReadOptions(saved))
    assert rows(reading.records.notes, "patient_id", "time", "text") == [("008", "2024-02-01", "ruhig")]
    assert reading.tables[0].unused_columns == ["extra"]
    assert "not in the mapping, whose roles were guessed: neu" in reading.notices[0]


def test_a_faulty_mapping_says_where(read, write):
    with pytest.raises(UserError, match=r"tables\.0\.roles\.nr"):
        ImportMapping.load(write("mapping.json", '{"tables": [{"roles": {"nr": "pateint"}}]}'))
    with pytest.raises(UserError, match="both have the role patient_id"):
        read(
            NOTES,
            mapping=ImportMapping(tables=[TableMapping(roles={"patient_id": "patient_id", "text": "patient_id"})]),
        )


def test_a_preview_reads_only_the_beginning(write):
    rest = b"2,more\n" * 200_000 + b"\x81\xff"
    assert preview([write("notes.csv", NOTES.encode() + rest)])[0].kind == "notes"


def test_a_stay_in_two_units_reaches_from_the_first_to_the_last(read):
    others = "".join(f"{number},{number}0,CCU,CCU,2024-02-01 08:00,2024-02-02 08:00\n" for number in range(2, 20))
    reading = read(
        "subject_id,hadm_id,first_careunit,last_careunit,intime,outtime\n"
        "1,10,MICU,MICU,2024-01-01 08:00,2024-01-03 08:00\n1,10,SICU,SICU,2024-01-05 08:00,2024-01-09 08:00\n" + others
    )
    stay = reading.records.patients.query("visit_id == '10'")
    assert list(stay.first_careunit) == list(stay.last_careunit) == ["MICU", "SICU"]
    assert [list(stay.intime.str[:10]), list(stay.outtime.str[:10])] == [["2024-01-01", ""], ["2024-01-09", ""]]
    assert reading.notices == [
        "For 1 stay on several rows, the first start and the last end were taken.",
        "There is more than one first_careunit or last_careunit for 1 stay. Every value was kept.",
    ]
