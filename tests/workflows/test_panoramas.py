"""The default model leaves a panorama's scene to the owner, however it comes to see the file."""

import shutil

from PIL import Image
from sklearn.datasets import load_sample_image

from photoclass_plugin import Library
from photoclass_plugin.models.active import PANORAMA
from tests.looking import labels


def test_a_panorama_waits_for_an_answer(home, tmp_path):
    folder = tmp_path.resolve()
    wide, usual, copy = (folder / f"{name}.jpg" for name in ("wide", "usual", "copy"))
    # The network sees nearly the same square in both, so only the shape can part them.
    Image.fromarray(load_sample_image("china.jpg")).resize((750, 300)).save(usual)
    Image.fromarray(load_sample_image("china.jpg")).resize((760, 300)).save(wide)

    def states(library, *photos):
        return [labels(library, photo)["scene"][1] for photo in photos]

    (home / "config.toml").write_text("subjects = false")
    with Library() as library:
        library.scan(folder)
        assert states(library, usual, wide) == ["accepted", "review"]
        assert PANORAMA in library.explain(wide).facets["scene"].reason
        shutil.copy(wide, copy)
        library.scan(folder)
        assert states(library, copy) == ["review"]

    # With subjects on, every photo is classified again from the catalog.
    (home / "config.toml").write_text("max_error = 0.1")
    with Library() as library:
        assert library.scan(folder).relabelled
        assert states(library, usual, wide) == ["accepted", "review"]
        library.label("scene:outdoor", wide)
        assert states(library, wide) == ["confirmed"]
