"""From a decoded picture to the vectors that models read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from photoclass_plugin.encoders import store
from photoclass_plugin.features import groups as features

if TYPE_CHECKING:
    from photoclass_plugin.media.picture import Picture

NETWORKS: tuple[Literal["semantic", "words"], ...] = ("semantic", "words")


@dataclass(frozen=True)
class Extractor:
    """Prepared once in the parent process, and sent to the workers."""

    groups: tuple[str, ...]
    graphs: Mapping[str, Path] = field(default_factory=dict, hash=False)
    """The ONNX file of each group that is a network's embedding."""

    @classmethod
    def prepare(
        cls, groups: Iterable[str], network_folders: Mapping[str, Path | None] = {}
    ) -> "Extractor":
        """Downloads and builds the networks that the groups need, unless they are cached."""
        wanted = tuple(dict.fromkeys(groups))
        networks = [name for name in NETWORKS if name in wanted]
        return cls(wanted, {n: store.prepare(n, network_folders.get(n)) for n in networks})

    def vectors(self, picture: "Picture") -> dict[str, np.ndarray]:
        pictorial = [group for group in self.groups if group not in NETWORKS]
        vectors = features.compute(picture.pixels, pictorial, picture.camera) if pictorial else {}
        for group in self.groups:
            if group in NETWORKS:
                from photoclass_plugin.encoders.embed import embed_image

                vectors[group] = embed_image(group, self.graphs[group], picture.pixels)
        return vectors


def group_version(group: str) -> int:
    """Goes up whenever the same picture would give the group another vector."""
    return store.VERSIONS[group] if group in NETWORKS else features.version(group)


def expand_groups(names: Iterable[str]) -> tuple[str, ...]:
    """Group names for the names of groups, sets and "semantic", which comes last."""
    names = list(names)
    pictorial = features.expand(name for name in names if name != "semantic")
    return (*pictorial, "semantic") if "semantic" in names else pictorial
