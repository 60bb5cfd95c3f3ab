"""The collections that the model learns from, and which of their images are used."""

import csv
import re
from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path

from subjects.vectors import draw


@dataclass(frozen=True)
class Source:
    fold: int | None
    """Sources that may share images or photographers are left out of training together.

    None splits a list that is the only one of its kind.
    """
    share: float = 1.0
    """How much of it is in the pool. More of a narrow source would add time and little else."""
    plain: float = 1.0
    """How much of it is used whatever it shows. Of the pool's rest, only mined images are."""
    weight: float = 1.0
    """How much an image counts when measuring. Below 1 for sources unlike a family's library."""
    photos: bool = True
    first: int | None = None
    """Only this many rows of its list are in the pool."""
    split_by_label: bool = False


FOLDS = 5
SOURCES = {
    "mirflickr": Source(None, plain=0.3, first=18000),
    "coco": Source(0, plain=0.8),
    "flickr8k": Source(3, share=0.35, plain=0.1, weight=0.5),
    "imagenet-200": Source(3, weight=0.5),
    "imagenet-1000": Source(3, weight=0.5),
    "nips2017": Source(0),
    "mixed-snapshots": Source(4, share=0.8, plain=0.25, weight=0.5),
    "corel5k": Source(1, share=0.8, plain=0.25, weight=0.3),
    "miniplaces": Source(2, share=0.26, plain=0.07, weight=0.3),
    "sports": Source(4, plain=0.35, weight=0.3),
    "cats-dogs": Source(4, share=0.16, weight=0.3),
    "houses": Source(4, share=0.2, plain=0.06, weight=0.3),
    "sun8": Source(4, share=0.35, plain=0.1, weight=0.3),
    "flowers": Source(3, share=0.4, plain=0.15, weight=0.3),
    "weather": Source(0, share=0.6, plain=0.2, weight=0.3),
    "series-inria-holidays": Source(0, plain=0.7),
    "blur-live-in-the-wild": Source(4),
    "blur-cuhk-defocus": Source(2, plain=0.8),
    "screenshot-aidui-android": Source(3, share=0.7, photos=False),
    "screenshot-aidui-web": Source(3, share=0.7, photos=False),
    "screenshot-appimage-desktop": Source(1, share=0.4, photos=False),
    "meme-programming-memes": Source(None, share=0.7, photos=False),
    "meme-greeting-cards": Source(1, photos=False),
    "receipt-mcocr": Source(None, photos=False),
    "document-newspaper-sudoku": Source(4, share=0.3, photos=False),
    "document-water-filling": Source(2, photos=False),
    "handwriting-hdbpmn": Source(3, share=0.3, photos=False),
    "handwriting-iitp-notes": Source(1, share=0.4, photos=False),
    "qrcode-boofcv": Source(None, share=0.5, photos=False, split_by_label=True),
    "whiteboard-codefellows-students": Source(None, photos=False, split_by_label=True),
    "corpus-bsds500": Source(1, weight=0.5),
    "corpus-caltech101": Source(2, weight=0.5),
    "corpus-ccp-street": Source(2, weight=0.5),
    "corpus-clothing": Source(2, weight=0.5),
    "corpus-food": Source(4, weight=0.5),
    "corpus-grocery": Source(3, weight=0.5),
    "corpus-human-seg": Source(2),
    "corpus-indoor-outdoor-800": Source(1, weight=0.3),
    "corpus-yt8m-thumbs": Source(3),
    "corpus-charts": Source(0, photos=False),
    "corpus-debian-screenshots": Source(2, photos=False),
    "corpus-morc": Source(2, photos=False),
    "corpus-old-books": Source(1, share=0.6, photos=False),
    "corpus-openclipart": Source(2, photos=False),
    "corpus-sklearn-plots": Source(1, share=0.4, photos=False),
    "corpus-sroie": Source(1, share=0.6, photos=False),
    "corpus-unlv-tables": Source(2, share=0.5, photos=False),
    "corpus-xkcd": Source(1, share=0.5, photos=False),
    "generated": Source(None, weight=0, photos=False),
}

# Scenes and sports that no word asks for and that few families photograph.
UNUSED = re.compile(
    "assembly_line|aqueduct|badlands|beauty_salon|butchers_shop|candy_store|cockpit|courtyard|"
    "dam|fire_station|food_court|hot_spring|laundromat|lobby|locker_room|monastery/outdoor|"
    "phone_booth|slum|trench|shower|driveway|ballroom|"
    "axe throwing|arm wrestling|baton twirling|bike polo|bobsled|chuckwagon racing|curling|"
    "gaga|hammer throw|horseshoe pitching|hydroplane racing|ice yachting|jai alai|jousting|"
    "log rolling|luge|pole climbing|pole dancing|shuffleboard|sidecar racing|sky surfing|"
    "steer wrestling|sumo wrestling|trapeze|water cycling|wingsuit flying|shot put|air hockey|"
    "billiards|bungee jumping|croquet|disc golf|fencing|hang gliding|lacrosse|roller derby|"
    "skydiving|snowmobile racing|tug of war|weightlifting|wheelchair racing|archery"
)
# An image with one of these in its labels or captions is in the pool beyond its source's share.
SCARCE = re.compile(
    r"\b(animals|food|transport|cows?|sheep|horses?|wedding|bride|parade|costumes?|danc\w+|fishing|"
    r"hik\w+|tents?|kayak\w*|canoe\w*|playground|swing|soccer|basketball|hockey|baby|guitar|"
    r"fountain|waterfalls?|bus|train|elephant|giraffe|zebra|lizard|tortoise|castle|umbrellas?)\b"
)


@dataclass(frozen=True)
class Image:
    source: str
    file: Path
    labels: frozenset[str] = frozenset()
    captions: tuple[str, ...] = ()
    stands_for: float = 1.0
    """How many images of the pool it stands for: one over its chance of being used."""

    @property
    def fold(self) -> int:
        source = SOURCES[self.source]
        if source.fold is not None:
            return source.fold
        return int(draw(min(self.labels) if source.split_by_label else self.id + "fold") * FOLDS)

    @property
    def id(self) -> str:
        """The start of a listed image's git blob, or else its folder and name."""
        stem = self.file.stem
        return stem[:12] if len(stem) == 40 else f"{self.file.parent.name}/{stem}"


def read(name: str, lists: Path, pulled: Path, corpus: Path, generated: Path) -> list[Image]:
    """All images of one source."""
    if name == "generated":
        files = sorted(generated.glob("*.jpg"))
        images = [Image(name, file, frozenset([file.stem.rsplit("-", 1)[0]])) for file in files]
    elif name.startswith("corpus-"):
        images = [
            Image(name, corpus / row["path"], frozenset([row["kind"]]))
            for row in _rows(corpus / "labels.csv")
            if row["path"].startswith(name.removeprefix("corpus-") + "/")
        ]
    else:
        images = [
            Image(
                name,
                pulled / name / f"{row['blob']}.jpg",
                frozenset(row["labels"].split("|")),
                tuple(filter(None, row.get("captions", "").lower().split("|"))),
            )
            for row in _rows(lists / f"{name}.csv")
        ]
    return [image for image in images if not any(map(UNUSED.fullmatch, image.labels))]


def in_use(images: list[Image], mined: Container[str]) -> list[Image]:
    """Of one source's images, the mined ones and a random part of the others in the pool."""
    used = {}
    for row, image in enumerate(images):
        source = SOURCES[image.source]
        text = "|".join([*image.labels, *image.captions])
        if len(SCARCE.findall(text)) > bool(image.captions):
            share = 1.0
        else:
            share = source.share if row < (source.first or len(images)) else 0
        plain = min(share, source.share, source.plain)
        if image.id in mined:
            used[image.file] = image
        elif draw(image.id + "use") < plain:
            used[image.file] = replace(image, stands_for=share / plain)
    return [image for image in used.values() if image.file.exists()]


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
