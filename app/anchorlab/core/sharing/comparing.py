"""How one definition differs from another."""

from dataclasses import dataclass

from anchorlab.core.definition import Anchor, Definition
from anchorlab.core.describing import describe_settings


@dataclass(frozen=True)
class Differences:
    added: list[Anchor]
    removed: list[Anchor]
    changed: list[tuple[Anchor, Anchor]]  # as it was, and as it is
    settings_were: list[str]  # sentences
    settings_are: list[str]

    def __bool__(self) -> bool:
        return any(vars(self).values())


def differences(old: Definition, new: Definition) -> Differences:
    """The order of anchors decides nothing, so it is no difference."""
    was, now = ({anchor.patterns: anchor for anchor in side.anchors} for side in (old, new))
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
