"""The cache of networks that are ready to run."""

import os
import subprocess
import sys
import zlib
from importlib.util import find_spec
from pathlib import Path

from photoclass_plugin.encoders.networks import CHECKSUMS_FILE, DINOV2, GRAPH_FILE, Network
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.folders import networks_folder
from photoclass_plugin.workers import child_environment


def prepare(network: Network, folder: Path | None = None) -> Path:
    """The network's ONNX file, built from a download or from `folder` if missing or damaged."""
    if network is not DINOV2 and not find_spec("sentencepiece"):
        raise PhotoclassError(
            'Search and classes by words need the extra `words`: run `pip install ".[words]"` '
            "in the photoclass checkout."
        )
    graph = cached_graph(network)
    if not is_intact(graph.parent):
        _build_apart(network, graph.parent, folder)
    return graph


def cached_graph(network: Network) -> Path:
    return networks_folder() / f"{network.name}-{network.version}" / GRAPH_FILE


def is_intact(folder: Path) -> bool:
    """Reads every byte, since damaged weights load without complaint and give wrong vectors."""
    try:
        return (folder / CHECKSUMS_FILE).read_bytes() == checksums(folder)
    except OSError:
        return False


def checksums(folder: Path) -> bytes:
    """CRC-32 is enough against accidents, and several times as fast as SHA-256."""
    lines = []
    for path in sorted(folder.iterdir()):
        if path.suffix in (".onnx", ".weights", ".model"):
            checksum = 0
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    checksum = zlib.crc32(block, checksum)
            lines.append(b"%08x %s\n" % (checksum, os.fsencode(path.name)))
    return b"".join(lines)


def _build_apart(network: Network, target: Path, folder: Path | None) -> None:
    """A process of its own gives the memory back. Unlike a worker, it can show a progress bar."""
    module = "photoclass_plugin.encoders.build"
    builder = subprocess.run(
        [sys.executable, "-P", "-m", module, network.name, target, *([folder] if folder else [])],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        env=child_environment(),
    )
    if builder.returncode:
        source = network.source
        cause = os.fsdecode(builder.stdout) or f"its builder ended with status {builder.returncode}"
        raise PhotoclassError(
            f"The network {source.repository} is not available: {cause}. {source.advice()}"
        )
