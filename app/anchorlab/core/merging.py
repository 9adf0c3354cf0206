"""Join two edits of one definition, so that neither is lost."""

from dataclasses import fields, replace
from typing import Any, TypeVar

from anchorlab.core.definition import Anchor, Definition
from anchorlab.core.errors import UserError
from anchorlab.core.setting_names import SETTING_NAMES

T = TypeVar("T")

# Each name in these stands for itself. That is not so of a scope's, where none means all.
_SETS = frozenset({"hidden", "learn_from.left_out", "learn_from.training_only"})


def merge(base: Definition, mine: Definition, theirs: Definition) -> Definition:
    """Both sets of changes to `base`. Changing the same anchor or setting in two ways is an error."""
    settings: Definition = _merged("", *(replace(side, anchors=()) for side in (base, mine, theirs)))
    old, my, their = ({anchor.patterns: anchor for anchor in side.anchors} for side in (base, mine, theirs))
    anchors: list[Anchor | None] = [
        pick(f"“{anchor}”", old.get(key), my.get(key), their.get(key)) for key, anchor in (my | their).items()
    ]
    return replace(settings, anchors=tuple(filter(None, anchors)))


def pick(what: str, base: T, mine: T, theirs: T) -> T:
    """Whichever of the two differs from `base`."""
    if mine in (base, theirs):
        return theirs
    if theirs == base:
        return mine
    raise clash(what)


def clash(what: str) -> UserError:
    return UserError(f"Someone has changed {what} in the meantime, so your change was not saved. Reload and try again.")


def _merged(path: str, base: Any, mine: Any, theirs: Any) -> Any:
    if base in (mine, theirs):
        return mine if theirs == base else theirs
    if path in _SETS:
        return tuple(name for name in dict.fromkeys(theirs + mine) if name not in base or name in {*mine} & {*theirs})
    if path in SETTING_NAMES:
        return pick(SETTING_NAMES[path], base, mine, theirs)
    parts = {field.name: [getattr(side, field.name) for side in (base, mine, theirs)] for field in fields(base)}
    return replace(base, **{name: _merged(f"{path}.{name}".lstrip("."), *sides) for name, sides in parts.items()})
