import io
import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from anchorlab.ingest.read import read_records
from anchorlab.services.admin.erase import erase_pending, request_erasure
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.cohorts.versions import stored_records

one_database = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def info(anchorlab, cohort):
    return json.loads(anchorlab("info", "--cohort", cohort, "--json").out)


@one_database
@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("1990VAERSData.zip", {"patients": 2106, "vaccine": 2791}),
        ("fhir-bulk", {"patients": 13, "notes": 1215, "condition": 555, "drug": 1745, "procedure": 2056}),
        ("omop/Synthea27Nj_5.4.zip", {"patients": 28, "condition": 470, "drug": 883, "procedure": 1649, "lab": 10040}),
        ("omop/note.csv.gz", {"patients": 10, "notes": 849}),
    ],
)
def test_a_sample_gives_its_counts_and_a_second_time_adds_nothing(anchorlab, workspace, shared, path, expected):
    command = ("import", shared / "data" / "formats" / path, "--cohort", "C")
    assert anchorlab(*command).code == 0
    assert "Nothing was added" in anchorlab(*command).err
    sources = stored_records(workspace, cohort_named(workspace, "C")).events.source.value_counts()
    found = info(anchorlab, "C") | dict(sources)
    assert {name: found[name] for name in (*expected, "version")} == expected | {"version": 1}


@one_database
def test_the_report_the_rejected_rows_and_the_questions(anchorlab, workspace, write, tmp_path):
    notes = write("n.csv", "subject_id,hadm_id,date,text,name\n1,a,01/02/2024,Calm.,X\n1,b,,Ill.,X\n,c,,=1+1,Y\n")
    assert "--day-first" in anchorlab("import", notes, "--cohort", "C").err
    done = anchorlab("import", notes, "--cohort", "C", "--day-first", "--rejected", tmp_path / "rejected.csv")
    assert done.out == "C: 1 patients, 2 notes, 0 events\n"
    for said in ("loaded 2 of 3 rows. Not used: name", "line 4: It has no patient id", "--unit stay"):
        assert said in done.err
    assert pd.read_csv(tmp_path / "rejected.csv")[["file", "line"]].to_numpy().tolist() == [["n.csv", 4]]

    assert "Rejected 1 row" in anchorlab("import", notes, "--cohort", "S", "--month-first", "--unit", "stay").err
    assert (info(anchorlab, "C")["rows"], info(anchorlab, "S")["rows"]) == (1, 2)
    assert [stored_records(workspace, cohort_named(workspace, name)).notes.time.max().month for name in "CS"] == [2, 1]

    for arguments, cause in [
        ([notes, "--unit", "stay"], "ranks each patient"),
        ([notes, "--day-first", "--month-first"], "not both"),
        ([notes, "--rejected", notes], "among the files to import"),
        ([notes, "--language", "Russian"], "not a language code"),
        ([notes, "--role", "name=pilot"], "is not COLUMN=ROLE"),
        ([notes, "--role", "nmae=text"], "No table has a column nmae"),
        ([notes, "--time-zone", "Olso"], "is not a time zone"),
        (["--query", "SELECT 1"], "both --database-url and --query"),
        ([], "Give either the files"),
    ]:
        refused = anchorlab("import", *arguments, "--cohort", "C")
        assert (refused.code, cause in refused.err) == (1, True), refused.err
    assert info(anchorlab, "C")["version"] == 1


@one_database
def test_an_untidy_sheet_is_read_as_told_and_its_correction_replaces_it(anchorlab, workspace, tmp_path):
    sheet = tmp_path / "ward.csv"
    content = "Палата 3\nwho,date,text\nA,2024-03-01,Спит\n,2024-03-02,Ест\n"
    content += "B,2024-03-01,Ходит\nB,2024-03-02,Жар\nTotal,,4\n"
    command = ("import", sheet, "--cohort", "C", "--language", "ru", "--role", "who=patient_id", "--fill-down")
    sheet.write_text(content, "cp1251")
    assert "Line 1 of ward.csv is not text in UTF-8" in anchorlab(*command).err
    command += ("--encoding", "windows-1251")
    done = anchorlab(*command)
    assert done.out == "C: 2 patients, 4 notes, 0 events\n"
    assert "Skipped line 1: Палата 3\n  Skipped line 7: Total" in done.err

    sheet.write_text(content.replace("Жар", "Жара нет"), "cp1251")
    assert anchorlab(*command, "--dry-run").out == "This will replace 1 note.\n"
    assert anchorlab(*command, "--dry-run", "--only-add").out == "This will add 1 note.\n"
    assert info(anchorlab, "C")["version"] == 1
    assert "Replaced 1 note." in anchorlab(*command).err
    assert set(stored_records(workspace, cohort_named(workspace, "C")).notes.text) == {
        "Спит",
        "Ест",
        "Ходит",
        "Жара нет",
    }


@one_database
def test_a_new_cohort_takes_the_language_of_its_notes(anchorlab, workspace, write):
    text = "Pasienten er ikke forvirret og har sovet godt i natt, men hun var litt urolig etter at det ble mørkt. " * 2
    done = anchorlab("import", write("n.csv", f'patient_id,text\n1,"{text}"\n'), "--cohort", "C")
    assert (cohort_named(workspace, "C").languages, "were read as no." in done.err) == (["no"], True)


@one_database
def test_a_mapping_is_saved_and_reused_on_a_query(anchorlab, write, tmp_path):
    partial = write("partial.json", '{"tables": [{"roles": {"nr": "patient_id", "befund": "text"}}]}')
    table, saved = write("t.csv", "nr,befund,alter\n1,Ruhig,80\n"), tmp_path / "saved.json"
    assert anchorlab("import", table, "--cohort", "C", "--mapping", partial, "--save-mapping", saved).code == 0
    assert json.loads(saved.read_text())["tables"][0]["roles"]["alter"] == "attribute"
    with closing(sqlite3.connect(tmp_path / "source.db")) as source:
        source.execute("CREATE TABLE t AS SELECT '02' AS nr, 'Unruhig' AS befund, 70 AS \"alter\"")
    source = ("--database-url", f"sqlite:///{tmp_path / 'source.db'}", "--query", "SELECT * FROM t")
    assert anchorlab("import", *source, "--cohort", "C", "--mapping", saved).out == "C: 2 patients, 2 notes, 0 events\n"


@one_database
def test_a_sites_hierarchy_is_just_another_table(anchorlab, write, tmp_path):
    anchorlab("import", write("e.csv", "patient_id,source,code\n1,drug,haloperidol\n2,drug,salt\n"), "--cohort", "C")
    assert anchorlab("import", write("h.csv", "code,parent\nhaloperidol,antipsychotic\n"), "--cohort", "C").code == 0
    anchorlab("rank", "--cohort", "C", "--anchor", "drug:antipsychotic", "--out", tmp_path / "ranked.csv")
    assert pd.read_csv(tmp_path / "ranked.csv").query("anchored == 1").patient_id.tolist() == [1]


def test_a_cohort_is_labelled_narrowed_erased_from_renamed_and_deleted(anchorlab, write):
    def patients():
        return {each["name"]: each["patients"] for each in json.loads(anchorlab("cohort", "list", "--json").out)}

    anchorlab(
        "import", write("n.csv", "patient_id,text\n1,Confused.\n2,Confused.\n3,Calm.\n4,Calm.\n"), "--cohort", "C"
    )
    anchorlab("phenotype", "create", "P", "--cohort", "C", "--anchor", "confused")
    listed, own = write("cases.csv", "patient_id\n1\n3\n9\n"), ("--cohort", "C", "--phenotype", "P")
    labelled = anchorlab("labels", "import", listed, *own, "--for", "training", "--others", "no")
    assert labelled.out == "Imported 2 yes, 2 no for training.\n"
    anchorlab("cohort", "subset", "top", *own, "--top", "3")
    anchorlab("cohort", "subset", "noes", *own, "--show", "no")
    assert "left out (1): 9" in anchorlab("cohort", "subset", "listed", "--cohort", "C", "--patients", listed).err
    assert "holds no patient" in anchorlab("cohort", "subset", "none", *own, "--search", "absent").err

    for command in (("erase", "1"), ("cohort", "delete")):
        assert "--yes" in anchorlab(*command, "--cohort", "C").err
    assert patients() == {"C": 4, "top": 3, "noes": 2, "listed": 2}
    assert "from C, top, listed." in anchorlab("erase", "1", "--cohort", "C", "--yes").err
    anchorlab("cohort", "rename", "D", "--cohort", "C")
    anchorlab("cohort", "delete", "--cohort", "top", "--yes")
    assert patients() == {"D": 3, "noes": 2, "listed": 1}


@one_database
def test_a_feed_brings_an_erased_patient_back_only_on_request(anchorlab, workspace, write):
    def add(name, lines, *options):
        result = anchorlab("import", write(name, "patient_id,age,text\n" + lines), "--cohort", "C", *options)
        records = stored_records(workspace, cohort_named(workspace, "C"))
        assert sorted(records.patients.patient_id) == sorted(set(records.notes.patient_id))
        return "The records of 1 erased patient are left out" in result.err, sorted(records.notes.patient_id)

    add("a.csv", "001,50,Calm.\n002,60,Confused.\n")
    anchorlab("erase", "002", "--cohort", "C", "--yes")
    assert add("b.csv", "002,60,Drowsy.\n003,70,Walking.\n") == (True, ["001", "003"])
    assert add("without-zeros.csv", "2,60,Awake.\n1,50,Eating.\n") == (True, ["001", "001", "003"])
    assert add("alone.csv", "002,60,Drowsy.\n") == (True, ["001", "001", "003"])
    assert add("c.csv", "002,60,Consents.\n", "--bring-back-erased") == (False, ["001", "001", "002", "003"])
    assert add("d.csv", "002,60,Home.\n", "--only-add") == (False, ["001", "001", "002", "002", "003"])


@one_database
def test_a_later_import_dates_diagnoses_by_known_stays_and_names_replaced_attributes(anchorlab, workspace, write):
    stays = "patient_id,visit_id,discharged,unit\n1,a,2024-03-05,ICU\n2,b,2024-03-06,ICU\n"
    anchorlab("import", write("stays.csv", stays), "--cohort", "C")
    codes = write("codes.csv", "patient_id,visit_id,icd10\n1,a,F05\n1,c,I10\n")
    units = write("units.csv", "patient_id,visit_id,unit\n1,a,Ward\n2,b,ICU\n")
    report = anchorlab("import", codes, units, "--cohort", "C").err
    assert "For 1 patient, a new unit replaces the earlier one." in report
    events = stored_records(workspace, cohort_named(workspace, "C")).events
    assert events.time.astype("str").fillna("").tolist() == ["2024-03-05", ""]
    assert "Nothing was added" in anchorlab("import", codes, "--cohort", "C").err


def test_ids_that_an_export_has_defused_are_found_again(anchorlab, tmp_path):
    (tmp_path / "notes.csv").write_text("patient_id,text\n=1+1,Confused\n@x,Calm\n'y,Calm\nNA,Slept\n")
    anchorlab("import", tmp_path / "notes.csv", "--cohort", "all")
    anchorlab("rank", "--cohort", "all", "--anchor", "confused", "--out", tmp_path / "ranked.csv")
    again = anchorlab("cohort", "subset", "again", "--cohort", "all", "--patients", tmp_path / "ranked.csv")
    assert again.out.startswith("again\t4 patients")


@one_database
@pytest.mark.parametrize(("patient", "notes"), [("2", 1), ("3", 2)], ids=["the erased patient", "another"])
def test_an_import_follows_an_erasure_but_never_undoes_it(anchorlab, workspace, write, monkeypatch, patient, notes):
    anchorlab("import", write("a.csv", "patient_id,text\n1,Calm.\n2,Confused.\n"), "--cohort", "C")

    def read_during_erasure(*arguments):
        cohort = cohort_named(workspace, "C")
        request_erasure(workspace, cohort, ["2"])
        erase_pending(workspace, cohort.id)
        return read_records(*arguments)

    monkeypatch.setattr("anchorlab.cli.commands.importing.read_records", read_during_erasure)
    more = write("b.csv", f"patient_id,text\n{patient},Drowsy.\n")
    result = anchorlab("import", more, "--cohort", "C")
    assert ("was erased while" in result.err) == (patient == "2")
    assert cohort_named(workspace, "C").counts["notes"] == notes


@one_database
def test_at_a_terminal_a_file_that_lacks_a_row_removes_it_only_once_confirmed(anchorlab, write, monkeypatch):
    rows = [f"1,2024-01-{day:02},Slept well on night {day}.\n" for day in range(1, 21)]
    anchorlab("import", write("notes.csv", "patient_id,date,text\n" + "".join(rows)), "--cohort", "C")
    shorter = write("notes.csv", "patient_id,date,text\n" + "".join(rows[:5] + rows[6:]))
    for answer, notes in [("n", 20), ("y", 19)]:
        monkeypatch.setattr("sys.stdin", keyboard := io.StringIO(f"{answer}\n"))
        keyboard.isatty = lambda: True
        assert "This will remove 1 note. Go ahead?" in anchorlab("import", shorter, "--cohort", "C").err
        assert info(anchorlab, "C")["notes"] == notes
