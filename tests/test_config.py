import pytest

from photoclass_plugin import PhotoclassError
from photoclass_plugin.config import Config, editing, load_config


@pytest.fixture
def file(tmp_path):
    return tmp_path / "config.toml"


def test_no_file_means_the_defaults(file):
    assert load_config(file) == Config()


def test_a_file_as_windows_saves_and_people_type_it(file):
    file.write_bytes(b'\xef\xbb\xbfMax-Error = 0.05\r\n\r\nHOST = "Capture One"\r\n')
    assert load_config(file) == Config(max_error=0.05, host="captureone")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_eror = 0.1", "Did you mean max_error. Choose from: model, max_error, "),
        ("[words]\nenable = true", "words: Unknown setting 'enable'"),
        ("max_error = 2", "max_error: .* less than or equal to 0.5"),
        ("max_error = 0,02", "not valid TOML.*line 1"),
        ('model = "C:\\my\\model"', "single quotes"),
        ("host = 'picasa'", "'darktable', 'digikam'"),
        ("[facets.pets]\nclasses = ['tabby, cat']", "would split the keyword"),
        ("[facets.pets]\nclasses = ['a/b']", "would split the keyword"),
        ("[keywords]\noutdoor = 'a|b'", "would split the keyword"),
        ("[facets.pets]\nclasses = ['cat', 'Cat']", "named twice"),
        ("[facets.pets]\nclasses = ['None']", "none of these"),
        ("[facets.state]\nclasses = ['a']", "is taken"),
        ("[facets.pets]\nclasses = ['cat']\nwords = true", r"under \[words\]"),
    ],
)
def test_mistakes_name_the_file_and_the_cause(file, text, message):
    file.write_text(text)
    with pytest.raises(PhotoclassError, match=f"config.toml: .*{message}"):
        load_config(file)


def test_an_edit_keeps_the_rest_of_the_file_and_must_be_valid(file):
    file.write_text("# mine\nmax_error = 0.05\n")
    with editing(file) as config:
        config["facets"] = {'my "pets"': {"classes": ["cat]", "猫"]}}
    before = file.read_bytes()
    assert before.startswith(b"# mine")
    assert load_config(file).facets['my "pets"'].classes == ("cat]", "猫")
    with pytest.raises(PhotoclassError), editing(file) as config:
        config["facets"]["b"] = {}
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("typed", "chosen"),
    [('"off"', False), ('"dogs, sea"', ("dog", "sea")), ('["cats"]', ("cat",)), ("[]", ())],
)
def test_subjects_as_people_list_them(tmp_path, typed, chosen):
    (file := tmp_path / "config.toml").write_text(f"subjects = {typed}")
    assert load_config(file).subjects == chosen
    file.write_text("subjects = ['Rex']\nown_subjects = ['rex']")
    with pytest.raises(PhotoclassError, match="always on"):
        load_config(file)
