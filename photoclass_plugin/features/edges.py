"""Canny's edges with the decision-forests paper's thresholds, and features of them."""

from dataclasses import dataclass

import cv2
import numpy as np

DIRECTIONS = 18
_FULL_STEP = 4 * 255  # Sobel's response to a straight edge between black and white


@dataclass(frozen=True)
class Edges:
    """The stages of Canny's algorithm on one image. A strength of 1 is black against white."""

    high_threshold: float
    strongest: float
    low: int
    medium: int
    high: int
    true: np.ndarray
    """The pixels that hysteresis keeps, as a mask of the image's shape."""
    dx: np.ndarray
    dy: np.ndarray


def canny(grey: np.ndarray) -> Edges:
    """Finds the edges of a uint8 (h, w) image. The paper's blur, sigma 0.01, changes nothing."""
    dx = cv2.Sobel(grey, cv2.CV_16S, 1, 0, borderType=cv2.BORDER_REPLICATE)
    dy = cv2.Sobel(grey, cv2.CV_16S, 0, 1, borderType=cv2.BORDER_REPLICATE)
    true = np.zeros(grey.shape, bool)
    # With both thresholds at 0, what OpenCV returns is the non-maximum suppression alone.
    possible = np.flatnonzero(cv2.Canny(dx, dy, 0, 0, L2gradient=True) > 0)
    if not possible.size:
        return Edges(0, 0, 0, 0, 0, true, dx, dy)

    # Squared strengths are whole numbers, so a pixel exactly on a threshold always passes it.
    squares = dx.take(possible).astype(int) ** 2 + dy.take(possible).astype(int) ** 2
    rank = (85 * possible.size - 1) // 100
    threshold = np.partition(squares, rank)[rank]
    high = possible[squares >= threshold]
    candidates = possible[100 * squares >= 36 * threshold]

    true.put(candidates, True)
    count, contour = cv2.connectedComponents(true.view(np.uint8), connectivity=8)
    kept = np.zeros(count, bool)
    kept[contour.take(high)] = True
    true.put(candidates, kept[contour.take(candidates)])
    return Edges(
        high_threshold=np.sqrt(threshold) / _FULL_STEP,
        strongest=np.sqrt(squares.max()) / _FULL_STEP,
        low=possible.size - candidates.size,
        medium=candidates.size - high.size,
        high=high.size,
        true=true,
        dx=dx,
        dy=dy,
    )


def statistics(edges: Edges) -> list[float]:
    """The eleven measures of section 3.3. A share of no pixels is 0."""
    possible = edges.low + edges.medium + edges.high
    true = int(np.count_nonzero(edges.true))
    promoted = true - edges.high
    return [
        edges.high_threshold,
        0.6 * edges.high_threshold,  # The low one.
        possible / edges.true.size,
        *(count / max(possible, 1) for count in (edges.low, edges.medium, edges.high)),
        *(count / max(edges.medium, 1) for count in (edges.medium - promoted, promoted)),
        true / max(possible, 1),
        closed_contours(edges.true),
        edges.strongest,
    ]


def closed_contours(edge: np.ndarray) -> int:
    """The number of areas that edge pixels cut off from the image's border."""
    ground = np.ones((edge.shape[0] + 2, edge.shape[1] + 2), np.uint8)
    ground[1:-1, 1:-1] = ~edge
    count, _ = cv2.connectedComponents(ground, connectivity=4)
    return count - 2  # one label is the edges', and one the outside's


def cover(edges: Edges) -> list[float]:
    """Low, medium and high edge pixels as shares of the whole image."""
    return [count / edges.true.size for count in (edges.low, edges.medium, edges.high)]


def directions(edges: Edges) -> np.ndarray:
    """Shares of true edge pixels by the edge's angle, anticlockwise from horizontal.

    The bins are centred on 0, 10, ... 170 degrees.
    """
    where = np.flatnonzero(edges.true)
    angles = np.arctan2(edges.dx.take(where), edges.dy.take(where), dtype=np.float64)
    # Exact diagonals are common and lie between two bins: rounding must not choose for them.
    bins = np.floor(angles * (DIRECTIONS / np.pi) + (0.5 + 1e-9)).astype(np.intp) % DIRECTIONS
    return np.bincount(bins, minlength=DIRECTIONS) / max(where.size, 1)
