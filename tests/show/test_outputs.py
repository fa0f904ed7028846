import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pygraphviz
import pytest
from bs4 import BeautifulSoup
from sklearn.datasets import load_diabetes, load_digits
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fi_teach import datasets, node_importances, show

AWKWARD = ["<b>", r"$\x$", "a|b", '"q"', r"\N", "R&D", "<script>alert(1)</script>"]


def drawn_text(diagram):
    svg = pygraphviz.AGraph(diagram.source).draw(format="svg", prog="dot").decode()
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_table_is_whole_and_its_text_stays_text():
    frame = pd.DataFrame(np.full((100, 7), -1e-9), columns=AWKWARD)
    page = BeautifulSoup(show.table(frame).rich["text/html"], "html.parser")
    assert [cell.text for cell in page.select("th")] == AWKWARD
    assert [cell.text for cell in page.select("td")] == ["0.000"] * 700


def test_bars_draw_the_numbers_that_they_carry():
    values = pd.Series([0.125, 0.5, 0.25], AWKWARD[:3])
    chart = show.bars({"MDI": values}, "A finding", "share")
    assert [bar.get_width() for bar in chart.axes[0].patches] == [0.5, 0.25, 0.125]
    data, metadata = chart._repr_mimebundle_()
    rows = [line.split() for line in data["text/plain"].splitlines()[-3:]]
    assert rows == [[r"$\x$", "0.500"], ["a|b", "0.250"], ["<b>", "0.125"]]
    assert metadata["image/png"]["alt"].startswith("A finding.")


def test_a_figure_displays_its_alt_text_apart_from_its_bytes(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda data, **_: shown.append(data))
    chart = show.bars({"MDI": pd.Series([1.0], AWKWARD[-1:])}, "A finding", "share")
    chart._ipython_display_()
    picture, words = shown
    assert set(picture) == {"image/png", "text/plain"}
    page = BeautifulSoup(words["text/html"], "html.parser")
    assert [tag.name for tag in page.find_all()] == ["p"]
    assert page.text == f"Figure: {chart.alt}"


def test_a_figure_needs_alt_text_and_numbers():
    with pytest.raises(ValueError, match="alt text"):
        show.figure(show.canvas("A finding")[0], " ", pd.Series([1]))


def test_the_diagram_carries_each_nodes_figures_and_prints_nothing(capfd):
    tree = DecisionTreeClassifier().fit(*datasets.valid_invalid())
    diagram = show.tree(tree)
    assert diagram.png().startswith(b"\x89PNG")
    assert capfd.readouterr() == ("", "")
    expected = "71 rows (3.55%); invalid: 24, valid: 47; Gini 0.4475; importance 0.0149"
    assert expected in repr(diagram)
    assert "0.455110" in repr(show.node_arithmetic(node_importances(tree).loc[0]))


@pytest.mark.parametrize("name", AWKWARD)
def test_a_diagrams_names_stay_text(name):
    tree = DecisionTreeClassifier().fit(pd.DataFrame({name: [0, 1]}), [0, 1])
    assert f"{name} ≤ 0.5?" in drawn_text(show.tree(tree))


def test_a_split_on_missingness_says_so():
    tree = DecisionTreeClassifier().fit(
        np.c_[[np.nan] * 4 + [1, 2, 3, 4]], [0] * 4 + [1] * 4
    )
    diagram = show.tree(tree)
    assert "x0 is missing?" in drawn_text(diagram)
    assert "inf" not in repr(diagram)
    graph = pygraphviz.AGraph(diagram.source)
    yes = graph.get_edge("0", str(tree.apply([[np.nan]])[0]))
    assert yes.attr["label"].strip() == "yes"


@pytest.mark.parametrize(
    ("kind", "load", "words"),
    [
        (DecisionTreeClassifier, load_digits, "other classes"),
        (DecisionTreeRegressor, load_diabetes, "variance"),
    ],
)
def test_a_deep_weighted_tree_is_cut_to_a_readable_size(kind, load, words):
    X, y = load(return_X_y=True)
    diagram = show.tree(kind().fit(X, y, sample_weight=np.full(len(y), 2)))
    assert len(pygraphviz.AGraph(diagram.source).nodes()) <= 11
    assert all(
        part in repr(diagram) for part in ["more splits", f"weight {2 * len(y)}", words]
    )


def test_close_thresholds_and_tiny_variances_keep_their_digits():
    latitudes = np.c_[[51.501, 51.502, 51.503, 51.504]]
    text = repr(show.tree(DecisionTreeRegressor().fit(latitudes, [0, 1e-3, 1e-3, 0])))
    assert all(
        part in text for part in ["≤ 51.5015?", "≤ 51.5035?", "variance 2.50e-07"]
    )


@pytest.mark.parametrize(
    ("threshold", "written"),
    [(0.8991257, "0.8991"), (-12.345678, "-12.3457"), (1.23456e-5, "0.00001235")],
)
def test_a_threshold_is_rounded(threshold, written):
    X = np.c_[[threshold - 1e-3, threshold + 1e-3]]
    assert f"x0 ≤ {written}?" in repr(
        show.tree(DecisionTreeClassifier().fit(X, [0, 1]))
    )


def test_a_false_claim_takes_the_place_of_its_sentence_and_marks_its_title():
    claims = {"it rises": np.False_, "it is large": True}
    assert repr(show.say("So it rises.", claims)).endswith("no longer holds: it rises.")
    assert "So it" not in show.answer("So it rises.", claims).rich["text/markdown"]
    for said in show.say, show.answer:
        assert "> ⚠️ **With these" in said("So it rises.", claims).rich["text/markdown"]
    assert show.claim("It rises", True) == "It rises"
    assert "no longer holds" in show.claim("It rises", False)


def test_a_solution_folds_its_working_and_its_words_but_not_their_code():
    def work():
        total = 2 + 3
        # In words
        return show.say(f"It is {total}.")

    assert show.solution(work).rich["text/markdown"].split("\n\n") == [
        '<details class="solution"><summary>Solution</summary>',
        "```python\ntotal = 2 + 3\n```",
        "It is 5.",
        "</details>",
    ]


def test_a_tiny_p_value_is_not_written_as_zero():
    table = pd.DataFrame({"rise": [0.0, 0.2], "p_value": [1e-9, 0.25]})
    assert repr(show.table(table)).split()[2:] == ["0.000", "<0.001", "0.200", "0.250"]


def test_a_procedure_colours_just_the_marked_cells():
    steps = {
        "Before": pd.DataFrame({"a": [1, 2]}),
        "After": pd.DataFrame({"a": [2, 1]}),
    }
    chart = show.procedure("A swap", steps, marked={"After": [[False], [True]]})
    is_coloured = [cell.get_facecolor()[3] < 1 for cell in chart.axes[0].patches]
    assert is_coloured == [False, False, False, True]


@pytest.mark.parametrize("label", [0, 1])
def test_a_diagram_says_which_way_missing_values_go(label):
    X = np.c_[[1, 2, 3, 4, np.nan]]
    tree = DecisionTreeClassifier().fit(X, [0, 0, 1, 1, label])
    graph = pygraphviz.AGraph(show.tree(tree).source)
    marked = [edge[1] for edge in graph.edges() if "NaN" in edge.attr["label"]]
    assert marked == [str(tree.apply([[np.nan]])[0])]


def test_without_pygraphviz_a_diagram_says_so(monkeypatch):
    diagram = show.tree(DecisionTreeClassifier().fit([[0], [1]], [0, 1]))
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(ModuleNotFoundError, match="DOT text"):
        diagram.png()


def test_a_pivoted_table_has_no_empty_column():
    frame = pd.DataFrame({"a": [1]}, ["row"]).rename_axis(columns="feature")
    page = BeautifulSoup(show.table(frame).rich["text/html"], "html.parser")
    assert [cell.text for cell in page.select("tbody th, td")] == ["row", "1"]
