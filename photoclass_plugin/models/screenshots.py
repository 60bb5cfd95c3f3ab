"""A file's name, size and marks, weighed with what the picture looks like."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from photoclass_plugin.media.formats import is_raw

SURE = 0.999
WORTH_READING = 0.02  # From this confidence on, the marks may tip the answer.
# By these the odds rise, for a file without camera settings that is the size of a screen.
SCREEN_PNG, SCREEN_OTHER = 30.0, 5.0

# As phones and desktops name them, in their commonest languages.
_NAME = re.compile(
    r"(?<![a-z])(screen[ _-]?(shot|cap(ture)?(?![a-z]))|scrot(?![a-z])|cleanshot)"
    r"|bildschirmfoto|capture.d.[eé]cran"
    r"|captura.de.(pantalla|tela|ecrã)|schermata|scherm(afbeelding|afdruk)|zrzut.ekranu"
    r"|skärm(bild|avbild)|skjermbilde|skærmbillede|näyttökuva|snímek.obrazovky|képernyő(kép|fotó)"
    r"|ekran.(resmi|görüntüsü)|снимок.экрана|скриншот|знімок.екрана"
    r"|スクリーンショット|스크린샷|截屏|截图|截圖|屏幕快照"
)
# The long sides by the short. 4:3 sizes that cameras share, such as 2048 x 1536, count as PNG only.
_SCREENS = {
    640: (960, 1136),
    720: (1280, 1440, 1520, 1560, 1600, 1612, 1640),
    750: (1334,),
    768: (1024, 1366),
    800: (1280,),
    828: (1792,),
    864: (1536,),
    900: (1440, 1600),
    1050: (1680,),
    1080: (
        *(1920, 2160, 2220, 2240, 2244, 2246, 2280, 2310, 2316),
        *(2340, 2376, 2400, 2408, 2412, 2424, 2460, 2520, 2560),
    ),
    1125: (2436,),
    1170: (2532,),
    1179: (2556,),
    1200: (1920, 2000),
    1206: (2622,),
    1220: (2712,),
    1242: (2208, 2688),
    1280: (2856,),
    1284: (2778,),
    1290: (2796,),
    1320: (2868,),
    1344: (2992,),
    1440: (2560, 2880, 2960, 3040, 3088, 3120, 3200, 3216, 3440),
    1488: (2266,),
    1536: (2048,),
    1600: (2560,),
    1620: (2160,),
    1640: (2360,),
    1664: (2560,),
    1668: (2224, 2388),
    1800: (2880,),
    1912: (2940,),
    1964: (3024,),
    2048: (2732,),
    2160: (3840,),
    2234: (3456,),
    2880: (5120,),
}


class FileFacts(NamedTuple):
    """What is known of a photo without opening its file."""

    name: str
    width: int
    height: int


def is_named(file: FileFacts) -> bool:
    return bool(_NAME.search(unicodedata.normalize("NFC", file.name).lower()))


def needs_marks(looks: float, file: FileFacts) -> bool:
    """Apple marks a screenshot also when it was cropped, or shows nothing but a photo."""
    could_be = looks >= WORTH_READING or is_named(file) or _is_png(file) or _odds_by_size(file) > 1
    return could_be and not is_raw(file.name)


def confidence(looks: float, file: FileFacts, marks: np.ndarray | None) -> float:
    """`looks` is the network's confidence. A photo of a screen is no screenshot."""
    by_camera, marked = (False, False) if marks is None else marks
    if by_camera or is_raw(file.name):
        return 0.0
    if marked or is_named(file):
        return 1.0
    raised = looks * (1 if marks is None else _odds_by_size(file))
    return raised / (raised + 1 - looks)


def _odds_by_size(file: FileFacts) -> float:
    short, long = sorted((file.width, file.height))
    if long not in _SCREENS.get(short, ()):
        return 1
    return SCREEN_PNG if _is_png(file) else 1 if 3 * long == 4 * short else SCREEN_OTHER


def _is_png(file: FileFacts) -> bool:
    return file.name.lower().endswith(".png")
