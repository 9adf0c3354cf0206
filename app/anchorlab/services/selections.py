"""A set of patients that one page hands to another, such as a lasso on the map. Only its key goes in a URL."""

import re
import secrets
from dataclasses import dataclass

from anchorlab.core.arrays import Ints
from anchorlab.core.errors import NotFoundError
from anchorlab.services.indexes import folder_of
from anchorlab.services.workspace import Workspace
from anchorlab.store import arrays
from anchorlab.store.cohorts import Cohort

_KEPT = 200  # per cohort


@dataclass(frozen=True, eq=False)
class Selection:
    title: str
    rows: Ints


def save_selection(workspace: Workspace, cohort: Cohort, selection: Selection) -> str:
    folder, key = folder_of(workspace, cohort) / "selections", secrets.token_hex(8)
    folder.mkdir(parents=True, exist_ok=True)
    arrays.save(selection, folder / key)
    arrays.keep_newest(folder.glob("[!.]*"), _KEPT)
    return key


def get_selection(workspace: Workspace, cohort: Cohort, key: str) -> Selection:
    gone = NotFoundError("This selection of patients is no longer kept. Select them again.")
    if not re.fullmatch("[0-9a-f]{16}", key):
        raise gone
    try:
        return arrays.load(Selection, folder_of(workspace, cohort) / "selections" / key)
    except arrays.DamagedError as error:
        raise gone from error
