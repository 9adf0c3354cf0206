"""Join two edits of one definition, so that neither is lost."""

from dataclasses import fields
from typing import TypeVar

from anchorlab.core.definition import Anchor, Definition
from anchorlab.core.errors import UserError

T = TypeVar("T")


def merge(base: Definition, mine: Definition, theirs: Definition) -> Definition:
    """Both sets of changes to `base`. Changing the same anchor or setting in two ways is an error."""
    settings = {
        field.name: _pick("the same setting", *(getattr(side, field.name) for side in (base, mine, theirs)))
        for field in fields(Definition)
        if field.name != "anchors"
    }
    old, my, their = ({anchor.patterns: anchor for anchor in side.anchors} for side in (base, mine, theirs))
    anchors: list[Anchor | None] = [
        _pick(f"“{anchor}”", old.get(key), my.get(key), their.get(key)) for key, anchor in (my | their).items()
    ]
    return Definition(tuple(filter(None, anchors)), **settings)


def _pick(what: str, base: T, mine: T, theirs: T) -> T:
    if mine in (base, theirs):
        return theirs
    if theirs == base:
        return mine
    raise UserError(f"Someone has changed {what} in the meantime, so your change was not saved. Reload and try again.")
