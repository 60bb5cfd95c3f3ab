"""Runs the networks, one input a call, so that no result depends on its neighbours."""

import os
import string
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from photoclass_plugin.encoders import networks
from photoclass_plugin.encoders.networks import GRID, SIGLIP_TEXT, TEXT_TOKENS, Network
from photoclass_plugin.errors import PhotoclassError

NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def encode_image(network: Network, graph: Path, pixels: np.ndarray) -> np.ndarray:
    """The unit-length float16 vector (768,) of a whole uint8 RGB picture (h, w, 3)."""
    patch = network.patch_pixels
    patches = squeeze(network, pixels).reshape(GRID, patch, GRID, patch, 3).swapaxes(1, 2)
    return _encode(graph, patches.reshape(1, GRID**2, -1)).astype(np.float16)


def encode_texts(graph: Path, texts: Sequence[str]) -> np.ndarray:
    """Unit-length float32 vectors (n, 768). Bare words measured better than "a photo of"."""
    for text in texts:
        if not any(character.isalnum() for character in text):
            raise PhotoclassError(f"{text!r} holds no word. Describe the photo, as in 'red car'.")
    # The tokenizer drops punctuation, which would join the words of a name like "ice_skating".
    spaced = (text.replace("_", " ").replace("-", " ") for text in texts)
    rows = [_encode(graph, tokenize(graph, text)[None]) for text in spaced]
    return np.array(rows, np.float32).reshape(-1, SIGLIP_TEXT.width)


def squeeze(network: Network, pixels: np.ndarray) -> np.ndarray:
    """The square picture that the network sees. Nothing is cropped."""
    import cv2

    side = GRID * network.patch_pixels
    return cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)


def tokenize(graph: Path, text: str) -> np.ndarray:
    """Tokens as SigLIP was trained on: lower case, no punctuation, padded with the end token."""
    tokenizer = _tokenizer(graph)
    plain = " ".join(text.lower().translate(NO_PUNCTUATION).split())
    tokens = tokenizer.encode(plain.encode(errors="ignore"))[: TEXT_TOKENS - 1]
    return np.array(tokens + [tokenizer.eos_id()] * (TEXT_TOKENS - len(tokens)), np.int64)


def _encode(graph: Path, tokens: np.ndarray) -> np.ndarray:
    vector = _session(graph, graph.stat().st_mtime_ns).run(None, {"input": tokens})[0].ravel()
    return vector / np.linalg.norm(vector)


@cache
def _tokenizer(graph: Path) -> Any:
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=graph.with_name(networks.TOKENIZER_FILE).read_bytes())


@lru_cache(maxsize=3)
def _session(graph: Path, built: int) -> Any:
    """`built` makes a long-lived worker drop a damaged network once that has been rebuilt."""
    # x86 processors without VNNI saturate in the fast int8 kernel. The safe kernel gives the same
    # results but takes 60% longer, so it is used only where the fast one gets a known sum wrong.
    probe = _open(graph.with_name(networks.PROBE_FILE), safe_kernel=False)
    (mean,) = probe.run(None, {"input": np.ones((16, 16), np.float32)})
    return _open(graph, safe_kernel=not np.allclose(mean, 1, atol=0.01))


def _open(graph: Path, safe_kernel: bool) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, as the runtime starts.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.x64quantprecision", str(int(safe_kernel)))
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # The runtime's errors share no narrower base class.
        raise PhotoclassError(
            f"The network in {graph.parent} does not load: delete that folder, and it will be "
            f"built again. ({error})"
        ) from error
