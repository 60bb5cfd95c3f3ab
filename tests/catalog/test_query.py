import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from photoclass_plugin import PhotoclassError
from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.catalog.query import HasClass, InPath, Term
from photoclass_plugin.catalog.search import Search
from photoclass_plugin.records import Facet, split_terms
from photoclass_plugin.search.parsing import parse

FACETS = [Facet("kind", ("photo", "text")), Facet("scene", ("indoor", "close-up", "café"))]
PIECES = [
    *("^", ",", " ", '"', ":", "..", "-", "+", "%", "/", "~", "'", "\\", "\0", "\udcff", "\ud800"),
    *("kind", "scene:", "state:", "confidence:", "taken:", "path:", "like:", "about:", "taken"),
    *("name:", "tag:", "match:", "not:", "*", "?", "["),
    *("photo", "indoor", "none", "review", "gone", "0.9", "2024", "06", "31", "0000", "w", "y"),
]
searches = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    catalog = Catalog(tmp_path_factory.mktemp("query") / "catalog.sqlite")
    yield catalog
    catalog.close()


@settings(max_examples=10 * settings().max_examples)
@given(searches)
@example("path:\ud800")
@example("path:'; DROP TABLE photos; --")
@example(" , ".join(["photo"] * 200))
@example(",".join(["state:gone"] * 200))
def test_any_text_is_a_query_that_runs_or_a_clear_error(catalog, text):
    try:
        query = parse(split_terms(text), FACETS)
    except PhotoclassError as error:
        assert str(error).endswith(".")
        return
    with catalog.read() as db:
        assert list(Search(db, query).paths(None)) == []


@given(st.text(st.characters(exclude_characters='"“”„\0', exclude_categories=["Cs"])))
def test_a_quoted_path_stays_one_term(text):
    query = parse(split_terms(f'path:"a{text}z"'), FACETS)
    assert query.groups == [[Term((InPath(f"a{text}z"),))]]


@pytest.mark.parametrize("word", ["Close-Up", "closeup", "SCENE:close_up", "scene: close up"])
def test_a_class_as_people_type_it(word):
    assert parse([word], FACETS).groups == [[Term((HasClass("scene", "close-up"),))]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("indor", "Did you mean indoor.* Choose from: photo, text, indoor"),
        ("colour:red", "kind, scene, state, confidence, taken, path, like, about"),
        ("state:new", "accepted, review, confirmed, error"),
        ("taken:01/02/2024", "Put the year first"),
        ("taken:2024-13", "not a date"),
        ("confidence:90", "from 0 to 1"),
        ("like:a like:b", "one like: or about:"),
        ("photo " * 201, "at most 200 terms"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(PhotoclassError, match=message):
        parse(split_terms(text), FACETS)
