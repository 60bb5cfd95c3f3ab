"""What photoclass does, each as a short list of steps.

A workflow is imported when it is first used, so that start-up stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from photoclass_plugin.workflows import (
        answer,
        ask,
        facets,
        find,
        folders,
        inspect,
        relabel,
        retrain,
        scan,
        service,
        status,
        undo,
        watch,
    )

__all__ = [
    "answer",
    "ask",
    "facets",
    "find",
    "folders",
    "inspect",
    "relabel",
    "retrain",
    "scan",
    "service",
    "status",
    "undo",
    "watch",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")
