"""Read letters: text, Word, RTF, PDF or HTML files with one note in each, named after their patients."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import PurePosixPath

import pandas as pd

from anchorlab.core.errors import UserError
from anchorlab.core.records.merge import digest
from anchorlab.core.records.spool import SpooledTexts
from anchorlab.ingest.columns.collect import Collection, TableReport
from anchorlab.ingest.source.documents import HTML, MEDIA_TYPE_OF_SUFFIX, DocumentError, document_text
from anchorlab.ingest.source.files import File, check_cell
from anchorlab.ingest.source.markup import visible_text
from anchorlab.ingest.source.table import Rejection, as_text
from anchorlab.ingest.values.dates import parse_stamps

KIND = "notes, one in each file"
TEXT_SUFFIXES = (".txt", ".text")
DATE = re.compile(r"(?:^|[-_ ])(\d{4}-\d\d-\d\d)(?!\d)")
_COPY = re.compile(r"(?i)(?:(?: - | )(?:copy|kopie?|copia|copie)(?: \d+)?| ?\(\d\d?\))+$")  # as file managers name one
_NUMBER = re.compile(r"(?<![^-_, ])[A-Za-z]{0,3}\d{4,}(?![^-_, ])")
_BY_NUMBER = "the number in its file's name"


def is_document(file: File) -> bool:
    """Whether the file is a Word, RTF, PDF or HTML document."""
    return _media_type(file) is not None


def is_plain_text(file: File) -> bool:
    """Whether the file is called a text file."""
    return file.suffix in TEXT_SUFFIXES


def _media_type(file: File) -> str | None:
    suffix = ".rtf" if file.start(5) == b"{\\rtf" else file.suffix  # many programs call their RTF .doc or .txt
    return MEDIA_TYPE_OF_SUFFIX.get(suffix)


def _text(file: File) -> str:
    if media_type := _media_type(file):
        if media_type == HTML and b"charset" not in file.start(4096).lower():
            file.check_not_utf8()
        return document_text(file.read(), media_type, file.name, file.encoding).strip()
    return visible_text(file.text()).strip()


def _by_name(file: File) -> str:
    stem = _COPY.sub("", file.stem)
    return DATE.split(stem)[0] or stem or file.stem


def _by_number(file: File) -> str:
    numbers = _NUMBER.findall(DATE.sub("", _COPY.sub("", file.stem)))
    return numbers[0] if len(numbers) == 1 else _by_name(file)


def _are_peoples_names(names: list[str]) -> bool:
    """Whether most hold two capitalised words that not all of them have, as "Lee, Ann" does and "Case A" does not."""
    words = [set(re.findall(r"(?<![^-_, ])[A-ZÀ-Þ][^\W\d_]+(?![^-_, ])", name)) for name in set(names)]
    shared = set.intersection(*words)
    return 2 * sum(len(own - shared) > 1 for own in words) > len(words)


RULES: dict[str, Callable[[File], str]] = {
    "its file's name": _by_name,
    "its folder's name": lambda file: file.folder.name,
    "its file's name, up to the first underscore or space": lambda file: re.split("[_ ]", file.stem)[0],
    "its file's name, up to the last underscore or hyphen": lambda file: re.sub(r"[_-][^_-]*$", "", file.stem),
    _BY_NUMBER: _by_number,
}


def _rule(files: list[File], known: set[str]) -> str:
    """The rule that finds most of the tables' patients or, with no table, the one that the layout suggests."""
    hits = {rule: sum(patient(file) in known for file in files) for rule, patient in RULES.items()}
    if any(hits.values()):
        return max(hits, key=lambda rule: hits[rule])
    folders = {file.folder for file in files}
    numbered_folders = all(re.search(r"\d", folder.name) for folder in folders)
    numbered_files = all(re.search(r"\d", DATE.sub("", file.stem)) for file in files)
    nested = all("/" in file.name for file in files)
    by_folder = (numbered_folders or not numbered_files) if len(folders) > 1 else numbered_folders > numbered_files
    if nested and by_folder:
        return "its folder's name"
    return _BY_NUMBER if _are_peoples_names(list(map(_by_name, files))) else "its file's name"


def read_letters(files: list[File], into: Collection, progress: Callable[[str], None]) -> None:
    """Add each file as a note. One that lies among other records must be named as their patients' notes are."""
    known = set(into.ids()["patient_id"])
    rule = _rule(files, known)
    patients = [RULES[rule](file) for file in files]
    some_match = not known.isdisjoint(patients)
    mostly_numbered = 2 * sum(bool(re.search(r"\d", patient)) for patient in patients) > len(patients)
    if not known and _are_peoples_names(patients):
        raise UserError(
            f"The letters seem to be named after people, as {files[0].name} is, and a name is not stored as an id. "
            "Put each patient's number in the name of the file or of its folder."
        )
    rows, texts, rejected, seen = [], SpooledTexts(), 0, set()
    exports = defaultdict[PurePosixPath, int](into.next_file)  # folders overlap as the files of tables do
    originals_first = sorted(zip(files, patients, strict=True), key=lambda pair: bool(_COPY.search(pair[0].stem)))
    for number, (file, patient) in enumerate(originals_first):
        if number % 100 == 0:
            progress(f"Letter {number + 1:,} of {len(files):,}")
        numbered = bool(re.search(r"\d", patient))
        beside_records = known and file.folder in into.data_folders and not (some_match and numbered)
        is_manual = is_document(file) and not numbered and (known or mostly_numbered or len(files) == 1)
        if patient not in known and (beside_records or is_manual):
            into.notices.append(f"Left out {file.name}: it is not a table, and is not named after a patient.")
            continue
        try:
            text, reason = _text(file), "It has no text."
        except DocumentError as error:
            text, reason = "", str(error)
        file.forget_head()
        letter = (file.folder, _COPY.sub("", file.stem), digest(text))
        if text and letter in seen:
            text, reason = "", "It is a copy of another letter."
        if text:
            seen.add(letter)
            check_cell(len(text), file.name)
            date = DATE.search(file.stem)
            rows.append((as_text(patient), date[1] if date else "", exports[file.folder]))
            texts.append(text)
        else:
            rejected += 1
            into.reject(file.name, [Rejection(1, reason, "")])
    if rows or rejected:
        notes = pd.DataFrame(rows, columns=["patient_id", "time", "file"], dtype="str").assign(text=texts.column())
        into.notes.append(notes.drop(columns="time").join(parse_stamps(notes["time"])))
        into.reports.append(TableReport("letters", KIND, len(rows) + rejected, len(rows), []))
        into.notices.append(f"Each file is a note, and its patient id is {rule}.")
