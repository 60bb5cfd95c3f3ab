"""Which function computes each group, and on what."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from photoclass_plugin.features import colour, edges, layout, texture
from photoclass_plugin.features.camera import camera_values
from photoclass_plugin.features.detail import detail
from photoclass_plugin.features.parts import PARTS
from photoclass_plugin.features.view import View, resized

SIDE = 128

MEASURES: dict[str, Callable[[View], ArrayLike]] = {
    "hsv_moments": lambda view: colour.hsv_moments(view.hsv_moments),
    "skin": lambda view: colour.skin_share(view.rgb),
    "texture": lambda view: texture.grey_tone_differences(view.grey),
    "wavelets": lambda view: texture.wavelet_energies(view.grey),
    "edge_statistics": lambda view: edges.statistics(view.edges),
    "edge_directions": lambda view: edges.directions(view.edges),
    "composition": lambda view: layout.composition(view.zones),
    "hsv_histogram": lambda view: colour.histogram(view.hsv),
    "coherence": lambda view: colour.coherence(view.rgb),
    "spatial_chromatic": lambda view: layout.spatial_chromatic(view.named_colours),
    "transitions": lambda view: layout.transitions(view.named_colours),
    "further_moments": lambda view: colour.further_moments(view.hsv_moments, view.grey),
    "colouredness": lambda view: colour.colouredness(view.zones),
    "edge_cover": lambda view: edges.cover(view.edges),
    "patches": lambda view: layout.patches(view.named_colours),
}


class Measurer:
    """Measures one image, which it resizes and cuts up once, and only if a group needs that."""

    def __init__(self, pixels: np.ndarray, camera: Mapping[str, float | str]) -> None:
        self._pixels = pixels
        self._camera = camera
        self._views: dict[str, View] = {}

    def measure(self, group: str, part: str) -> ArrayLike:
        if group == "camera":
            return camera_values(self._camera)
        if group == "detail":
            return detail(self._view("").grey, self._pixels)
        return MEASURES[group](self._view(part))

    def _view(self, part: str) -> View:
        if part not in self._views:
            rgb = PARTS[part].cut(self._view("").rgb) if part else resized(self._pixels, SIDE)
            self._views[part] = View(rgb)
        return self._views[part]
