"""The cache of networks that are ready to run."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from photoclass_plugin.encoders.sources import GRAPH_FILE, SOURCES
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.folders import networks_folder
from photoclass_plugin.workers import child_environment

Name = Literal["semantic", "words", "words-text"]

VERSIONS: dict[str, int] = {"semantic": 1, "words": 1, "words-text": 1}
"""Raise one when its embeddings change: the graph is then rebuilt, and stored vectors redone."""


def prepare(name: Name, folder: Path | None = None) -> Path:
    """The network's ONNX file, built on first use from a download or from the files in `folder`."""
    if name != "semantic" and not find_spec("sentencepiece"):
        raise PhotoclassError(
            'Search and classes by words need the extra `words`: run `pip install ".[words]"` '
            "in the photoclass checkout."
        )
    graph = cached_graph(name)
    if not graph.exists():
        _build_apart(name, graph.parent, folder)
    return graph


def cached_graph(name: Name) -> Path:
    return networks_folder() / f"{name}-{VERSIONS[name]}" / GRAPH_FILE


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
