"""Find every patient who has a condition, from a few anchors. docs/reference/api.md describes the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anchorlab.core.errors import UserError
    from anchorlab.core.models.classifier import AnchorClassifier
    from anchorlab.notebook import load_definition, load_model, read_records, save_model, score, train

__all__ = [
    "AnchorClassifier", "UserError", "load_definition", "load_model", "read_records", "save_model", "score", "train",
]  # fmt: skip
_MODULES = {"AnchorClassifier": "core.models.classifier", "UserError": "core.errors"}


def __getattr__(name: str) -> object:
    """Each is imported when it is first used, since every module of the package passes through here."""
    if name not in __all__:
        raise AttributeError(f"module 'anchorlab' has no attribute '{name}'")
    return getattr(import_module(f"anchorlab.{_MODULES.get(name, 'notebook')}"), name)


def __dir__() -> list[str]:
    return __all__
