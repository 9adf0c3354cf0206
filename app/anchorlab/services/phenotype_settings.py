"""The settings that hold for a whole phenotype."""

from dataclasses import replace

from anchorlab.core.definition import Definition
from anchorlab.core.setting_names import changed_settings
from anchorlab.services.indexes import open_index
from anchorlab.services.phenotypes import edit_definition, existing_revision
from anchorlab.services.scopes import window_effect
from anchorlab.services.workspace import Workspace
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import Phenotype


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
    after = replace(settings, anchors=before.anchors, clustering=before.clustering)
    summary = "Changed " + ", ".join(changed_settings(before, after))
    return edit_definition(workspace, phenotype.id, lambda _: after, summary, author, seen)
