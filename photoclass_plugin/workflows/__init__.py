"""What photoclass does, each as a short list of steps.

A workflow is imported when it is first used, so that start-up stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from photoclass_plugin.workflows import (  # noqa: F401
        answer,
        ask,
        browse,
        darktable,
        duplicates,
        exporting,
        facet_list,
        facets,
        find,
        folders,
        immich,
        inspect,
        own_subjects,
        page,
        relabel,
        retrain,
        scan,
        service,
        status,
        undo,
        watch,
    )


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")
