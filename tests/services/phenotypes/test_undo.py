import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.core.errors import UserError
from anchorlab.services.base.settings import Settings
from anchorlab.services.base.workspace import open_workspace
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.labels import (
    LabelConflictError,
    bookmarks_of,
    dismissals_of,
    labels_of,
    set_bookmark,
    set_label,
    set_labels,
)
from anchorlab.services.phenotypes.phenotypes import create_phenotype, edit_definition, get_phenotype, undoable
from anchorlab.services.phenotypes.term_answers import answer_term, answered_terms
from anchorlab.services.phenotypes.undo import redo, undo, undo_revision
from anchorlab.store.fits import Cutoff, get_cutoff
from anchorlab.store.labels import Label, set_dismissal
from anchorlab.store.validation import gold_labels
from tests.support.building import records_of

ONE, TWO = ("1", ""), ("2", "")


@pytest.fixture
def phenotype(workspace):
    cohort = import_records(workspace, "small", records_of({"1": "Confused.", "2": "Calm."})).cohort
    return create_phenotype(workspace, cohort, "Delirium", Definition.typed(["confused"]), "ann").id


def add(workspace, phenotype, text, author):
    edit_definition(workspace, phenotype, lambda old: old.with_anchor(Anchor(text)), f"Added “{text}”", author)


def state(workspace, phenotype):
    anchors = set(map(str, get_phenotype(workspace, phenotype).definition.anchors))
    with workspace.read() as db:
        stored = get_cutoff(db, phenotype), gold_labels(db, phenotype)
    return anchors, labels_of(workspace, phenotype), bookmarks_of(workspace, phenotype), *stored


def test_every_kind_of_step_is_undone_in_order_and_redone(workspace, phenotype):
    def in_one_step(change):
        with undoable(workspace, phenotype, "ann", "Changed") as step:
            change(step)

    states = [state(workspace, phenotype)]
    for act in [
        lambda: add(workspace, phenotype, "calm", "ann"),
        lambda: set_label(workspace, phenotype, ONE, "yes", "ann", "Clear"),
        lambda: set_labels(workspace, phenotype, {ONE: Label("no"), TWO: Label("yes")}, "ann"),
        lambda: set_bookmark(workspace, phenotype, TWO, True, "ann"),
        lambda: in_one_step(lambda step: step.set_cutoff(Cutoff(1, "", 1, 1))),
        lambda: in_one_step(lambda step: step.set_evaluation_labels({ONE: True, TWO: False})),
        lambda: in_one_step(lambda step: step.set_evaluation_labels({TWO: True})),
        lambda: in_one_step(lambda step: (step.set_definition(Definition()), step.set_labels({ONE: Label("unsure")}))),
    ]:
        act()
        states.append(state(workspace, phenotype))
    for expected in states[-2::-1]:
        assert undo(workspace, phenotype, "ann").step
        assert state(workspace, phenotype) == expected
    assert undo(workspace, phenotype, "ann").message == "There is nothing to undo."
    for expected in states[1:]:
        assert redo(workspace, phenotype, "ann").step
        assert state(workspace, phenotype) == expected

    undo(workspace, phenotype, "ann")
    set_bookmark(workspace, phenotype, ONE, True, "ann")
    assert redo(workspace, phenotype, "ann").message == "There is nothing to redo."


def test_undo_leaves_a_colleagues_later_label_even_if_it_agrees(workspace, phenotype):
    set_labels(workspace, phenotype, {ONE: Label("yes"), TWO: Label("yes")}, "ann")
    set_label(workspace, phenotype, ONE, "yes", "bob")
    assert undo(workspace, phenotype, "ann").message == "Undid: Labelled 2 patients. Kept 1 later change."
    assert labels_of(workspace, phenotype) == {ONE: Label("yes")}

    set_label(workspace, phenotype, TWO, "yes", "ann")
    set_label(workspace, phenotype, TWO, "no", "bob")
    assert undo(workspace, phenotype, "ann").message.startswith("Not undone")
    assert labels_of(workspace, phenotype)[TWO] == Label("no")


def test_undo_and_redo_restore_who_had_agreed(workspace, phenotype):
    def anns_change(warned=False):
        set_label(workspace, phenotype, ONE, "no", "ann", seen=Label("yes"), warned=warned)

    for user in ("ann", "bob"):
        set_label(workspace, phenotype, ONE, "yes", user)
    undo(workspace, phenotype, "bob")
    redo(workspace, phenotype, "bob")
    with pytest.raises(LabelConflictError, match="bob"):
        anns_change()
    anns_change(warned=True)
    undo(workspace, phenotype, "ann")
    with pytest.raises(LabelConflictError, match="bob"):
        anns_change()
    undo(workspace, phenotype, "bob")
    anns_change()
    assert labels_of(workspace, phenotype) == {ONE: Label("no")}


def test_an_old_step_is_not_undone_beneath_a_colleagues_verdict(workspace, phenotype):
    first, *_ = (set_label(workspace, phenotype, ONE, "yes", user) for user in ("ann", "bob", "ann"))
    assert undo(workspace, phenotype, "ann", first).overtaken
    assert labels_of(workspace, phenotype) == {ONE: Label("yes")}


def test_a_term_answer_replaces_only_the_one_that_was_shown(workspace, phenotype):
    def answers():
        return {
            given.term: given.answer
            for given in answered_terms(workspace, get_phenotype(workspace, phenotype)).values()
        }

    with workspace.write() as db:
        set_dismissal(db, phenotype, "calm", True)
    answer_term(workspace, phenotype, "Calm", "no", "bob")
    with pytest.raises(UserError, match="in the meantime"):
        answer_term(workspace, phenotype, "calm", "yes", "ann")
    answer_term(workspace, phenotype, "calm", None, "ann", seen="no")
    assert answers() == {}
    undo(workspace, phenotype, "ann")
    assert answers() == {"Calm": "no"}
    undo(workspace, phenotype, "bob")
    assert answers() == {"calm": None}


def test_a_named_step_is_undone_once_and_only_by_its_author(workspace, phenotype):
    for text in ("agitated", "delirium"):
        add(workspace, phenotype, text, "ann")
    assert "not your change" in undo_revision(workspace, phenotype, "bob", 2).message
    assert undo_revision(workspace, phenotype, "ann", 2).message == "Undid: Added “agitated”."
    assert "undone already" in undo_revision(workspace, phenotype, "ann", 2).message
    assert state(workspace, phenotype)[0] == {"confused", "delirium"}


def test_a_verdict_that_was_not_shown_is_kept_and_a_comment_outlasts_its_verdict(workspace, phenotype):
    set_label(workspace, phenotype, ONE, "no", "bob", "Only drowsy")
    for verdict in ("yes", ""):
        with pytest.raises(LabelConflictError, match="bob labelled this patient no"):
            set_label(workspace, phenotype, ONE, verdict, "ann", seen=Label())
    set_label(workspace, phenotype, ONE, "", "ann", seen=Label("no"))
    assert not labels_of(workspace, phenotype)
    set_label(workspace, phenotype, ONE, "yes", "ann", seen=Label())
    assert labels_of(workspace, phenotype) == {ONE: Label("yes", "Only drowsy")}


def test_steps_from_before_the_upgrade_can_still_be_undone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "anchorlab.db")) as db:
        db.executescript((Path(__file__).parents[2] / "formats/version-1/database.sql").read_bytes().decode())
    workspace = open_workspace(Settings(home=tmp_path, database_url=None))
    assert all(undo(workspace, 1, "Editor").step for _ in range(5))
    assert state(workspace, 1)[:3] == ({"confused"}, {}, set())
    assert not dismissals_of(workspace, 1)
