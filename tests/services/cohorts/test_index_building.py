"""An index that is built in partitions, or changed in part, is the one that a single fresh build gives."""

import random
import shutil
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
import scipy.sparse as sp
from sqlalchemy import select

from anchorlab.core.anchors.definition import Definition
from anchorlab.core.features.matrix import FeatureScope, build_features
from anchorlab.core.features.vocabulary import build_vocabulary
from anchorlab.core.records.ordering import order_records
from anchorlab.core.text.packed_tokens import PackedTokens
from anchorlab.services.admin.erase import erase_pending, request_erasure
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.cohorts.import_log import logged_imports, take_back
from anchorlab.services.cohorts.indexing import build, indexes, partitions
from anchorlab.services.cohorts.indexing.indexes import folder_of, notes_since_refresh, open_features, open_index
from anchorlab.services.cohorts.log_cache import cached_rows
from anchorlab.services.cohorts.refreshing import REFRESH, refresh, run_refresh
from anchorlab.services.cohorts.stored_rows import rows_at
from anchorlab.services.cohorts.versions import stored_records
from anchorlab.services.imports.add_records import import_records
from anchorlab.store.jobs import find_jobs
from anchorlab.store.records import features
from tests.support.building import anchored_ids, index_of, records_of

pytestmark = pytest.mark.usefixtures("as_if_large")
one_database = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
SENTENCES = [
    "Confused and agitated overnight, and pulled out her line twice.",
    "No fever or chills.",
    "\nFamily history: stroke in mother.\n",
    "\nPlan: return if chest pain.\n",
    "Possible E. coli sepsis.",
    "Slept well.",
    "",
]


def assert_same(one, other, path=""):
    if isinstance(one, PackedTokens):
        np.testing.assert_array_equal(one[:], other[:], path)
    elif is_dataclass(one):
        for field in fields(one):
            assert_same(getattr(one, field.name), getattr(other, field.name), f"{path}.{field.name}")
    elif sp.issparse(one):
        assert one.shape == other.shape, path
        for part in ("indptr", "indices", "data"):
            np.testing.assert_array_equal(getattr(one, part), getattr(other, part), path)
    elif isinstance(one, np.ndarray):
        np.testing.assert_array_equal(one, other, path)
    else:
        assert one == other, path


def some_records(dice, count, with_events=True):
    def ids():
        return {"patient_id": f"p{dice.randrange(18):02}", "visit_id": dice.choice(["", "a", "a", "b"])}

    def note():
        return {
            "time": dice.choice([None, "2024-03-01 08:00", "2024-03-02 08:00"]),
            "note_id": dice.choice(["", "", "letter"]),
            "note_type": dice.choice(["Nursing", "Nursing", f"Type {dice.randrange(9)}"]),
            "section": dice.choice(["", "", "", "Family history", f"Part {dice.randrange(20)}"]),
            "text": " ".join([*dice.sample(SENTENCES, 2), f"Word{dice.randrange(count + 20)}."]),
        }

    others = range(count // 2 if with_events else 0)
    return records_of(
        [ids() | note() for _ in range(count)],
        [ids() | {"source": "lab", "code": dice.choice("nk"), "value": str(dice.randrange(9))} for _ in others],
        [ids() | {"sex": dice.choice("FM")} for _ in others],
    )


def assert_is_as_if_fresh(workspace, cohort):
    """The words and phrases may have been carried over. All else is that of a fresh build."""
    indexed, held = open_index(workspace, cohort), stored_records(workspace, cohort)
    fresh = index_of(held, cohort.unit)
    assert_same(indexed.index, fresh)
    assert_same(
        open_features(workspace, cohort, Definition()), build_features(fresh, indexed.vocabulary, FeatureScope())
    )
    expected = order_records(held, cohort.unit).tables.records()
    for kind, column in (("notes", "text"), ("events", "value")):
        rows = rows_at(workspace, cohort, kind, range(cohort.counts[kind]))
        assert [getattr(row, column) for row in rows] == getattr(expected, kind)[column].tolist()
    with workspace.read() as db:
        dictionary = db.execute(select(*features.c["name", "patients"]).filter_by(cohort_id=cohort.id)).all()
    assert dict(dictionary) == dict(zip(indexed.vocabulary.names, indexed.vocabulary.patients.tolist(), strict=True))
    if not notes_since_refresh(cohort):
        assert_same(indexed.vocabulary, build_vocabulary(fresh))


@one_database
@pytest.mark.parametrize("unit", ["patient", "stay"])
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))])
def test_every_change_leaves_the_index_of_a_fresh_build(workspace, unit, seed):
    dice = random.Random(seed)
    cohort = import_records(workspace, "ward", some_records(dice, 40), unit=unit).cohort
    assert_is_as_if_fresh(workspace, cohort)
    for step in ["notes", *dice.sample(["notes", "events", "erase", "take back"], 4)]:
        if step == "erase":
            request_erasure(workspace, cohort, [dice.choice(open_index(workspace, cohort).index.patient_ids)])
            erase_pending(workspace, cohort.id)
        elif step == "take back":
            take_back(workspace, cohort, dice.choice(logged_imports(workspace, cohort)[1:]).id)
        else:
            import_records(workspace, "ward", some_records(dice, 4, step == "events"))
        cohort = cohort_named(workspace, "ward")
        assert notes_since_refresh(cohort)
        assert_is_as_if_fresh(workspace, cohort)
    cohort = refresh(workspace, cohort)
    assert not notes_since_refresh(cohort)
    assert_is_as_if_fresh(workspace, cohort)


@pytest.fixture
def ward(workspace):
    notes = {
        f"p{row:02}": f"{SENTENCES[row % 2]} {SENTENCES[5]} {'Quillfeather rash' if row < 5 else ''}"
        for row in range(30)
    }
    return import_records(workspace, "ward", records_of(notes)).cohort


@one_database
def test_a_small_import_reads_only_its_patients_and_its_words_anchor_at_once(workspace, ward, monkeypatch, anchorlab):
    read, index_text, before = [], partitions.index_text, open_index(workspace, ward).vocabulary
    with monkeypatch.context() as spy:
        spy.setattr(
            partitions, "index_text", lambda notes, *rest: read.extend(notes["text"]) or index_text(notes, *rest)
        )
        added = dict.fromkeys(("a", "b", "p07", "x", "y"), "Aardvark.")
        cohort = import_records(workspace, "ward", records_of(added)).cohort
    indexed = open_index(workspace, cohort)
    assert (len(read), notes_since_refresh(cohort)) == (6, 5)
    assert anchored_ids(indexed.index, "aardvark") == set(added)
    assert indexed.vocabulary.names == before.names
    slept, well = before.names.index("slept"), indexed.index.stream.id_of("well")
    assert indexed.vocabulary.contexts[slept, len(indexed.index.stream.vocabulary) + well] > 0
    assert_same(indexed.vocabulary.contexts.data, before.contexts.data)

    assert "Refreshed." in anchorlab("cohort", "refresh", "--cohort", "ward").err
    assert "aardvark" in open_index(workspace, cohort_named(workspace, "ward")).vocabulary.names
    assert "already up to date" in anchorlab("cohort", "refresh", "--cohort", "ward").err


@one_database
def test_enough_change_refreshes_a_cohort_unasked(workspace, ward, monkeypatch):
    monkeypatch.setattr(build, "REFRESH_SHARE", 0.05)
    counts = [notes_since_refresh(import_records(workspace, "ward", records_of({row: "Calm."})).cohort) for row in "ab"]
    assert counts == [1, 0]


@one_database
def test_sections_that_come_again_in_another_order_take_that_order(workspace, ward):
    parts = [{"patient_id": "p01", "note_id": "n", "section": name, "text": name} for name in ("Plan", "History")]
    import_records(workspace, "ward", records_of(parts))
    cohort = import_records(workspace, "ward", records_of([*parts[::-1], {"patient_id": "z", "text": "Calm."}])).cohort
    assert_is_as_if_fresh(workspace, cohort)


def test_an_erasure_drops_the_words_that_are_now_rare_and_asks_for_a_refresh(workspace, ward):
    cohort = import_records(workspace, "ward", records_of({"p00": "Zygomaticoplasty."})).cohort
    assert "quillfeather" in open_index(workspace, cohort).vocabulary.names
    request_erasure(workspace, cohort, ["p00"])
    erase_pending(workspace, cohort.id)
    assert "quillfeather" not in open_index(workspace, cohort_named(workspace, "ward")).vocabulary.names
    assert not any(b"ygomatico" in path.read_bytes() for path in workspace.home.rglob("*") if path.is_file())
    cached = cached_rows(folder_of(workspace, cohort_named(workspace, "ward")))  # compressed, so it is read
    assert sorted(cached["notes"][0].patient_id) == [f"p{row:02}" for row in range(1, 30)]
    with workspace.read() as db:
        assert len(find_jobs(db, kind=REFRESH, subject_id=cohort.id)) == 1
    run_refresh(workspace, cohort.id, lambda *_: None)
    assert not notes_since_refresh(cohort_named(workspace, "ward"))


@one_database
def test_no_word_of_a_stored_address_becomes_a_term(workspace):
    notes = [{"patient_id": row, "note_type": "Home address", "text": "4 Quillfeather Lane"} for row in "abcdef"]
    notes += [{"patient_id": row, "note_type": "Nursing", "text": "Calm."} for row in "abcdef"]
    assert open_index(workspace, import_records(workspace, "ward", records_of(notes)).cohort).vocabulary.names == [
        "calm"
    ]


def test_a_lost_index_comes_back_with_the_terms_that_its_fits_know(workspace, ward):
    cohort = import_records(workspace, "ward", records_of(dict.fromkeys("abcdef", "Aardvark."))).cohort
    before = open_index(workspace, cohort).vocabulary
    assert "phrase" in before.kinds
    shutil.rmtree(folder_of(workspace, cohort))
    indexes._cached.cache_clear()
    assert open_index(workspace, cohort).vocabulary.names == before.names
    assert_is_as_if_fresh(workspace, import_records(workspace, "ward", records_of({"p03": "Calm."})).cohort)
