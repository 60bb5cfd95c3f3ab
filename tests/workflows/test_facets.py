"""Adding, renaming and removing the user's facets and classes."""

import json
import shutil
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin import Library, PhotoclassError
from photoclass_plugin.catalog.query import HasClass
from photoclass_plugin.records import Facet, split_terms
from photoclass_plugin.search.parsing import parse
from photoclass_plugin.workflows import facet_settings
from tests.looking import edit, keywords, names, run
from tests.pictures import KIND, put
from tests.workflows import killing
from tests.workflows.test_learning import all_keywords, teach_facet


@pytest.fixture
def taught(pattern_library, patterns):
    teach_facet(pattern_library, patterns)
    pattern_library.label("pattern:none", patterns["writing"][0])
    pattern_library.learn()
    assert len(names(pattern_library, "dots")) > 15
    return pattern_library


def replaced(found, old, new):
    return {(file, word.replace(old, new)) for file, word in found}


@pytest.mark.parametrize(
    ("name", "new", "old_path", "new_path"),
    [("pattern", "print", "|pattern|", "|print|"), ("pattern:dots", "spots", "|dots", "|spots")],
)
def test_a_rename_keeps_answers_keywords_and_models(
    taught, patterns, name, new, old_path, new_path
):
    for _ in range(2):  # The first time, it may be a stale copy.
        taught.scan()
        edit(patterns["dots"][0], "dots", None)
    edit(patterns["dots"][1], "dots", "stripes")  # Neither has been scanned yet.
    before = all_keywords(patterns)

    taught.rename_facet(name, new)

    assert all_keywords(patterns) == replaced(before, old_path, new_path)
    assert not taught.scan().eventful
    facet = taught.facets()[2]
    assert (facet.in_use, [each.confirmed for each in facet.classes]) == (True, [9, 11])
    assert names(taught, "state:withheld") == ["dots 00.png"]
    assert facet.name in next(taught.classify(patterns["dots"][-1])).labels
    taught.roll_back()
    assert len(names(taught, "stripes")) == 11


def test_a_rename_leaves_nothing_to_learn(taught):
    taught.rename_facet("pattern:dots", "spots")
    taught.rename_facet("pattern", "print")
    done = taught.learn()
    assert [(each.added, each.removed) for each in done.rounds] == [(0, 0)]
    assert "took back" not in done.rounds[0].note


def test_removing_takes_out_those_keywords_only(taught, patterns):
    before = all_keywords(patterns)
    taught.remove_facet("pattern:dots")
    assert all_keywords(patterns) == {each for each in before if not each[1].endswith("dots")}
    assert not taught.scan().eventful

    taught.remove_facet("pattern")
    assert all_keywords(patterns) == {each for each in before if "pattern" not in each[1]}
    assert not taught.scan().eventful
    assert "pattern" not in [facet.name for facet in taught.facets()]
    assert not taught.model_details()["learnt"]


@pytest.mark.parametrize(
    ("config", "left", "new"),
    [
        ("[facets.print]\nclasses = ['dots', 'stripes']", "pattern", "print"),
        ("[facets.Pattern]\nclasses = ['dots', 'stripes']", "pattern", "Pattern"),
        ("[facets.pattern]\nclasses = ['spots', 'stripes']", "pattern:dots", "spots"),
    ],
)
def test_a_plain_edit_loses_nothing_and_says_so(taught, patterns, home, config, left, new):
    before, found = all_keywords(patterns), names(taught, "pattern:dots")
    (home / "config.toml").write_text(config)

    assert any(f"{left} is left over" in note for note in taught.scan().notes)
    taught.learn()
    assert (all_keywords(patterns), names(taught, "pattern:dots")) == (before, found)
    assert taught.status().left_over == [left]

    now = f"{new}:dots" if left == "pattern" else "pattern:spots"
    taught.label(now, patterns["dots"][-1])
    taught.rename_facet(left, new)
    assert all_keywords(patterns) == replaced(before, left.split(":")[-1], new)
    assert (taught.status().left_over, taught.facets()[2].classes[0].confirmed) == ([], 11)


def test_a_left_over_facet_can_be_removed(library, tagged, configure):
    library.add_facet("pet", ["cat"])
    library.label("cat", tagged)
    configure("[keywords]\ncat = 'Katze'")
    library.scan()
    assert names(library, "cat") == [tagged.name]
    library.remove_facet("pet")
    assert keywords(tagged) == ["photoclass|scene|outdoor"] and not library.scan().eventful


@pytest.mark.parametrize("command", ["rename", "remove"])
def test_a_killed_change_is_finished_by_the_next_scan(library, photos, home, tmp_path, command):
    files = [put(photos / f"{seed}.jpg", "outdoor", seed) for seed in range(2)]
    library.scan(photos)
    library.add_facet("pattern", ["dots", "stripes"])
    library.label("dots", files[0])
    library.label("stripes", files[1])
    library.close()
    saved = {
        each: shutil.copytree(each, tmp_path / f"{n}") for n, each in enumerate((home, photos))
    }
    old = [["photoclass|pattern|dots"], ["photoclass|pattern|stripes"]]
    renamed = [["photoclass|print|dots"], ["photoclass|print|stripes"]]
    new, outcomes = renamed if command == "rename" else [[], old[1]], []
    for step in range(1, 200, 3):
        for folder, copy in saved.items():
            shutil.rmtree(folder)
            shutil.copytree(copy, folder)
        child, _ = killing.start(command, home, photos, step)
        child.join()
        with Library(home) as again:
            assert not again.scan().failed and again.status().left_over == []
            outcomes.append([keywords(file)[:-1] for file in files])
            assert outcomes[-1] in (old, new)
            assert len(names(again, "state:confirmed")) == sum(map(len, outcomes[-1]))
        if child.exitcode == 0:
            break
    assert (outcomes[0], outcomes[-2:]) == (old, [new, new])


@pytest.mark.parametrize(
    "name", ["tag:a", "Ki_nd:a", "pet:outdoor", "pet:close up", "pet:-a", 'pet:a"b', "pet:path+"]
)
def test_names_that_break_search_are_refused(library, name):
    with pytest.raises(PhotoclassError):
        library.add_class(name)


@given(*[st.text('ab_- ":,^+|', min_size=1, max_size=4).map(str.strip)] * 2)
def test_any_name_that_is_accepted_can_be_searched(facet, name):
    try:
        facet_settings.check_facet_name(facet, [KIND])
        facet_settings.check_class_name(name, [], [KIND])
    except PhotoclassError:
        return
    for text in (f'"{facet}:{name}"', f'"{name}"'):
        ((term,),) = parse(split_terms(text), [KIND, Facet(facet, (name,))]).groups
        assert term.any_of == (HasClass(facet, name),)


def test_the_config_keeps_comments_descriptions_and_keywords(library, configure, home):
    configure(
        "# mine\n[keywords]\ncat = 'Katze'\n[words]\nenabled = true\n"
        "[Facets.tag]\nClasses = ['outdoor']\n[Facets.pet.words]\ncat = 'a cat'\n"
    )
    library.add_class("pet:dog")
    library.rename_facet("pet:cat", "pet:kitten")
    library.rename_facet("pet:dog", "hound")
    library.rename_facet("pet", "beast")
    text = (home / "config.toml").read_text()
    config = tomllib.loads(text)
    assert "# mine" in text and config["keywords"] == {"kitten": "Katze"}
    assert config["Facets"]["beast"]["words"] == {"kitten": "a cat", "hound": "dog"}
    library.remove_facet("beast:kitten")
    library.remove_facet("beast:hound")
    library.add_class("beast:fox")
    assert library.facets("beast")[0].taught_by == "words"


def test_the_command(library, tagged):
    assert run("facets", "add", "pet", "cat").returncode == 0
    assert run("facets", "add", "pet:dog").returncode == 0
    library.label("dog", tagged)
    assert "added 1 keyword and removed 1" in run("facets", "rename", "pet:dog", "hound").stderr
    rows = map(json.loads, run("facets", "pet", "--json").stdout.splitlines())
    assert [(row["name"], row["confirmed"]) for row in rows] == [("cat", 0), ("hound", 1)]
    assert "cat, hound" in run("facets").stdout and "1.0%" in run("facets", "scene").stdout
    refused = run("facets", "remove", "scene")
    assert (refused.returncode, "belongs to the model" in refused.stderr) == (2, True)
