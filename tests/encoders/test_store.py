import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from photoclass_plugin.encoders import store
from photoclass_plugin.encoders.build import fetch
from photoclass_plugin.encoders.inference import encode_image
from photoclass_plugin.encoders.networks import DINOV2, NETWORKS, WEIGHTS_FILE
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.folders import networks_folder
from tests.encoders.samples import landscape


@pytest.fixture(scope="module")
def weights():
    return fetch(DINOV2.source)[WEIGHTS_FILE]


@pytest.fixture(scope="module")
def expected():
    return encode_image(DINOV2, store.prepare(DINOV2), landscape())


@pytest.fixture
def cache(tmp_path, monkeypatch, expected):
    folder = tmp_path / "réseaux neuronaux"
    monkeypatch.setattr(store, "networks_folder", lambda: folder)
    return folder


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(f"{self.command} {self.path}")
        self.send_response(200)
        self.send_header("X-Repo-Commit", DINOV2.source.revision)
        self.send_header("ETag", DINOV2.source.checksums[WEIGHTS_FILE])
        self.send_header("Content-Length", len(self.server.content))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch, weights, cache):
    """A local stand-in for the hub, with an empty download cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.requests = b"not the weights", []
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub" / "files"))
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


def works(graph, expected):
    return np.array_equal(encode_image(DINOV2, graph, landscape()), expected)


def test_a_damaged_download_is_refused_and_fetched_again(hub, weights, expected):
    with pytest.raises(PhotoclassError, match="checksum is wrong"):
        store.prepare(DINOV2)
    hub.content = weights.read_bytes()
    assert works(store.prepare(DINOV2), expected)
    assert all(DINOV2.source.revision in request for request in hub.requests)


def test_two_at_once_download_once_and_then_the_hub_is_left_alone(hub, weights, expected):
    hub.content = weights.read_bytes()
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(store.prepare, [DINOV2] * 2)
    assert first == second and works(first, expected)
    assert sum(request.startswith("GET") for request in hub.requests) == 1
    hub.requests.clear()
    assert store.prepare(DINOV2) == first
    assert not hub.requests


def test_without_a_connection_both_ways_on_are_named(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(PhotoclassError, match=r"download failed.*network_folder.*model pictorial"):
        store.prepare(DINOV2)


def test_a_local_folder_must_hold_the_right_file_and_is_never_changed(hub, tmp_path):
    with pytest.raises(PhotoclassError, match=r"there is no file .*model\.safetensors"):
        store.prepare(DINOV2, tmp_path)
    (tmp_path / WEIGHTS_FILE).write_bytes(b"another network")
    with pytest.raises(PhotoclassError, match="checksum is wrong"):
        store.prepare(DINOV2, tmp_path)
    assert (tmp_path / WEIGHTS_FILE).read_bytes() == b"another network"
    assert not hub.requests


def test_a_killed_build_leaves_nothing_that_passes_for_a_network(hub, cache, weights, expected):
    target = cache / f"semantic-{DINOV2.version}"
    module = "photoclass_plugin.encoders.build"
    with subprocess.Popen([sys.executable, "-m", module, "semantic", target, weights.parent]) as p:
        while p.poll() is None and not target.with_suffix(".draft").exists():
            time.sleep(0.002)
        p.kill()
    assert not target.exists()
    assert works(store.prepare(DINOV2, weights.parent), expected)
    assert not target.with_suffix(".draft").exists()
    assert not hub.requests


@pytest.mark.parametrize("damage", ["graph.weights", "graph.onnx", "probe.onnx", "checksums.txt"])
def test_a_damaged_network_is_rebuilt_even_under_a_running_worker(cache, weights, expected, damage):
    graph = store.cached_graph(DINOV2)
    shutil.copytree(networks_folder() / graph.parent.name, graph.parent)
    with graph.with_name(damage).open("r+b") as file:
        file.write(bytes(1 << 20 if damage == "graph.weights" else 9))
    if damage == "graph.weights":
        assert not works(graph, expected)
    assert not store.is_intact(graph.parent)
    assert works(store.prepare(DINOV2, weights.parent), expected)
    assert store.is_intact(graph.parent)


def test_a_cached_network_runs_without_the_tools_that_built_it(expected):
    script = """
import sys, numpy
from photoclass_plugin.encoders import inference, store
from photoclass_plugin.encoders.networks import DINOV2
inference.encode_image(DINOV2, store.prepare(DINOV2), numpy.zeros((9, 9, 3), "uint8"))
print(*sys.modules)
"""
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert modules & {"onnxruntime", "onnx", "huggingface_hub", "safetensors"} == {"onnxruntime"}


@pytest.mark.parametrize("name", ["words", "words-text"])
def test_without_the_extra_the_install_command_is_named(hub, monkeypatch, name):
    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    with pytest.raises(PhotoclassError, match=r'pip install "\.\[words\]"'):
        store.prepare(NETWORKS[name])
    assert not hub.requests
