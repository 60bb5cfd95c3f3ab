"""Pictures whose hue decides their class, and a real forest that reads it.

With these, tests of the library know every label beforehand and need no network.
"""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from photoclass_plugin.features.groups import feature_names
from photoclass_plugin.forest.estimator import ForestClassifier
from photoclass_plugin.forest.forest import Forest
from photoclass_plugin.models.calibration import LEVELS, Calibration
from photoclass_plugin.models.model import FacetModel, Model
from photoclass_plugin.records import Facet

HUES = {
    "graphic": 0.05,
    "text": 0.15,
    "unsure kind": 0.25,
    "indoor": 0.35,
    "unsure": 0.5,
    "outdoor": 0.65,
    "close-up": 0.85,
}
KIND = Facet("kind", ("photo", "graphic", "text"))
SCENE = Facet("scene", ("indoor", "outdoor", "close-up"), ("kind", "photo"))


def jpeg(look, seed=0, taken=None, size=(96, 64)):
    rng = np.random.default_rng([seed, list(HUES).index(look)])
    value = cv2.resize(rng.integers(90, 256, (8, 8), np.uint8), size, None, 0, 0, cv2.INTER_NEAREST)
    hue, saturation = np.full_like(value, round(HUES[look] * 255)), np.full_like(value, 200)
    image = Image.merge("HSV", [Image.fromarray(band) for band in (hue, saturation, value)])
    exif = Image.Exif()
    if taken:
        exif.get_ifd(0x8769)[0x9003] = taken.replace("-", ":")
    image.convert("RGB").save(data := io.BytesIO(), "JPEG", quality=95, exif=exif)
    return data.getvalue()


def put(path, look, seed=0, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jpeg(look, seed, **options))
    return path


def hue_model():
    """Unsure pictures get 7 votes of 10: enough at a `max_error` of 0.1, and not at 0.02."""
    kinds = [1, 2, 0, 0, 0, 0, 0], [1, 2, 2, 0, 0, 0, 0]
    scenes = [0, 0, 0, 0, 1, 1, 2], [0, 0, 0, 0, 0, 1, 2]
    return Model("hues", (_part(KIND, *kinds), _part(SCENE, *scenes)), previews=False)


def _part(facet, most_trees, other_trees):
    names = feature_names("hsv_moments")
    rows = np.zeros((len(HUES), len(names)))
    rows[:, names.index("hue_mean")] = list(HUES.values())
    grower = ForestClassifier(n_trees=1, bootstrap=False, pruning="none", random_state=0)
    most, other = (grower.fit(rows, each).forest_.nodes for each in (most_trees, other_trees))
    forest = Forest.of([[most]] * 7 + [[other]] * 3, len(names))
    bounds = np.select([LEVELS >= 0.9, LEVELS >= 0.6], [0.01, 0.08], 0.3)
    return FacetModel(facet, ("hsv_moments",), forest, Calibration(np.tile(bounds, (3, 1))))
