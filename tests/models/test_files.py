import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.models.files import load_model, save_model
from tests.models.synthetic import trained, vectors

SAMPLE = vectors(np.arange(16) % 8, seed=1)


@pytest.fixture(scope="module")
def model():
    groups = ["hsv_moments", "semantic"]
    return trained(groups=groups, rejection="local", reject_unknown=True).model


@pytest.fixture(scope="module")
def file(model, tmp_path_factory):
    save_model(model, path := tmp_path_factory.mktemp("models") / "new" / "any.name")
    return path


def altered(file, folder, change):
    with np.load(file) as archive:
        arrays = dict(archive)
    header = json.loads(str(arrays["header"]))
    change(header, arrays)
    np.savez(folder / "altered.npz", **arrays | {"header": json.dumps(header)})
    return folder / "altered.npz"


def test_a_saved_model_is_the_same_model(model, file):
    loaded = load_model(file)
    assert loaded.guess(SAMPLE) == model.guess(SAMPLE)
    assert (loaded.identity, loaded.facets) == (model.identity, model.facets)
    assert loaded.thresholds(0.2) == model.thresholds(0.2)
    assert list(file.parent.iterdir()) == [file]


def test_the_identity_follows_the_trees():
    assert trained().model.identity == trained().model.identity != trained(seed=1).model.identity


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda header, _: header.update(format=2), "Upgrade photoclass"),
        (lambda header, _: header["facets"][0]["inputs"][0].__setitem__(1, 0), "Train it again"),
        (lambda header, _: header["facets"][0]["classes"].pop(), "do not fit"),
        (lambda header, _: header["facets"][0]["classes"].append("a|b"), "split the keyword"),
        (lambda header, _: header["facets"][0].update(only_for=["a", "b"]), "out of order"),
        (lambda _, arrays: arrays.pop("0.head"), "damaged"),
        (lambda _, arrays: arrays["0.forest.skip"].fill(-1), "damaged"),
        (lambda _, arrays: arrays.update({"0.head": np.array([print])}), "damaged"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused(file, tmp_path, change, cause):
    with pytest.raises(PhotoclassError, match=cause):
        load_model(altered(file, tmp_path, change))


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_is_refused_or_harmless(file, tmp_path, where, cut):
    data = bytearray(file.read_bytes())
    at = int(where * len(data))
    data[at] ^= 0xFF
    (tmp_path / "damaged.npz").write_bytes(data[:at] if cut else data)
    try:
        assert load_model(tmp_path / "damaged.npz").identity == load_model(file).identity
    except PhotoclassError as error:
        assert "damaged.npz" in str(error)


def test_an_unknown_name_lists_the_shipped_models():
    with pytest.raises(PhotoclassError, match="default or pictorial"):
        load_model("defualt")


def test_using_a_model_needs_no_training_library():
    script = (
        "import sys; from photoclass_plugin.models.files import load_model;"
        "load_model('default').thresholds(0.02);"
        "print({'scipy', 'sklearn', 'cv2', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
