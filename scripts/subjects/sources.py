"""The collections that the model learns from, and which of their images are used."""

import csv
import re
from dataclasses import dataclass, replace
from pathlib import Path

from subjects.vectors import draw


@dataclass(frozen=True)
class Source:
    fold: int | None
    """Sources that may share images or photographers are left out of training together.

    None splits the only list of its kind, by label if it has labels and else by file.
    """
    taught: int
    """How many of its images the teacher sees, which is slow."""
    share: float = 1.0
    """How much of it is used. More of a narrow source would add time and little else."""
    weight: float = 1.0
    """How much an image counts when measuring. Below 1 for sources unlike a family's library."""
    photos: bool = True
    first: int | None = None
    """Only this many rows of its list are used."""


FOLDS = 6
SOURCES = {
    "mirflickr": Source(0, 1600, first=18000),
    "coco": Source(1, 200),
    "flickr8k": Source(4, 150, share=0.35, weight=0.5),
    "imagenet-200": Source(4, 200, weight=0.5),
    "imagenet-1000": Source(4, 275, weight=0.5),
    "nips2017": Source(1, 225),
    "mixed-snapshots": Source(5, 150, share=0.8, weight=0.5),
    "corel5k": Source(2, 225, share=0.8, weight=0.3),
    "miniplaces": Source(3, 500, share=0.26, weight=0.3),
    "sports": Source(5, 100, weight=0.3),
    "cats-dogs": Source(5, 10, share=0.16, weight=0.3),
    "houses": Source(5, 30, share=0.2, weight=0.3),
    "sun8": Source(5, 30, share=0.35, weight=0.3),
    "flowers": Source(4, 50, share=0.4, weight=0.3),
    "weather": Source(1, 50, share=0.6, weight=0.3),
    "series-inria-holidays": Source(1, 50),
    "blur-live-in-the-wild": Source(5, 100),
    "blur-cuhk-defocus": Source(3, 60),
    "screenshot-aidui-android": Source(4, 5, share=0.7, photos=False),
    "screenshot-aidui-web": Source(4, 5, share=0.7, photos=False),
    "screenshot-appimage-desktop": Source(2, 5, share=0.4, photos=False),
    "meme-programming-memes": Source(None, 5, share=0.7, photos=False),
    "meme-greeting-cards": Source(2, 5, photos=False),
    "receipt-mcocr": Source(None, 5, photos=False),
    "document-newspaper-sudoku": Source(5, 5, share=0.3, photos=False),
    "document-water-filling": Source(3, 5, photos=False),
    "handwriting-hdbpmn": Source(4, 5, share=0.3, photos=False),
    "handwriting-iitp-notes": Source(2, 5, share=0.4, photos=False),
    "qrcode-boofcv": Source(None, 5, share=0.5, photos=False),
    "whiteboard-codefellows-students": Source(None, 5, photos=False),
    "corpus-bsds500": Source(2, 5, weight=0.5),
    "corpus-caltech101": Source(3, 50, weight=0.5),
    "corpus-ccp-street": Source(3, 5, weight=0.5),
    "corpus-clothing": Source(3, 5, weight=0.5),
    "corpus-food": Source(5, 50, weight=0.5),
    "corpus-grocery": Source(4, 20, weight=0.5),
    "corpus-human-seg": Source(3, 5),
    "corpus-indoor-outdoor-800": Source(2, 5, weight=0.3),
    "corpus-yt8m-thumbs": Source(4, 60),
    "corpus-charts": Source(1, 5, photos=False),
    "corpus-debian-screenshots": Source(3, 5, photos=False),
    "corpus-morc": Source(3, 5, photos=False),
    "corpus-old-books": Source(2, 5, share=0.6, photos=False),
    "corpus-openclipart": Source(3, 30, photos=False),
    "corpus-sklearn-plots": Source(2, 5, share=0.4, photos=False),
    "corpus-sroie": Source(2, 5, share=0.6, photos=False),
    "corpus-unlv-tables": Source(3, 5, share=0.5, photos=False),
    "corpus-xkcd": Source(2, 5, share=0.5, photos=False),
    "generated": Source(0, 40, weight=0, photos=False),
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
# An image with one of these in its labels or captions is used even beyond its source's share.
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
    extra: bool = False
    """Used only for what it shows, and never shown to the teacher."""

    @property
    def fold(self) -> int:
        fold = SOURCES[self.source].fold
        return int(draw(min(self.labels) or self.id) * FOLDS) if fold is None else fold

    @property
    def id(self) -> str:
        """The start of a listed image's git blob, or else its folder and name."""
        stem = self.file.stem
        return stem[:12] if len(stem) == 40 else f"{self.file.parent.name}/{stem}"


def read(name: str, lists: Path, pulled: Path, corpus: Path, generated: Path) -> list[Image]:
    """The images of one source that are in use, the extra ones last."""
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
    source, used = SOURCES[name], {}
    for row, image in enumerate(images):
        if any(map(UNUSED.fullmatch, image.labels)) or not image.file.exists():
            continue
        if row < (source.first or len(images)) and draw(image.id + "use") < source.share:
            used[image.file] = image
        elif len(SCARCE.findall("|".join([*image.labels, *image.captions]))) > bool(image.captions):
            used.setdefault(image.file, replace(image, extra=True))
    return sorted(used.values(), key=lambda image: image.extra)


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
