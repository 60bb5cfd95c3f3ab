"""Every feature group's version, and its features' names and meanings, in vector order."""

from itertools import combinations, product

NAMED_COLOURS = (
    *("black", "grey", "white", "red", "orange", "yellow"),
    *("green", "blue", "purple", "pink", "brown"),
)
FILE_FORMATS = ("jpeg", "png", "webp", "tiff", "heif", "avif", "jxl", "gif", "bmp", "raw")
"""A format's place here is its code in stored vectors and models, so only ever append."""

_CHANNELS = {"hue": "hue", "saturation": "saturation", "value": "brightness"}
_MOMENTS = {
    "mean": "average {}",
    "deviation": "spread of {}",
    "skewness": "lean of {} towards high values",
    "variance": "variance of {}",
    "kurtosis": "weight of the extremes in {}",
}
_HSV_COLOURS = {
    f"h{h}s{s}v{v}": f"{value} grey or warm grey" if h == s == 0 else f"{value}, {saturation} {hue}"
    for (h, hue), (s, saturation), (v, value) in product(
        enumerate(("red to orange", "yellow to green", "green to sky blue", "blue to purple")),
        enumerate(("greyish", "muted", "strong", "vivid")),
        enumerate(("very dark", "dark", "light", "very light")),
    )
}
_WAVELET_BANDS = {
    f"{direction}{level}": f"{scale} {direction} detail"
    for level, scale in ((1, "fine"), (2, "medium"), (3, "coarse"))
    for direction in ("horizontal", "vertical", "diagonal")
} | {"smooth": "the smoothed image's brightness"}
_DIRECTIONS = {0: "horizontal edges", 90: "vertical edges"}


def _moments(channel: str, words: str, *moments: str) -> dict[str, str]:
    return {f"{channel}_{moment}": _MOMENTS[moment].format(words) for moment in moments}


def _hsv_moments(*moments: str) -> dict[str, str]:
    return {
        name: meaning
        for channel, words in _CHANNELS.items()
        for name, meaning in _moments(channel, words, *moments).items()
    }


GROUPS = {
    "hsv_moments": _hsv_moments("mean", "deviation", "skewness"),
    "skin": {"skin_share": "share of skin-coloured pixels"},
    "texture": {
        "texture_coarseness": "coarseness of the texture",
        "texture_contrast": "contrast of the texture",
        "texture_complexity": "complexity of the texture",
        "texture_strength": "distinctness of the texture's elements",
        "texture_busyness": "busyness of the texture",
    },
    "wavelets": {
        f"wavelet_{band}_{moment}": f"{measure} of {words}"
        for band, words in _WAVELET_BANDS.items()
        for moment, measure in (("mean", "amount"), ("deviation", "unevenness"))
    },
    "edge_statistics": {
        "edge_high_threshold": "contrast that makes an edge strong in this image",
        "edge_low_threshold": "contrast under which an edge is faint in this image",
        "edge_possible": "share of pixels that may be edges",
        "edge_low": "share of edges that are faint",
        "edge_medium": "share of edges of medium strength",
        "edge_high": "share of edges that are strong",
        "edge_noisy": "share of medium edges that stand alone",
        "edge_promoted": "share of medium edges that continue a strong one",
        "edge_true": "share of edges that belong to clear outlines",
        "edge_closed_contours": "number of closed outlines",
        "edge_max_gradient": "contrast of the strongest edge",
    },
    "edge_directions": {
        f"edge_direction_{angle}": "share of " + _DIRECTIONS.get(angle, f"edges at {angle} degrees")
        for angle in range(0, 180, 10)
    },
    "composition": {
        "fragmentation": "fragmentation into areas of one colour",
        "dispersion": "distance of the colour areas from the centre",
        "symmetry_x": "lean of the colour areas to the right",
        "symmetry_y": "lean of the colour areas to the bottom",
    },
    "hsv_histogram": {f"hsv_{code}": f"share of {words}" for code, words in _HSV_COLOURS.items()},
    "coherence": {
        f"{kind}_{code}": f"share of {words} in {size} areas"
        for kind, size in (("coherent", "large"), ("incoherent", "small"))
        for code, words in _HSV_COLOURS.items()
    },
    "spatial_chromatic": {
        f"{colour}_{measure}": words.format(colour)
        for colour in NAMED_COLOURS
        for measure, words in (
            ("share", "share of {}"),
            ("x", "how far to the right the {} lies"),
            ("y", "how far down the {} lies"),
            ("spread", "how widely the {} is scattered"),
        )
    },
    "transitions": {
        f"transition_{one}_{other}": f"share of neighbouring pixels that are {one} and {other}"
        for one, other in combinations(NAMED_COLOURS, 2)
    },
    "further_moments": (
        _hsv_moments("variance", "kurtosis")
        | _moments("luminance", "luminance", "mean", "variance", "skewness", "kurtosis")
    ),
    "colouredness": {
        "coloured_share": "share of coloured pixels",
        "uncoloured_share": "share of black, grey and white pixels",
    },
    "edge_cover": {
        "edge_cover_low": "share of the image on faint edges",
        "edge_cover_medium": "share of the image on edges of medium strength",
        "edge_cover_high": "share of the image on strong edges",
    },
    "patches": {
        "patch_count": "number of patches of one colour, specks included",
        "patch_dispersion": "distance of the colour patches from the centre",
        "patch_symmetry_x": "lean of the colour patches to the right",
        "patch_symmetry_y": "lean of the colour patches to the bottom",
    },
    "camera": {
        "exposure_time": "exposure time in seconds",
        "f_number": "f-number of the aperture",
        "iso": "ISO speed",
        "focal_length": "focal length in mm",
        "focal_length_35mm": "focal length in mm, as on 35 mm film",
        "subject_distance": "distance to the subject in metres",
        "flash_fired": "whether the flash fired",
        "light_value": "light in the scene, judged by the exposure",
        "file_format": "file format",
    },
    "detail": {
        "detail_grain": "contrast of the typical detail",
        "detail_strong": "contrast of the strongest 1% of detail",
        "detail_peak": "contrast of the strongest detail",
        "detail_coarse": "contrast of the strongest 1% of larger shapes",
        "detail_fine_grain": "contrast of the typical speck",
        "detail_fine_peak": "contrast of the strongest speck",
        "detail_brightness": "average grey level",
    },
}
"""By group: each feature's name, and what it measures in plain words."""

VERSIONS = dict.fromkeys(GROUPS, 1) | {"detail": 2}
"""Stored vectors are reused until their group's version changes: raise it when any value does."""
