"""What a worker does: a file goes in, and the vectors that models read come out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from photoclass_plugin.encoders import store
from photoclass_plugin.encoders.networks import DINOV2, NETWORKS
from photoclass_plugin.features import groups as features

if TYPE_CHECKING:
    from photoclass_plugin.config import Config
    from photoclass_plugin.media.fingerprint import Fingerprint
    from photoclass_plugin.media.picture import Picture

FRAMES = f"{DINOV2.name} frames"
"""Beside a video's mean vector, those of its frames, end to end."""


@dataclass(frozen=True)
class Extractor:
    """Prepared once in the parent process, and sent to the workers."""

    groups: tuple[str, ...]
    graphs: Mapping[str, Path] = field(default_factory=dict, hash=False)
    """The ONNX file of each group that is a network's."""

    @classmethod
    def prepare(cls, groups: Iterable[str], config: "Config | None" = None) -> "Extractor":
        """Downloads and builds the networks that the groups need, unless they are cached."""
        wanted, graphs = tuple(dict.fromkeys(groups)), {}
        for name in filter(NETWORKS.__contains__, wanted):
            settings = config and (config if name == DINOV2.name else config.words)
            folder = settings.network_folder if settings else None
            graphs[name] = store.prepare(NETWORKS[name], folder)
        return cls(wanted, graphs)

    def vectors(self, picture: "Picture") -> dict[str, np.ndarray]:
        pictorial = [group for group in self.groups if group not in NETWORKS]
        vectors = features.compute(picture.pixels, pictorial, picture.camera) if pictorial else {}
        for name in filter(NETWORKS.__contains__, self.groups):
            from photoclass_plugin.encoders.inference import encode_image

            frames = (picture.pixels, *picture.others)
            rows = [encode_image(NETWORKS[name], self.graphs[name], each) for each in frames]
            vectors[name] = _mean(rows) if picture.others else rows[0]
            if picture.others and name == DINOV2.name:
                vectors[FRAMES] = np.concatenate(rows)
        return vectors


def _mean(rows: list[np.ndarray]) -> np.ndarray:
    """Of a video's frames, at unit length."""
    total = np.array(rows, np.float32).sum(axis=0)
    return (total / np.linalg.norm(total)).astype(np.float16)


@dataclass(frozen=True)
class Extracted:
    source: str
    """ "preview" or "decode"."""
    fingerprint: "Fingerprint"
    vectors: dict[str, np.ndarray]


def extract(path: str, extractor: Extractor, allow_preview: bool = True) -> Extracted:
    """The file is decoded once, and again only for a network that needs a larger preview."""
    from photoclass_plugin.media.decode import load
    from photoclass_plugin.media.fingerprint import Fingerprint

    vectors: dict[str, np.ndarray] = {}
    for side in sorted(set(map(smallest_preview, extractor.groups)), reverse=True):
        if side:
            picture = load(Path(path), allow_preview=True, smallest_preview=side)
        else:
            picture = load(Path(path), allow_preview=allow_preview)
        groups = tuple(group for group in extractor.groups if smallest_preview(group) == side)
        vectors |= replace(extractor, groups=groups).vectors(picture)
    return Extracted(picture.source, Fingerprint.of(picture), vectors)


def smallest_preview(group: str) -> int:
    """0 unless the group has a rule of its own for previews."""
    return NETWORKS[group].smallest_preview if group in NETWORKS else 0


def group_version(group: str) -> int:
    """Goes up whenever the same picture would give the group another vector."""
    return NETWORKS[group].version if group in NETWORKS else features.version(group)


def expand_groups(names: Iterable[str]) -> tuple[str, ...]:
    """Group names for the names of groups, of sets and of the network, which comes last."""
    names = list(names)
    pictorial = features.expand(name for name in names if name != DINOV2.name)
    return (*pictorial, DINOV2.name) if DINOV2.name in names else pictorial
