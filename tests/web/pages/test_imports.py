import re
from datetime import timedelta
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from anchorlab.core.errors import NotFoundError
from anchorlab.jobs.queues import KINDS
from anchorlab.services.admin.erase import erase_pending, request_erasure
from anchorlab.services.base.jobs import run_job
from anchorlab.services.cohorts.cohorts import cohort_named, list_cohorts
from anchorlab.services.cohorts.retention import clean_up
from anchorlab.services.cohorts.versions import stored_records
from anchorlab.services.imports import uploads
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.imports.saved_mappings import left_out_notice
from anchorlab.store.engine.database import now
from anchorlab.store.imports import imports
from anchorlab.store.jobs import find_jobs
from tests.support.building import records_of
from tests.support.people import Site

NOTES = "patient_id,text\n1,Confused.\n2,Calm.\n"
one_database = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])


@pytest.fixture
def site(workspace):
    return Site(workspace)


def work(workspace, kinds=KINDS):
    with workspace.read() as db:
        waiting = find_jobs(db, state="waiting")
    for job in waiting:
        run_job(workspace, job.id, "tester", kinds)


def send(client, url, name, content):
    return client.post(f"{url}/files", content=content, headers={"X-File-Name": quote(name)})


def begin(client, files, where=""):
    url = client.post(f"{where}/imports").json()["url"]
    for name, content in files.items():
        assert send(client, url, name, content).status_code == 204
    return url


def start(client, url, **answers):
    edition = re.search(r'name="edition" value="(\w+)"', client.get(url).text)[1]
    return client.post(f"{url}/start", data={"edition": edition, "name": "C", **answers})


def kept_files(workspace):
    return sorted(file.name for file in workspace.home.glob("imports/**/*") if file.is_file())


@one_database
def test_an_upload_that_holds_an_erased_patient_asks_before_it_brings_them_back(site, workspace):
    author = site.person("author")
    start(author, begin(author, {"notes.csv": NOTES}))
    work(workspace)
    cohort = cohort_named(workspace, "C")
    request_erasure(workspace, cohort, ["1"])
    erase_pending(workspace, cohort.id)
    for patient, answers, held in (("3", {}, "23"), ("4", {"brings_back_erased": "on"}, "1234")):
        url = begin(author, {"more.csv": f"patient_id,text\n1,Drowsy.\n{patient},Walking.\n"}, f"/cohorts/{cohort.id}")
        start(author, url, only_adds="on")
        work(workspace)
        assert "The records of 1 erased patient are left out" in author.get(url).text
        assert 'name="brings_back_erased"' in author.get(url).text
        start(author, url, only_adds="on", **answers)
        work(workspace)
        assert set(stored_records(workspace, cohort_named(workspace, "C")).notes.patient_id) == set(held)


@one_database
def test_no_rejected_row_outlasts_its_patients_erasure_or_is_kept_after_it(site, workspace, anchorlab, tmp_path):
    def upload(name, rows, where="", asks=False):
        url = begin(author, {name: f"patient_id,text\n{rows}"}, where)
        for _ in range(2 if asks else 1):
            start(author, url)
            work(workspace)
        return "".join(path.read_text() for path in workspace.home.glob("imports/**/*") if path.is_file())

    author = site.person("author")
    assert "Quill" in upload("a.csv", "0041,Calm.\n0042,Calm.\n7731,Calm.\n0058,Mrs Quill,fell,twice\n")
    cohort = cohort_named(workspace, "C")
    with pytest.raises(NotFoundError):
        request_erasure(workspace, cohort, ["0059"])
    for patient in ("0058", "7731"):  # the first has nothing but a rejected row
        request_erasure(workspace, cohort, [patient])
        erase_pending(workspace, cohort.id)
        assert kept_files(workspace) == []
    others = "0041,Slept.\n0042,Slept.\n"
    for name, rows in (("b.csv", "58,Mrs Quill,fell,again\n"), ("7731.csv", "7731,Calm.\n,Mr Quill fell.\n")):
        kept = upload(name, others + rows, f"/cohorts/{cohort.id}", asks=name == "7731.csv")
        assert (f"{name.removeprefix('7731')},{3 + rows.count(chr(10))}," in kept, "Quill" in kept, "7731" in kept) == (
            True,
            False,
            False,
        )
    assert "Thistle" in upload("c.csv", others + "0042,Mr Thistle,fell,too\n", f"/cohorts/{cohort.id}")
    (tmp_path / "d.csv").write_text(f"patient_id,text\n{others}7731,Mr Quill,fell,again\n")
    told = anchorlab("import", tmp_path / "d.csv", "--cohort", "C", "--rejected", tmp_path / "out.csv").err
    assert ("name an erased patient" in told, "Quill" in (tmp_path / "out.csv").read_text()) == (True, False)


def test_an_upload_is_its_authors_alone_and_makes_them_the_owner(site, workspace):
    author, other = site.person("author"), site.person("other")
    theirs = import_records(workspace, "Theirs", records_of({"9": "Private."})).cohort
    url = begin(author, {"notes.csv": NOTES + ",No id.\n"})
    assert {other.get(url).status_code, send(other, url, "a.csv", NOTES).status_code} == {404}
    assert other.post(f"{url}/discard").status_code == other.post(f"{url}/cancel").status_code == 404
    assert url in author.get("/imports/new").text
    assert url not in other.get("/imports/new").text
    assert "already a cohort" in start(author, url, name="Theirs").text

    start(author, url)
    assert "already started" in send(author, url, "late.csv", NOTES).text
    work(workspace)
    report = author.get(url).headers["location"]
    assert "Added 2 patients, 2 notes." in author.get(report).text
    assert "It has no patient id." in author.get(f"{report}/rejected.csv").text
    assert kept_files(workspace) == ["rejected.csv", "report.json"]
    assert other.get(report).status_code == 404
    stranger = site.person("neighbour", "owner", theirs)
    assert stranger.get(f"/cohorts/{theirs.id}{url}/rejected.csv").status_code == 404
    editor, page = site.person("editor", "editor", cohort_named(workspace, "C")), report.partition("/imports")[0]
    assert editor.get(report).status_code == 403
    assert ("Erase a patient" in editor.get(page).text, "Erase a patient" in author.get(page).text) == (False, True)


@one_database
def test_a_name_that_is_taken_meanwhile_never_adds_to_the_other_cohort(site, workspace):
    author = site.person("author")
    url = begin(author, {"notes.csv": NOTES})
    start(author, url)
    theirs = import_records(workspace, "C", records_of({"9": "Private."})).cohort
    work(workspace)
    assert "already a cohort" in author.get(url).text
    assert list_cohorts(workspace) == [theirs]


def test_a_cancelled_import_changes_nothing_and_keeps_its_files_for_a_day(site, workspace):
    author = site.person("author")
    url = begin(author, {"notes.csv": NOTES})
    start(author, url)

    def cancelled_at_the_last_moment(workspace, import_id, _):
        KINDS["import"](workspace, import_id, lambda step, share: share == 1 and author.post(f"{url}/cancel"))

    work(workspace, {"import": cancelled_at_the_last_moment})
    assert "was cancelled, and nothing has changed" in author.get(url).text
    assert (list_cohorts(workspace), list(workspace.derived.iterdir())) == ([], [])
    assert "notes.csv" in kept_files(workspace)
    with workspace.write() as db:
        db.execute(imports.update().values(touched_at=now() - timedelta(hours=25)))
    clean_up(workspace)
    assert (kept_files(workspace), author.get(url).status_code) == ([], 404)


@one_database
def test_bad_uploads_are_refused_and_lose_nothing(site, workspace, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 100)
    author = site.person("author")
    url = begin(author, {"notes.csv": NOTES, "scan.bin": "%PDF-1.7"})
    assert send(author, url, "notes.csv", NOTES).status_code == 204
    assert "A different" in send(author, url, "notes.csv", "Other").text
    assert "A different" in send(author, url, "notes.csv/1.txt", "Other").text
    for content in (b"x" * 70, iter([b"x" * 40] * 2)):  # with and without a declared length
        assert "At most" in send(author, url, "big.csv", content).text
    for name in ("", "../up.csv", "x" * 300):
        assert "Rename the file" in send(author, url, name, "x").text
    assert kept_files(workspace) == ["notes.csv", "scan.bin"]
    assert "scan.bin is in a format that cannot be read" in author.get(url).text
    author.post(f"{url}/files/remove", data={"file": "scan.bin"})
    assert "cannot be read" not in author.get(url).text
    assert "role must be" in start(author, url, **{"role-0-0": "pilot"}).text
    assert "have changed" in start(author, url, edition="old").text
    author.post(f"{url}/discard")
    assert kept_files(workspace) == []


@one_database
def test_the_unit_and_the_language_are_asked_for_and_the_files_stay(site, workspace):
    text = "Pasienten er ikke forvirret og har sovet godt i natt, men hun var litt urolig etter at det ble mørkt. " * 2
    author = site.person("author")
    stays = "".join(f"<visit><index>{stay}</index><MRN>1</MRN><Note>{text}</Note></visit>" for stay in "ab")
    url = begin(author, {"visits.xml": stays})
    assert 'name="unit"' not in author.get(url).text
    start(author, url)
    work(workspace)
    asked = author.get(url).text
    assert ('name="unit"' in asked, re.findall(r'name="language" value="(\w+)" checked', asked)) == (True, ["no"])
    start(author, url, unit="stay", language="no")
    work(workspace)
    cohort = cohort_named(workspace, "C")
    assert (cohort.unit, cohort.languages, cohort.counts["rows"]) == ("stay", ["no"], 2)


@one_database
def test_the_mapping_is_offered_again_but_not_its_date_order_nor_another_files_source(site, workspace):
    author = site.person("author")
    url = begin(author, {"diagnoses.csv": "nr,date,icd9_code\n1,25/02/2024,4280\n"})
    start(author, url, **{"role-0-0": "patient_id", "role-0-1": "time"})
    work(workspace)
    where = f"/cohorts/{cohort_named(workspace, 'C').id}"
    assert author.get(f"{where}/mapping.json").json()["tables"][0]["roles"]["nr"] == "patient_id"

    url = begin(author, {"procedures.csv": "nr,date,icd9_code\n2,01/02/2024,4280\n"}, where)
    assert author.post(url.removeprefix(where) + "/cancel").status_code == 404
    start(author, url)
    work(workspace)
    assert "the day or the month" in author.get(url).text
    start(author, url, first="month")
    work(workspace)
    events = stored_records(workspace, cohort_named(workspace, "C")).events
    assert (events.source.tolist(), events.time.dt.month.tolist()) == (["icd9", "icd9_procedure"], [2, 1])


@one_database
def test_a_correction_is_shown_before_it_replaces_anything(site, workspace):
    author = site.person("author")
    notes = "patient_id,date,text\n" + "".join(f"{number},2024-03-01,Note {number}\n" for number in range(1, 5))
    start(author, begin(author, {"notes.csv": notes}))
    work(workspace)
    where = f"/cohorts/{cohort_named(workspace, 'C').id}"
    url = begin(author, {"fixed.csv": notes.replace("Note 4", "Note four") + "5,2024-03-01,Note 5\n"}, where)
    start(author, url)
    work(workspace)
    asked = author.get(url).text
    assert "This will add 1 patient, 1 note; replace 1 note." in asked
    assert '<details class="more" open>' not in asked  # nothing is asked about the language
    assert cohort_named(workspace, "C").counts["notes"] == 4
    start(author, url)
    work(workspace)
    assert "Added 1 patient, 1 note; replaced 1 note." in author.get(url).text


@one_database
def test_the_header_can_be_moved_and_each_row_can_be_a_patient(site, workspace):
    author = site.person("author")
    url = begin(author, {"audit.csv": "Subject,Note\nward,text\nEast,Calm\nWest,Confused\n"})
    start(author, url, **{"header-0": "2"})
    shown = author.get(url).text
    assert ("Skipped row 1: Subject, Note" in shown, "Each row is a patient" in shown) == (True, True)
    start(author, url, **{"rows-0": "on"})
    work(workspace)
    assert list(stored_records(workspace, cohort_named(workspace, "C")).notes.patient_id) == ["audit-3", "audit-4"]


@one_database
def test_stored_identifiers_are_offered_for_removal_and_an_anchor_is_told(site, workspace):
    author = site.person("author")
    url = begin(author, {"n.csv": "mrn,surname,postcode,ward,phone,text\n1,Lee,AB1 2CD,East,5550123,Calm\n"})
    start(author, url, **{"role-0-1": "attribute", "role-0-2": "attribute"})
    work(workspace)
    cohort = cohort_named(workspace, "C")
    page = f"/cohorts/{cohort.id}/identifiers"
    assert re.findall(r'name="column" value="(\w+)"', author.get(page).text) == ["postcode", "surname"]
    assert site.person("editor", "editor", cohort).post(page, data={"column": "surname"}).status_code == 403
    assert "Choose the columns" in author.post(page, data={"column": "ward"}).text
    author.post(page, data={"column": "surname"})
    work(workspace)
    assert stored_records(workspace, cohort_named(workspace, "C")).attributes == ["postcode", "ward"]
    notices = [left_out_notice(workspace, cohort.id, name) for name in ("Phone", "surname", "ward")]
    assert ("“phone” of n.csv" in notices[0], "“surname”" in notices[1], notices[2]) == (True, True, None)


@one_database
def test_from_a_messy_spreadsheet_to_a_ranked_list_and_on(page, workspace, ward, tmp_path):
    notes = ward.records.notes.groupby("patient_id").head(8)
    sheet = notes[["patient_id"]].assign(day="01/02/2024", kind=notes.note_type, text=notes.text + " Blåmerke.")
    table = sheet.to_csv(sep=";", index=False, header=["Wer", " Date ", "CATEGORY", "Note Text"], lineterminator="\r\n")
    messy = f"Ward B export;;;\r\n;;;\r\n{table};;;\r\n;01/02/2024;nursing;Whose?\r\n".encode("cp1252", "replace")
    (tmp_path / "Ward B.csv").write_bytes(messy)

    def click(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.goto("/")
    page.get_by_role("link", name="Import records").click()
    page.wait_for_url("**/imports/new")
    page.set_input_files("[name=files]", tmp_path / "Ward B.csv")
    page.wait_for_url(re.compile(r"/imports/\d+"))
    expect(page.get_by_text("is not text in UTF-8")).to_be_visible()
    page.get_by_label("Text files are saved as").select_option("windows-1252")
    expect(page.get_by_text("Skipped row 1: Ward B export")).to_be_visible()
    page.get_by_label("Read wer as").select_option("patient_id")
    expect(page.locator("#kind-0")).to_have_text("notes")
    page.get_by_label("Read date as").select_option("time")
    click("Import")
    page.get_by_label("Day first").check()
    click("Import")
    expect(page.get_by_text(f"Added 150 patients, {len(notes):,} notes.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the rejected rows").click()
    assert "Whose?" in download.value.path().read_text()

    click("New phenotype")
    page.get_by_label("Name").fill("Pain")
    click("Create")
    page.get_by_role("link", name="Skip to the workbench").click()
    expect(page.locator("#rows > li").first).to_be_visible()
    page.fill("#anchor-box", "pain")
    page.keyboard.press("Enter")
    expect(page.locator("#rows .score").first).to_contain_text(re.compile(r"\d\.\d\d"))
    expect(page.locator("#patient")).to_contain_text("Blåmerke")
    best = page.locator("#rows .id").all_inner_texts()[:3]

    (tmp_path / "cases.csv").write_text(f"patient_id\n{best[0]}\nnobody\n")
    page.click("#phenotype-menu")
    click("Import labels…")
    page.set_input_files("#label-file [name=file]", tmp_path / "cases.csv")
    page.get_by_label("Evaluation only").check()
    page.get_by_label("They are all a no").check()
    click("Import")
    expect(page.locator("#sheet")).to_contain_text(re.compile("1 yes, 149 no for evaluation only.*nobody", re.S))
    click("Done")

    page.get_by_label("Use this list").click()
    click("Save as a sub-cohort…")
    page.get_by_label("Only the first").fill("3")
    click("Save")
    expect(page.get_by_label("Counts")).to_contain_text("3 patients")
    child = cohort_named(workspace, "Ward B: Pain")
    assert set(stored_records(workspace, child).notes.patient_id) == set(best)

    page.goto(f"/cohorts/{cohort_named(workspace, 'Ward B').id}")
    page.get_by_text("Manage", exact=True).click()
    click("Erase a patient…")
    page.get_by_label("Patient id").fill(best[0])
    click("Erase")
    expect(page.get_by_text("The patient has been erased.")).to_be_visible()
    assert [cohort.counts["patients"] for cohort in list_cohorts(workspace)] == [149, 2]
