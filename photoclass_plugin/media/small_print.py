"""Whether a page that was shrunk until its print is hard to read is still that very page.

Another digit is then as faint as the noise of compression. But that noise has a bound: JPEG moves
each coefficient by at most half a step of its table. What is left over must be next to nothing.
"""

import cv2
import numpy as np
from PIL import Image

from photoclass_plugin.media.shrink import size_of

_MOST_UNEXPLAINED = 14.0  # Copies leave up to 11, and another digit of 12 px from 23.
_PILLOW = [Image.Resampling[name] for name in ("LANCZOS", "BICUBIC", "BILINEAR", "BOX")]
_OPENCV = (cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC)
_DCT = np.cos(np.pi * np.outer(np.arange(8), np.arange(8) + 0.5) / 8).astype(np.float32) / 2
_DCT[0] /= np.sqrt(2)


def is_shrunk_from(large: np.ndarray, small: np.ndarray, steps: np.ndarray) -> bool:
    """Of grey pictures. `steps` is the small one's table of 8 by 8, or zeros if it is no JPEG."""
    ways = _ways_to_shrink(large, small)
    return any(_unexplained(each, small, steps) < _MOST_UNEXPLAINED for each in ways)


def _unexplained(shrunk: np.ndarray, small: np.ndarray, steps: np.ndarray) -> float:
    """In the worst block of 8 by 8 pixels, the norm of what JPEG can't have caused."""
    (height, width), seen = small.shape, _padded(small.astype(np.float32))
    low, high = np.where(seen > 0, seen, -np.inf), np.where(seen < 255, seen, np.inf)
    low[height:], low[:, width:], high[height:], high[:, width:] = -np.inf, -np.inf, np.inf, np.inf
    wanted = nearest = _blocks(_padded(shrunk))
    # What the decoder gave past black, white or the picture's edge is lost, so it is worked out.
    for _ in range(12):
        decoded = nearest.clip(_blocks(low), _blocks(high))
        change = (_DCT @ (decoded - wanted) @ _DCT.T).clip(-steps / 2, steps / 2)
        nearest = wanted + _DCT.T @ change @ _DCT
    return float(np.linalg.norm(nearest - decoded, axis=(2, 3)).max())


def _ways_to_shrink(large: np.ndarray, small: np.ndarray) -> list[np.ndarray]:
    """The mix of the usual filters that comes closest, and then each of them."""
    image, size = Image.fromarray(large), size_of(small)
    ways = [np.asarray(image.resize(size, each), np.float32) for each in _PILLOW]
    ways += [cv2.resize(large, size, interpolation=each).astype(np.float32) for each in _OPENCV]
    terms = (np.stack(ways[1:]) - ways[0]).reshape(len(ways) - 1, -1)
    mix = np.linalg.solve(terms @ terms.T + np.eye(len(terms)), terms @ (small - ways[0]).ravel())
    return [(ways[0] + (mix.astype(np.float32) @ terms).reshape(small.shape)).clip(0, 255), *ways]


def _padded(grey: np.ndarray) -> np.ndarray:
    return np.pad(grey, [(0, -side % 8) for side in grey.shape], "edge")


def _blocks(grey: np.ndarray) -> np.ndarray:
    return grey.reshape(len(grey) // 8, 8, -1, 8).swapaxes(1, 2)
