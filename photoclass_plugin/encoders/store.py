"""The cache of networks that are ready to run."""

import os
import subprocess
import sys
import zlib
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from photoclass_plugin.encoders.sources import CHECKSUMS_FILE, GRAPH_FILE, SOURCES
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.folders import networks_folder
from photoclass_plugin.workers import child_environment

Name = Literal["semantic", "words", "words-text"]

VERSIONS: dict[str, int] = {"semantic": 1, "words": 1, "words-text": 1}
"""Raise one when its embeddings change: the graph is then rebuilt, and stored vectors redone."""


def prepare(name: Name, folder: Path | None = None) -> Path:
    """The network's ONNX file, built from a download or from `folder` if missing or damaged."""
    if name != "semantic" and not find_spec("sentencepiece"):
        raise PhotoclassError(
            'Search and classes by words need the extra `words`: run `pip install ".[words]"` '
            "in the photoclass checkout."
        )
    graph = cached_graph(name)
    if not is_intact(graph.parent):
        _build_apart(name, graph.parent, folder)
    return graph


def cached_graph(name: Name) -> Path:
    return networks_folder() / f"{name}-{VERSIONS[name]}" / GRAPH_FILE


def is_intact(network: Path) -> bool:
    """Reads every byte, since damaged weights load without complaint and give wrong vectors."""
    try:
        return (network / CHECKSUMS_FILE).read_bytes() == checksums(network)
    except OSError:
        return False


def checksums(network: Path) -> bytes:
    """CRC-32 is enough against accidents, and several times as fast as SHA-256."""
    lines = []
    for path in sorted(network.iterdir()):
        if path.suffix in (".onnx", ".weights", ".model"):
            checksum = 0
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    checksum = zlib.crc32(block, checksum)
            lines.append(b"%08x %s\n" % (checksum, os.fsencode(path.name)))
    return b"".join(lines)


def _build_apart(name: Name, target: Path, folder: Path | None) -> None:
    """A process of its own gives the memory back. Unlike a worker, it can show a progress bar."""
    module = "photoclass_plugin.encoders.build"
    builder = subprocess.run(
        [sys.executable, "-P", "-m", module, name, target, *([folder] if folder else [])],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        env=child_environment(),
    )
    if builder.returncode:
        source = SOURCES[name]
        cause = os.fsdecode(builder.stdout) or f"its builder ended with status {builder.returncode}"
        raise PhotoclassError(
            f"The network {source.repository} is not available: {cause}. {source.ways_on()}"
        )
