"""Tags a photo library with decision forests that may refuse to answer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from photoclass_plugin.api import Library
    from photoclass_plugin.errors import PhotoclassError
    from photoclass_plugin.forest.estimator import ForestClassifier
    from photoclass_plugin.records import Label, Result, State

__all__ = ["ForestClassifier", "Label", "Library", "PhotoclassError", "Result", "State"]

_MODULES = {
    "ForestClassifier": "forest.estimator",
    "Library": "api",
    "PhotoclassError": "errors",
    **dict.fromkeys(("Label", "Result", "State"), "records"),
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `photoclass --help` and each worker start quickly."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
