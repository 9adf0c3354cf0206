"""The settings that hold for a whole phenotype."""

from dataclasses import replace

from anchorlab.core.definition import Definition
from anchorlab.services.indexes import open_index
from anchorlab.services.phenotypes import edit_definition, existing_revision
from anchorlab.services.scopes import window_effect
from anchorlab.services.workspace import Workspace
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import Phenotype

_SETTINGS = {
    "period": "the period",
    "window": "the time window",
    "learn_from": "what the model learns from",
    "hidden": "the hidden companions",
    "method": "the method",
    "resample_anchored": "resampling",
}


def definition_seen(workspace: Workspace, phenotype: Phenotype, seen: int) -> Definition:
    """The definition that a form showed."""
    with workspace.read() as db:
        return existing_revision(db, phenotype.id, seen).definition


def save_settings(
    workspace: Workspace, cohort: Cohort, phenotype: Phenotype, settings: Definition, author: str, seen: int
) -> Phenotype:
    """Take all but the anchors and their clustering from `settings`."""
    for window in filter(None, (settings.window, settings.learn_from.scope.window)):
        window_effect(open_index(workspace, cohort).index, window)
    before = definition_seen(workspace, phenotype, seen)
    changes = {name: getattr(settings, name) for name in _SETTINGS if getattr(settings, name) != getattr(before, name)}
    summary = "Changed " + ", ".join(_SETTINGS[name] for name in changes)
    return edit_definition(workspace, phenotype.id, lambda base: replace(base, **changes), summary, author, seen)
