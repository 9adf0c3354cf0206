import pandas as pd
import pytest

from anchorlab.core.ranking.highlights import find_highlights
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.records import Note, read_chart_values, read_part, read_record
from anchorlab.services.imports.add_records import import_records
from tests.support.building import definition_of, records_of

HOURS = pd.date_range("2024-01-01", periods=250, freq="h")


@pytest.fixture
def long(workspace):
    notes = [
        {
            "patient_id": "1",
            "time": time,
            "text": f"Note {n}. {'Confused. ' if n in (150, 240) else ''}{'Ate well. ' * 30}",
        }
        for n, time in enumerate(HOURS)
    ]
    notes.append({"patient_id": "1", "text": "Note 250."})
    labs = [
        {"patient_id": "1", "time": time, "source": "lab", "code": "crp", "value": "300" if n == 77 else str(n % 9)}
        for n, time in enumerate(HOURS)
    ]
    others = [
        {"patient_id": "1", "time": HOURS[2], "source": "lab", "code": "crp", "value": "0.5", "unit": "mg/dL"},
        {"patient_id": "1", "time": HOURS[3], "source": "lab", "code": "crp", "value": "haemolysed"},
        {"patient_id": "1", "time": HOURS[200], "source": "icd10", "code": "F05"},
    ]
    cohort = import_records(workspace, "long", records_of(notes, labs + others)).cohort
    index = open_index(workspace, cohort).index
    return workspace, cohort, index, 0, find_highlights(index, 0, definition_of("confused", "lab:crp>100", "icd10:F05"))


def entries(parts):
    by_day = [entry for part in parts for day in part.days for entry in day.entries]
    return [item for entry in by_day for item in (entry if isinstance(entry, list) else [entry])]


def titles(part):
    marks = [values.highlight for chart in part.charts for values in chart.marked]
    for entry in entries([part]):
        marks += [segment.highlight for segment in entry.segments] if isinstance(entry, Note) else [entry.highlight]
    return {mark.title for mark in marks if mark}


def test_a_long_record_opens_at_its_evidence_and_its_parts_hold_everything_once(long):
    record = read_record(*long)
    (opened,) = record.parts
    assert opened.number > 0
    assert "Anchor: confused" in titles(opened)

    parts = [read_part(*long, number) for number in range(record.layout.parts)]
    assert parts[opened.number] == opened
    notes = [entry for entry in entries(parts) if isinstance(entry, Note)]
    assert [note.segments[0].text.split(".")[0] for note in notes] == [f"Note {n}" for n in range(251)]
    assert [entry.value for entry in entries(parts) if not isinstance(entry, Note)] == ["0.5 mg/dL", "haemolysed", ""]
    assert [day.number for day in parts[-2].days][-2:] == [11, None]
    assert len(record.marked_parts) == 3
    for highlight, numbers in record.marked_parts.items():
        assert numbers == [part.number for part in parts if highlight.title in titles(part)]


def test_a_repeated_result_is_a_chart_that_keeps_its_peak_and_lists_its_values(long):
    (chart,) = read_part(*long, read_record(*long).layout.timeline_parts).charts
    assert (chart.code, chart.count, chart.lowest, chart.highest) == ("crp", 250, 0, 300)
    assert [values.points for values in chart.marked] == [[(31, 0)]]
    assert (31, 0) in chart.points
    pages = [read_chart_values(*long, chart.number, page) for page in range(3)]
    assert [page.next_page for page in pages] == [1, 2, None]
    assert [event.time for page in pages for event in page.events] == list(HOURS)


def test_one_very_long_note_is_read_in_pieces(workspace):
    text = " \n" + "Slept well, 38.5 °C.\n" * 2000 + "Confused. " + "Ate well. " * 2000 + "🙂"
    notes = [{"patient_id": "1", "text": written} for written in ("…", text)]
    cohort = import_records(workspace, "one", records_of(notes)).cohort
    index = open_index(workspace, cohort).index
    source = workspace, cohort, index, 0, find_highlights(index, 0, definition_of("confused"))
    record = read_record(*source)
    assert [titles(part) for part in record.parts] == [{"Anchor: confused"}]
    pieces = entries([read_part(*source, number) for number in range(record.layout.parts)])
    assert len(pieces) > 8
    whole = "".join(segment.text for piece in pieces for segment in piece.segments)
    assert whole.replace("…", "").strip() == text.strip()


def test_what_is_coded_in_several_systems_takes_one_line_unless_it_is_marked(workspace):
    given = {"patient_id": "1", "time": HOURS[0], "description": "Aspirin"}
    events = [
        given | {"source": "drug", "code": "Aspirin", "value": "325", "unit": "mg"},
        given | {"source": "drug", "code": "Aspirin", "value": "81", "unit": "mg"},
        given | {"source": "gsn", "code": "004376"},
        given | {"source": "ndc", "code": "904404073"},
        given | {"source": "gsn", "code": "004376", "time": HOURS[1]},
    ]
    cohort = import_records(workspace, "drugs", records_of([], events)).cohort
    index = open_index(workspace, cohort).index
    record = read_record(workspace, cohort, index, 0, find_highlights(index, 0, definition_of("ndc:904404073")))
    lines = [(event.source, event.other_codes) for event in entries(record.parts)]
    assert lines == [("drug", ("gsn:004376",)), ("drug", ()), ("ndc", ()), ("gsn", ())]
