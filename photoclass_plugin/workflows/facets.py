"""Changing the user's own facets."""

from collections.abc import Mapping, Sequence
from typing import Any

from photoclass_plugin.config import add_facet
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.workflows.workspace import Workspace


def add(
    space: Workspace, name: str, classes: Sequence[str], words: bool | Mapping[str, str]
) -> None:
    if name.casefold() in (facet.name.casefold() for facet in space.facets()):
        raise PhotoclassError(f"There is a facet called {name!r} already.")
    settings: dict[str, Any] = {"classes": list(classes)}
    add_facet(space.home.config_file, name, settings | ({"words": words} if words else {}))
