"""Give a revision a name that others can rely on."""

from anchorlab.core.errors import UserError
from anchorlab.services.names import checked_name
from anchorlab.services.phenotypes import existing_phenotype, existing_revision
from anchorlab.services.workspace import Workspace
from anchorlab.store import releases as store
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import Phenotype
from anchorlab.store.releases import Release


def create_release(
    workspace: Workspace, cohort: Cohort, phenotype: Phenotype, name: str, author: str, revision: int | None = None
) -> Release:
    """Of the revision that `phenotype` shows, unless another is given, whatever has been edited since."""
    name, revision = checked_name(name, "release"), revision or phenotype.revision
    with workspace.write() as db:
        existing_phenotype(db, phenotype.id, lock=True)
        if not any(anchor.teaches for anchor in existing_revision(db, phenotype.id, revision).definition.anchors):
            raise UserError(f"Revision {revision} has no anchor, so it finds no {cohort.unit}. Release one that has.")
        if any(release.name == name for release in store.list_releases(db, phenotype.id)):
            raise UserError(f"There is already a release “{name}”, and a release never changes. Choose another name.")
        store.add_release(db, phenotype.id, name, revision, author)
        return store.list_releases(db, phenotype.id)[0]


def list_releases(workspace: Workspace, phenotype: Phenotype) -> list[Release]:
    """Newest first."""
    with workspace.read() as db:
        return store.list_releases(db, phenotype.id)


def latest_release(workspace: Workspace, phenotype: Phenotype) -> Release | None:
    return next(iter(list_releases(workspace, phenotype)), None)
