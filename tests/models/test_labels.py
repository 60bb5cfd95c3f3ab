import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.research.training.labels import Example, read_labels

PLAIN = "path,kind,scene,source\nx/é.jpg,photo,close-up|indoor,a\nx/b.png,text,,b\n"


def read(folder, text):
    (file := folder / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_labels(file)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , ").replace("|", " | "),
        PLAIN.replace("/", "\\"),
        PLAIN.replace("\n", ",,\n,,,\n\n"),
        "My labels, by path;;\n\n" + PLAIN,
        PLAIN.replace("path,kind", "Path,KIND").replace("close-up", "Close Up"),
        PLAIN.replace("source\n", "source,notes\n").replace(",a\n", ',a,"dark, tilted"\n'),
        PLAIN + "path,kind,scene,source\nunlabelled.jpg,,,c\n",
    ],
)
def test_a_csv_as_spreadsheets_save_it(tmp_path, text):
    labels = read(tmp_path, text)
    assert labels.examples == [
        Example(tmp_path / "x/é.jpg", {"kind": ("photo",), "scene": ("close-up", "indoor")}, "a"),
        Example(tmp_path / "x/b.png", {"kind": ("text",)}, "b"),
    ]
    assert labels.facets == {"kind": ("photo", "text"), "scene": ("close-up",)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.jpg,photo\n", "no header row"),
        ("path,kind\n", "no labelled image"),
        ("path,kind,Kind\n", "two columns are named 'kind'"),
        ("title\npath,kind\n\na.jpg,b/w\n", "line 4: .*split the keyword"),
        ('path,kind\na.jpg,"cat, dog"\n', "comma"),
        ("path,kind\na,b.jpg,photo\n", "line 2: more cells"),
        ("path,kind\n,photo\n", "without a path"),
        ('path,kind\n"a.jpg,photo\nb.jpg,text\n', "quote left open"),
        ("path,kind\né.jpg,photo\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_a_bad_csv_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(PhotoclassError, match=cause):
        read(tmp_path, text)


def test_a_missing_labels_file_is_named(tmp_path):
    with pytest.raises(PhotoclassError, match=r"gone\.csv"):
        read_labels(tmp_path / "gone.csv")


@pytest.mark.parametrize(
    ("classes", "facet"), [(["Indoor", "closeup"], "scene"), (["cat", "dog"], "my-pets")]
)
def test_class_folders_name_their_facet(tmp_path, classes, facet):
    root = tmp_path / "My Pets"
    for name in [*classes, ".hidden", "@eaDir"]:
        (root / name / "deeper").mkdir(parents=True)
        for file in ("a.JPG", "deeper/b.png", "._a.jpg", "notes.txt"):
            (root / name / file).touch()
    labels = read_labels(root)
    assert [len(names) for names in labels.facets.values()] == [2]
    assert [list(example.classes) for example in labels.examples] == [[facet]] * 4


@given(st.lists(st.text("ab ,;\t\"'é", max_size=8), min_size=1), st.sampled_from(",;\t"))
def test_any_file_name_survives(tmp_path, middles, separator):
    names = [f"x{middle}.jpg" for middle in middles]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(
        [("path", "kind"), *((name, "photo") for name in names)]
    )
    assert [example.path.name for example in read(tmp_path, text.getvalue()).examples] == names


@given(st.text('path,;"|\n\r\0\\~kind'))
def test_any_text_is_read_or_refused(tmp_path, text):
    try:
        assert read(tmp_path, "path,kind\n" + text).examples
    except PhotoclassError as error:
        assert "labels.csv" in str(error)
