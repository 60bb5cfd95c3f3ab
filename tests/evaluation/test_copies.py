"""Copies and bursts are found, count once, and never lie on both sides of a split."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.media.decode import load
from photoclass_plugin.media.fingerprint import Fingerprint
from photoclass_plugin.media.picture import Picture
from photoclass_plugin.research.evaluate import evaluate
from photoclass_plugin.research.train import train
from photoclass_plugin.research.training.grouping import group_images
from photoclass_plugin.research.training.labels import Example
from photoclass_plugin.research.training.repeats import without_repeats
from tests.evaluation.conftest import write_labels
from tests.media.test_copies import scenery, shrunk

SIZE = (240, 180)


def fingerprint(image, second=None):
    taken = None if second is None else datetime(2024, 5, 1) + timedelta(seconds=second)
    return Fingerprint.of(Picture(np.asarray(image), "decode", *image.size, taken, {}))


def moved(image, pixels):
    return image.crop((pixels, 0, image.width - 12 + pixels, image.height))


def groups_of(*fingerprints):
    return group_images(fingerprints)[1].tolist()


def counted(images, names):
    """The positions of those that still count, and the notes."""
    examples = [Example(Path(f"{at}.jpg"), {"door": (name,)}) for at, name in enumerate(names)]
    digests = list(map(str, range(len(names))))
    kept, notes = without_repeats(examples, digests, list(map(fingerprint, images)))
    return [at for at, each in enumerate(kept) if each.classes], " ".join(notes)


@pytest.fixture(scope="module")
def photos():
    return [scenery(seed, SIZE) for seed in range(40)]


def test_a_copy_is_found_however_it_was_saved(photos, tmp_path):
    copies = [shrunk(photos[0], 0.6), ImageOps.mirror(photos[1]), photos[2].rotate(90, expand=True)]
    found = list(map(fingerprint, photos[:4]))
    for copy in [*copies, ImageOps.grayscale(photos[3])]:
        copy.save(tmp_path / "copy.jpg", quality=50)
        found.append(Fingerprint.of(load(tmp_path / "copy.jpg")))
    assert groups_of(*found) == [0, 1, 2, 3] * 2
    assert groups_of() == []


def test_a_copy_is_found_if_stretched_trimmed_or_squared(photos):
    copies = [photos[0].resize((128, 128)), photos[1].crop((18, 14, 222, 166))]
    copies.append(ImageOps.fit(photos[2], (150, 150)))
    assert groups_of(*map(fingerprint, photos[:4] + copies)) == [0, 1, 2, 3, 0, 1, 2]


def test_a_burst_is_near_in_time_and_alike(photos):
    frames = [fingerprint(moved(photos[0], 3 * at), second=2 * at) for at in range(4)]
    other_way, next_day = fingerprint(photos[1], 3), fingerprint(moved(photos[0], 0), 86400)
    assert group_images([*frames, other_way, next_day])[0].tolist() == [0, 0, 0, 0, 4, 5]


def test_a_burst_without_dates_counts_once_even_in_a_small_set(photos):
    frames = [moved(photos[0], at) for at in range(12)]
    assert counted(frames + photos[1:11], "a" * 17 + "b" * 5)[0] == [0, *range(12, 22)]


@pytest.mark.parametrize(("count", "others"), [(10, 0), (40, 12)])
def test_a_fixed_camera_is_no_burst(photos, count, others):
    visits = [photos[0].copy() for _ in range(count)]
    for at, visit in enumerate(visits):
        left, top = 20 * (at % 10), 30 * (at // 10)
        visit.paste("white", (left, top, left + 12, top + 12))
    kept, notes = counted(visits + photos[1 : others + 1], "ab" * ((count + others) // 2))
    assert len(kept) == count + others
    assert "door:a, door:b show nearly one view" in notes


def test_a_copy_under_another_source_does_not_replace_the_original(photos):
    rows = [("holiday/beach.jpg", "phone"), ("old/1.jpg", "backup")]
    examples = [Example(Path(path), {"door": ("a",)}, source) for path, source in rows]
    kept, _ = without_repeats(examples, "ab", [fingerprint(photos[0])] * 2)
    assert [each.source for each in kept if each.classes] == ["phone"]


def test_pages_of_one_layout_are_different_images():
    random, pages = (
        np.random.default_rng(0),
        [Image.new("RGB", (240, 320), "white") for _ in range(30)],
    )
    for page in pages:
        for top in range(30, 290, 16):
            words = "".join(random.choice(list("etaoin shrdlu"), 36))
            ImageDraw.Draw(page).text((24, top), words, "black")
    assert groups_of(*map(fingerprint, pages)) == list(range(30))


def test_the_largest_stands_for_its_group_and_another_class_stays(photos):
    images = [shrunk(photos[0], 0.7), photos[0], ImageOps.grayscale(photos[0]).convert("RGB")]
    names = ["colour", "colour", "grey"]
    examples = [Example(Path(f"{at}.jpg"), {"tone": (name,)}) for at, name in enumerate(names)]
    kept, notes = without_repeats(examples, "abc", list(map(fingerprint, images)))
    assert [each.classes for each in kept] == [{}, {"tone": ("colour",)}, {"tone": ("grey",)}]
    assert kept[1].group == kept[2].group == 1
    assert "1 left out, such as 0.jpg, which is like 1.jpg" in notes[0]


def test_a_copy_of_every_image_moves_no_figure(photos, cache_home, tmp_path):
    """The labels mean nothing, so only a copy could tell a forest the answer."""
    originals, copies = [], []
    for at, photo in enumerate(photos):
        for rows, name, quality in (originals, at, 95), (copies, f"{at} copy", 80):
            photo.save(file := tmp_path / f"{name}.jpg", quality=quality)
            rows.append((file, "ab"[at % 2]))
    recipe = tmp_path / "recipe.toml"
    recipe.write_text('based_on = "forests-paper"\ngroups = ["hsv_moments"]\ntrees = 5')

    def figures(rows):
        labels, model = write_labels(tmp_path / "labels.csv", rows), tmp_path / "model.npz"
        trained = train(labels, model, recipe=recipe, home=cache_home)
        measured = evaluate(labels, model=model, home=cache_home)
        return trained.figures, trained.model.identity, measured.as_json()

    assert figures(copies[::-1] + originals) == figures(originals)
    with pytest.raises(PhotoclassError, match=r"too few examples of a \(3\).*Copies"):
        figures(originals[:6] + copies[:6])
