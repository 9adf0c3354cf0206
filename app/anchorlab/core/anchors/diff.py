"""Compare two definitions, and merge two edits of one so that neither is lost."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from typing import Any, TypeVar

from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.core.anchors.describe import describe_settings
from anchorlab.core.errors import UserError

SETTING_NAMES = {
    "period": "the period",
    "window": "the time window",
    "learn_from.scope.note_types": "the note types to learn from",
    "learn_from.scope.sections": "the sections to learn from",
    "learn_from.scope.window": "the time window to learn from",
    "learn_from.left_out": "the codes and attributes to learn from",
    "learn_from.cut_points": "the limits for numbers",
    "learn_from.training_only": "the training-only sources",
    "learn_from.as_of": "the as-of moment",
    "learn_from.known_early": "the attributes that are known by the as-of moment",
    "hidden": "what the model must ignore",
    "method": "the method",
    "resample_anchored": "resampling",
    "clustering": "the clusters that thresholds refer to",
    "term_answers": "the answers about terms",
}
T = TypeVar("T")

# Each name in these stands for itself. That is not so of a scope's, where none means all.
_SETS = frozenset({"hidden", "learn_from.left_out", "learn_from.training_only", "learn_from.known_early"})


def changed_settings(old: Definition, new: Definition) -> list[str]:
    """What the settings that differ are called."""
    return [name for path, name in SETTING_NAMES.items() if attrgetter(path)(old) != attrgetter(path)(new)]


def merge(base: Definition, mine: Definition, theirs: Definition) -> Definition:
    """Both sets of changes to `base`. Changing the same anchor, answer or setting in two ways is an error."""
    sides = base, mine, theirs
    settings: Definition = _merged("", *(replace(side, anchors=(), term_answers=()) for side in sides))
    anchors = ({anchor.identity: anchor for anchor in side.anchors} for side in sides)
    answers = ({given.patterns: given for given in side.term_answers} for side in sides)
    return replace(
        settings,
        anchors=_merged_by_key(lambda anchor: f"“{anchor}”", *anchors),
        term_answers=_merged_by_key(lambda given: f"the answer about “{given.term}”", *answers),
    )


def _merged_by_key(name_of: Callable[[T], str], *sides: dict[Any, T]) -> tuple[T, ...]:
    base, mine, theirs = sides
    picked = [
        pick(name_of(item), base.get(key), mine.get(key), theirs.get(key)) for key, item in (mine | theirs).items()
    ]
    return tuple(item for item in picked if item is not None)


def pick(what: str, base: T, mine: T, theirs: T) -> T:
    """Whichever of the two differs from `base`."""
    if mine in (base, theirs):
        return theirs
    if theirs == base:
        return mine
    raise clash(what)


def clash(what: str) -> UserError:
    """The error for an edit of something that another edit has changed since."""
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


@dataclass(frozen=True)
class Differences:
    """How one definition differs from an earlier one."""

    added: list[Anchor]
    removed: list[Anchor]
    changed: list[tuple[Anchor, Anchor]]  # as it was, and as it is
    settings_were: list[str]  # sentences
    settings_are: list[str]

    def __bool__(self) -> bool:
        return any(vars(self).values())


def differences(old: Definition, new: Definition) -> Differences:
    """Compare two definitions. The order of anchors decides nothing, so it is no difference."""
    unchanged = set(old.term_answers) & set(new.term_answers)
    old, new = (replace(side, term_answers=tuple(set(side.term_answers) - unchanged)) for side in (old, new))
    was, now = ({anchor.identity: anchor for anchor in side.anchors} for side in (old, new))
    settings_were, settings_are = describe_settings(old), describe_settings(new)
    if old.clustering and new.clustering and old.clustering != new.clustering:
        settings_are.append("Thresholds by cluster refer to another map, or to another number of clusters.")
    return Differences(
        added=[anchor for key, anchor in now.items() if key not in was],
        removed=[anchor for key, anchor in was.items() if key not in now],
        changed=[(was[key], anchor) for key, anchor in now.items() if was.get(key, anchor) != anchor],
        settings_were=[sentence for sentence in settings_were if sentence not in settings_are],
        settings_are=[sentence for sentence in settings_are if sentence not in settings_were],
    )
