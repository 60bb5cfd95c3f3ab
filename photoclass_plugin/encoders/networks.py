"""The networks that turn pictures and words into vectors, and what a cosine means in each."""

from collections.abc import Mapping
from dataclasses import dataclass

GRID = 10
"""Patches along each side of a picture."""
TEXT_TOKENS = 64

WEIGHTS_FILE = "model.safetensors"
TOKENIZER_FILE = "spiece.model"
GRAPH_FILE = "graph.onnx"
PROBE_FILE = "probe.onnx"
CHECKSUMS_FILE = "checksums.txt"


@dataclass(frozen=True)
class Source:
    """One revision of a repository on the Hugging Face hub."""

    repository: str
    revision: str
    megabytes: int
    checksums: Mapping[str, str]
    """The SHA-256 of each file needed."""
    setting: str
    """Where in the config a user names a local copy."""
    alternative: str

    def advice(self) -> str:
        return (
            f"Either put {' and '.join(self.checksums)} from "
            f"https://huggingface.co/{self.repository}/tree/{self.revision} in a local folder "
            f"and name it as {self.setting}, or {self.alternative}."
        )


_DINOV2_FILES = Source(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    88,
    {WEIGHTS_FILE: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
    "`network_folder` in the config",
    "use `--model pictorial`, which needs no network but leaves nearly all to review",
)
_SIGLIP_FILES = Source(
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    813,
    {
        WEIGHTS_FILE: "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
        TOKENIZER_FILE: "1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec",
    },
    "`network_folder` under [words] in the config",
    "set `enabled = false` there",
)


@dataclass(frozen=True, eq=False)
class Network:
    name: str
    """The feature group that its vectors are stored as."""
    version: int
    """Raise it when the vectors change: the graph is then rebuilt, and stored vectors redone."""
    source: Source
    patch_pixels: int = 0
    smallest_preview: int = 0
    """If it has a rule of its own for when a preview may stand in for a decode."""
    width: int = 768

    @property
    def stored_as(self) -> dict[str, int]:
        return {self.name: self.version}


class Dinov2(Network):
    unrelated = 0.33
    """Under this cosine, learning from one photo must leave the other as it is."""
    related = 0.4
    """From here on, an answer about one photo says something about the other."""
    same_moment = 0.8
    """For photos near in time or name: a burst, or a RAW and its JPEG."""
    same_shot = 0.9
    """From here on, two answers must not vouch for each other."""


class Siglip(Network):
    good_match = 0.07
    """The cosine from which any words are true of a photo. For some, a lower one will do."""
    sharpness = 117.3
    """Log-odds for each unit of cosine, as SigLIP learnt them."""


DINOV2 = Dinov2("semantic", 1, _DINOV2_FILES, 14)
# From EXIF previews, classes by words tag nearly twice as many photos wrongly.
SIGLIP = Siglip("words", 1, _SIGLIP_FILES, 16, smallest_preview=240)
SIGLIP_TEXT = Siglip("words-text", 1, _SIGLIP_FILES)
NETWORKS = {network.name: network for network in (DINOV2, SIGLIP, SIGLIP_TEXT)}
