import cv2
import numpy as np
from PIL import Image

from photoclass_plugin.media.copies import close_pairs, connected, could_be_copy, signatures
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.fingerprint import Fingerprint


def scenery(seed, size=(480, 360)):
    """Detail at every scale."""
    rng = np.random.default_rng(seed)
    pixels = rng.normal(128, 40, (3, 4, 3)).astype(np.float32)
    for shrink, strength in ((40, 25), (12, 18), (4, 12), (1, 5)):
        pixels = cv2.resize(pixels, (size[0] // shrink, size[1] // shrink), None, 0, 0, 2)
        pixels += strength * rng.standard_normal((*pixels.shape[:2], 1), np.float32)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def shrunk(image, scale):
    return image.resize([round(scale * side) for side in image.size], Image.Resampling.LANCZOS)


def group_copies(prints):
    pairs = close_pairs(signatures([(p.width, p.height, p.taken, p.data) for p in prints]))
    return connected((a, b) for a, b in pairs.tolist() if could_be_copy(prints[a], prints[b]))


def test_fingerprints_group_each_picture_with_its_many_copies(tmp_path):
    rng, fingerprints = np.random.default_rng(0), []
    for image in map(scenery, range(4)):
        for _ in range(9):
            copy = shrunk(image, rng.uniform(0.4, 1))
            copy.save(tmp_path / "a.jpg", quality=int(rng.integers(50, 96)))
            fingerprints.append(Fingerprint.of(load(tmp_path / "a.jpg")))
    assert group_copies(fingerprints) == [list(range(at, at + 9)) for at in range(0, 36, 9)]
    assert group_copies(fingerprints[::9]) == group_copies([]) == []
