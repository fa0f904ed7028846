"""A curious reader changes an input. The chapter runs on, and says nothing false."""

import re

import chapters
import matplotlib
import pytest

from fi_teach.show.text import NO_LONGER

matplotlib.use("agg")

# The chapter, the inputs, words that must appear, and words that must not.
CASES = [
    (
        "01",
        {"bananas, apples": "9, 1"},
        ["and 1 apple.", "18/100 = 0.1800"],
        ["24/49 ="],
    ),
    ("01", {"bananas, apples": "7, 0"}, ["0/49 = 0.0000"], ["24/49 ="]),
    ("01", {"bananas, apples": "20, 10", "fruit": "[1, 1]"}, ["4/9"], []),
    ("02", {"ripe": "np.repeat([0, 1], 5)", "depth": "1"}, [NO_LONGER], []),
    ("02", {"ripe": "np.arange(10) % 2", "depth": "6"}, [], []),
    ("03", {"max_depth": "2"}, [], []),
    ("03", {"max_depth": "1", "left_child, right_child": "[9, 1], [1, 9]"}, [], []),
    (
        "04",
        {"price": "np.array([1, 2, 3, 7, 8, 12])"},
        ["3/6 ×\n4.667"],
        [],
    ),
    ("04", {"n_trees": "5"}, ["tree 5"], []),
    ("05", {"n": "200"}, ["With 200 values"], ["With 1,000 values"]),
    ("05", {"swapped": "pd.Series([0] * 7 + [1] * 3)"}, ["2 of the 120"], ["252"]),
    ("05", {"swapped": "pd.Series([0, 1] * 5)", "four_labels": "[0, 0, 1, 1]"}, [], []),
    ("06", {"seed": "1"}, [], []),
    ("06", {"seed": "7", "sex_female, sex_male, random_num": "0.1, 0.1, 0.3"}, [], []),
    ("07", {"relevance": "0.4"}, ["10%", "90%"], []),
    ("07", {"relevance": "0.02", "cardinality": "5"}, ["48%"], ["from 30% to 70%"]),
    ("08", {"order": "[2, 1, 0, 3]"}, ["before to\n0.19 after"], ["0.49 after"]),
    ("08", {"order": "[0, 1, 2, 3]", "seed": "3"}, [], []),
    (
        "09",
        {"second": "np.array([18, 20, 22, 24])", "seed": "1"},
        ["costs\n0. Both"],
        [],
    ),
    ("09", {"second": "np.array([30, 10, 30, 10])", "seed": "2"}, [], []),
    ("10", {"strength": "3", "correlation": "0"}, [], []),
    ("10", {"strength": "0.5", "n_columns": "4"}, [], []),
    ("11", {"relevance": "0", "left_in, right_in": "[3, 1], [1, 3]"}, ["0.125"], []),
    (
        "11",
        {"relevance": "0.5", "left_out, right_out": "[2, 0], [0, 2]", "n_rows": "2"},
        [],
        [],
    ),
    ("13", {"y": "np.array([5, 1, 4, 2])", "seed": "1", "patience": "1"}, [], []),
    ("13", {"y": "np.full(4, 2)", "on_a, on_b": "[1, 1], [2]"}, ["they tie"], []),
    ("14", {"bonus": "0", "row": "5", "seed": "1"}, [], ["37/3"]),
    ("14", {"ours": "{'large': 0, 'central': 1, 'balcony': 0}"}, [], ["37/3"]),
    ("15", {"alarm": "pd.Series([0, 1, 1, 0])", "offered": "1"}, [NO_LONGER], []),
    ("15", {"alarm": "pd.Series([0, 0, 0, 0])", "offered": "3"}, [], []),
    (
        "16",
        {"growth": "pd.Series([2, 2, 4, 3, 5, 5])"},
        ["are parallel, and the average"],
        ["No plant"],
    ),
    ("16", {"true_effect": "1"}, ["true effect is 1"], [NO_LONGER, "save nobody"]),
    ("16", {"true_effect": "-1", "seed": "1"}, ["true effect is -1"], ["save nobody"]),
    ("17", {"ill": "[1, 1, 1, 1]", "n_visits": "1"}, [NO_LONGER], []),
    ("17", {"n_visits": "3"}, [], [NO_LONGER]),
    ("17", {"ill": "[1, 0, 1, 0]", "seed": "1", "n_postcodes": "10"}, [], []),
    ("18", {"n_features": "10", "n_kept": "30"}, [NO_LONGER], []),
    ("18", {"labels": "np.array([1, 1, 0, 0, 0, 0])", "seed": "1"}, ["coin 48"], []),
    ("19", {"trust": "1", "n_again": "1"}, ["2 against 2"], ["0.5 against 2"]),
    (
        "19",
        {"kind, seed": "'U shape', 100", "n_again": "2"},
        ["does not have this"],
        [],
    ),
    (
        "20",
        {"rent": "pd.Series([60, 140, 120, 230])", "n_components": "2"},
        ["by counting: 9025.0   by the formula: 9025.0"],
        ["1600.0"],
    ),
    ("20", {"rent": "pd.Series([5, 5, 5, 5])", "seed": "1"}, [], ["1600.0"]),
    ("21", {"rain": "np.array([1, 1, 1, 1, 0, 0])", "error": "1"}, [NO_LONGER], []),
    ("21", {"tolerance": "0.5", "error": "0"}, ["relies on: none"], []),
    ("22", {"adds": "np.array([6, 0, 0])", "row": "7"}, ["the signs: 2.67"], []),
    ("22", {"adds": "np.array([1, 2, 3])", "seed": "1"}, ["the signs: 0.67"], []),
    ("23", {"growth": "np.array([1, 3, 5, 7])", "quirk": "0"}, ["2 × (4 + 0)"], []),
    ("23", {"growth": "np.full(4, 2)", "seed": "1"}, ["2 × (0 + 0)"], []),
    ("24", {"seed": "1"}, [], []),
    ("24", {"choose_on": '"report"'}, ["skill < 0.6"], []),
]


@pytest.mark.parametrize(
    ("chapter", "changes", "said", "unsaid"),
    CASES,
    ids=[f"{chapter}: {changes}" for chapter, changes, *_ in CASES],
)
def test_a_chapter_follows_its_inputs(chapter, changes, said, unsaid):
    outputs = chapters.run(chapter, changes)
    text = "\n".join(outputs)
    # Our arithmetic matches the library's on any input.
    assert not {"False", "np.False_"} & set(outputs)
    assert not re.search(r"\bnan\b", text)
    assert [words for words in said if words not in text] == []
    assert [words for words in unsaid if words in text] == []


@pytest.mark.parametrize("chapter", ["12", "errata"])
def test_a_readers_names_change_no_solution_in_the_chapters_not_tried_above(chapter):
    cells = (c for c in chapters.cells_of(chapter) if "solution" in chapters.tags(c))
    stored = {cell.outputs[0].data["text/plain"] for cell in cells}
    assert stored <= set(chapters.run(chapter, {}))


def test_every_check_of_words_would_fail_if_the_inputs_were_ignored():
    for chapter, _, said, unsaid in CASES:
        outputs = (o for c in chapters.cells_of(chapter) for o in c.get("outputs", []))
        stored = "\n".join(
            o.get("text") or o.data.get("text/plain", "") for o in outputs
        )
        assert [words for words in said if words in stored] == []
        assert {words for words in unsaid if words not in stored} <= {NO_LONGER}


def test_every_chapter_is_tried_at_least_twice():
    tried = [chapter for chapter, *_ in CASES]
    # Chapter 12's other inputs are a reader's files, which test_own_file.py brings.
    numbers = {path.name[:2] for path in chapters.PATHS} - {"12", "er"}
    assert {number for number in numbers if tried.count(number) < 2} == set()
