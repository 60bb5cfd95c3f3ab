"""Which published networks photoclass uses, and the shape of their input."""

from collections.abc import Mapping
from dataclasses import dataclass

GRID = 10
"""Patches along each side of a picture."""
PATCH_PIXELS = {"semantic": 14, "words": 16}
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
    way_around: str

    def ways_on(self) -> str:
        return (
            f"Either put {' and '.join(self.checksums)} from "
            f"https://huggingface.co/{self.repository}/tree/{self.revision} in a local folder "
            f"and name it as {self.setting}, or {self.way_around}."
        )


DINOV2 = Source(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    88,
    {WEIGHTS_FILE: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
    "`network_folder` in the config",
    "use `--model pictorial`, which needs no network but leaves nearly all to review",
)
SIGLIP = Source(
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
SOURCES = {"semantic": DINOV2, "words": SIGLIP, "words-text": SIGLIP}
