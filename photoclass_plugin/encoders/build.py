"""Fetches a network's weights and converts them. `store.prepare` runs this as a program."""

import hashlib
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors import safe_open

from photoclass_plugin.encoders import networks
from photoclass_plugin.encoders.graph import Graph, Layer
from photoclass_plugin.encoders.networks import NETWORKS, SIGLIP_TEXT, Source
from photoclass_plugin.encoders.store import checksums, is_intact
from photoclass_plugin.encoders.towers import TOWERS
from photoclass_plugin.errors import PhotoclassError

PATIENCE = 15
"""Seconds to wait for the hub's first answer."""


def build(name: str, target: Path, folder: Path | None = None) -> None:
    """Creates the folder `target` whole or not at all. A second builder waits for the first."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if is_intact(target):
            return
        files = fetch(NETWORKS[name].source, folder)
        draft = target.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        convert(name, files, draft)
        (draft / networks.CHECKSUMS_FILE).write_bytes(checksums(draft))
        for path in draft.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        shutil.rmtree(target, ignore_errors=True)
        draft.rename(target)


def fetch(source: Source, folder: Path | None = None) -> dict[str, Path]:
    """The source's files, each checked against its checksum."""
    files = {}
    for name, checksum in source.checksums.items():
        path = files[name] = folder.expanduser() / name if folder else _download(source, name)
        if not path.is_file():
            raise PhotoclassError(f"there is no file {path}")
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == checksum:
                continue
        if not folder:
            path.resolve().unlink()  # Or the hub's cache would serve it again.
        raise PhotoclassError(f"{path} is damaged or of another revision (its checksum is wrong)")
    return files


def convert(name: str, files: Mapping[str, Path], folder: Path, int8: bool = True) -> None:
    """Writes all that running the network needs into `folder`."""
    graph = Graph(int8)
    with safe_open(files[networks.WEIGHTS_FILE], "numpy") as weights:
        example = TOWERS[name](graph, weights.get_tensor)
    graph.save(folder / networks.GRAPH_FILE, example)
    if name == SIGLIP_TEXT.name:
        shutil.copyfile(files[networks.TOKENIZER_FILE], folder / networks.TOKENIZER_FILE)

    probe = Graph()  # The mean of its input, by way of the largest products that int8 can hold.
    probe.linear("input", Layer(np.full((16, 16), 1 / 16, np.float32), np.zeros(16, np.float32)))
    probe.save(folder / networks.PROBE_FILE, np.ones((16, 16), np.float32))


def _download(source: Source, name: str) -> Path:
    import huggingface_hub as hub

    file = source.repository, name
    if isinstance(cached := hub.try_to_load_from_cache(*file, revision=source.revision), str):
        return Path(cached)
    try:
        # One try first, since a download with no connection retries for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(*file, revision=source.revision), timeout=PATIENCE)
        if name == networks.WEIGHTS_FILE:
            note = f"Downloading {source.repository} ({source.megabytes} MB), once."
            print(note, file=sys.stderr)
        return Path(hub.hf_hub_download(*file, revision=source.revision))
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it has.
        raise PhotoclassError(f"the download failed ({' '.join(str(error).split())})") from error


if __name__ == "__main__":
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        build(sys.argv[1], *map(Path, sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        sys.stdout.buffer.write(os.fsencode(str(error)))
        sys.exit(1)
