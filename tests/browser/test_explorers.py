"""Each interactive figure is operated, and must show what Python computes."""

import json
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from built_site import PAGES, ROOT, SITE
from playwright.sync_api import expect
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from fi_teach import datasets, gini, mdi, node_importances, scan_splits, show

FIGURES = [
    (name.removeprefix("notebooks/"), place)
    for name in PAGES
    if name.startswith("notebooks/")
    for place in range((ROOT / f"{name}.ipynb").read_text("utf-8").count("fi-explorer"))
]


TEXT_SIZES = """() => [...document.querySelectorAll("main *")].map((node) => {
  const scale = node.matches("text") ? node.getScreenCTM().a : 1;
  return scale * parseFloat(getComputedStyle(node).fontSize);
})"""


def fonts_drawn_with(page):
    """What the browser really used, which shows a sign that the figure's font lacks."""
    page.evaluate("document.fonts.ready")
    send = page.context.new_cdp_session(page).send
    send("DOM.enable")
    send("CSS.enable")
    root = send("DOM.getDocument")["root"]["nodeId"]
    nodes = send("DOM.querySelectorAll", {"nodeId": root, "selector": "main *"})
    return {
        "its own" if font["isCustomFont"] else font["familyName"]
        for node in nodes["nodeIds"]
        for font in send("CSS.getPlatformFontsForNode", {"nodeId": node})["fonts"]
    }


def explorer(open_page, chapter, place=0, **options):
    page = open_page(SITE / "notebooks" / f"{chapter}.html", **options)
    frame = page.locator("iframe.fi-explorer").nth(place)
    frame.evaluate("f => f.scrollIntoView({behavior: 'instant', block: 'center'})")
    return page, frame.content_frame


def last_number(locator):
    return float(re.findall(r"\d+\.\d+", locator.inner_text())[-1])


def test_the_bucket_by_touch_mouse_and_keyboard(open_page):
    _, frame = explorer(open_page, "01-gini")
    result, counts = frame.locator("#gini"), [4, 3]
    expect(result).to_contain_text("24/49")
    for label, kind, step, act in [
        ("Add banana", 0, 1, lambda button: button.tap()),
        ("Add banana", 0, 1, lambda button: button.click()),
        *[("Remove apple", 1, -1, lambda button: button.press("Enter"))] * 3,
    ]:
        act(frame.get_by_role("button", name=label))
        counts[kind] += step
        expect(result).to_contain_text(f"= {float(gini(counts)):.3f}")
        height = float(frame.locator("circle").get_attribute("cy"))
        assert (125 - height) / 220 == pytest.approx(float(gini(counts)))
    expect(frame.get_by_role("button", name="Remove apple")).to_be_disabled()
    expect(frame.get_by_role("button", name="Remove apple")).to_be_focused()


def test_the_cut_follows_scan_splits_through_flips_and_shuffles(open_page):
    _, frame = explorer(open_page, "05-cardinality")
    X, y = datasets.cardinality(swapped=True)
    result, slider = frame.locator("#decrease"), frame.get_by_role("slider")
    expect(result).to_contain_text("= 0.214")

    def check_every_cut():
        labels = list(map(int, frame.locator(".labels button").all_inner_texts()))
        for name in X:
            frame.get_by_role("button", name=f"Cut along {name}").click()
            slider.press("Home")
            for decrease in scan_splits(X[name], labels)["decrease"]:
                assert last_number(result) == pytest.approx(decrease, abs=5.01e-4)
                slider.press("ArrowRight")
        return labels

    assert check_every_cut() == y.tolist()
    frame.get_by_role("button", name="Flip row 1,").tap()
    assert check_every_cut() == [1, *y[1:]]
    frame.get_by_role("button", name="Shuffle", exact=True).click()
    labels = check_every_cut()
    x1, x2 = (scan_splits(X[name], labels)["decrease"].max() for name in X)
    wins = int(x1 > x2 + 1e-12)
    expect(frame.locator("#contest")).to_contain_text(
        f"x1 {wins}, x2 0, tied {1 - wins}."
    )
    frame.get_by_role("button", name="Shuffle 100").click()
    tally = re.findall(
        r" (\d+)[,.]", frame.locator("#contest").inner_text().splitlines()[1]
    )
    assert sum(map(int, tally)) == 101


@pytest.mark.parametrize("handle", ["input[type=range]", ".gains"])
def test_the_cut_can_be_dragged_and_reset(open_page, handle):
    page, frame = explorer(open_page, "05-cardinality", width=1280)
    expect(frame.locator("#decrease")).to_contain_text("3/10")
    slider = frame.locator(handle)
    slider.hover()
    box = slider.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 10, steps=4)
    page.mouse.up()
    expect(frame.locator("#decrease")).to_contain_text(re.compile("8/10.*= 0.125"))
    frame.get_by_role("button", name="Reset").click()
    expect(frame.locator("#decrease")).to_contain_text(re.compile("3/10.*= 0.214"))


def test_the_tree_shows_each_nodes_part(open_page):
    _, frame = explorer(open_page, "03-node-importance")
    model = DecisionTreeClassifier().fit(*datasets.valid_invalid())
    for number, node in enumerate(node_importances(model).itertuples(), 1):
        frame.get_by_role("button", name=f"Node {number}").tap()
        expect(frame.locator("#arithmetic")).to_contain_text(f"= {node.importance:.6f}")
        lit = frame.locator(".share:has(+ .track .lit)")
        expect(lit).to_have_text(f"{node.feature}: {mdi(model)[node.feature]:.3f}")


def test_the_bias_shows_what_the_chapter_computed(open_page):
    _, frame = explorer(open_page, "07-causes")
    results = json.loads(frame.locator("#data").text_content())["results"]
    values, depths = (
        list(dict.fromkeys(r[k] for r in results)) for k in ("values", "depth")
    )
    assert len(results) == len(values) * len(depths) > 1
    for result in results:
        frame.get_by_role("slider").nth(0).fill(str(values.index(result["values"])))
        frame.get_by_role("slider").nth(1).fill(str(depths.index(result["depth"])))
        expected = [f"{name}: {score:.3f}" for name, score in result["scores"].items()]
        expect(frame.locator("#bars p")).to_have_text(expected)


@pytest.mark.parametrize(("key", "rounds"), [("End", 100), ("Home", 1)])
def test_the_rankings_are_xgboosts_own(open_page, key, rounds):
    _, frame = explorer(open_page, "13-boosting", 1)
    frame.get_by_role("slider").press(key)
    X, y = datasets.titanic(noise_seed=42)
    X = datasets.titanic_forest()[0].set_output(transform="pandas").fit_transform(X)
    X, _, y, _ = train_test_split(X, y, stratify=y, random_state=42)
    booster = XGBClassifier(n_estimators=rounds, n_jobs=1).fit(X, y).get_booster()
    for kind in ["weight", "total_gain", "gain", "total_cover", "cover"]:
        frame.get_by_role("button", name=kind, exact=True).tap()
        rows = frame.locator("#bars .moving").evaluate_all(
            "rows => rows.map(row => [parseFloat(row.style.top), row.textContent])"
        )
        scores = pd.Series(booster.get_score(importance_type=kind))
        scores = scores.reindex(X.columns, fill_value=0)
        shown = [re.split(r"\. |: ", text) for _, text in sorted(rows)]
        in_order = list(scores[[name for _, name, _ in shown]])
        assert in_order == sorted(scores, reverse=True)
        written = [float(value) for *_, value in shown]
        assert written == pytest.approx(in_order, abs=0.5 if "total" in kind else 0.05)


def test_the_shapley_values_start_as_the_chapters(open_page):
    _, frame = explorer(open_page, "14-shap")
    # Half of a feature's own rent, and a third of what the bonus adds to the mean.
    shares = {"large": 20, "central": 10, "balcony": 0}
    expected = [
        f"{n}: {Fraction(v, 2) + Fraction(8 - 1, 3)}" for n, v in shares.items()
    ]
    expect(frame.locator("#bars p")).to_have_text(expected)


def test_a_figure_follows_the_theme_switch(open_page):
    page, frame = explorer(open_page, "01-gini", width=1280)
    expect(frame.locator("html")).to_have_css("color-scheme", "light")
    page.locator(".theme-switch-button").click()
    expect(frame.locator("html")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("figure", FIGURES, ids=str)
def test_a_figure_fits_a_phone_and_passes_axe(open_page, tmp_path, figure, theme):
    _, frame = explorer(open_page, *figure, theme=theme)
    height = frame.locator("main").evaluate("main => main.offsetHeight")
    expect(frame.owner).to_have_css("height", f"{height}px")
    assert frame.locator("html").evaluate("page => page.scrollWidth <= innerWidth")

    alone = tmp_path / "alone.html"
    alone.write_text("\ufeff" + frame.owner.get_attribute("srcdoc"), "utf-8")
    page = open_page(alone, 358, theme)  # a phone's width, less the page's margins
    found = Axe().run(page).response["violations"]
    assert [v["id"] for v in found if v["impact"] in ("serious", "critical")] == []
    assert min(page.evaluate(TEXT_SIZES)) >= 11
    assert fonts_drawn_with(page) == {"its own"}


def test_a_columns_name_stays_text(open_page, tmp_path):
    name = '</script><b id="x">"q"'
    model = DecisionTreeClassifier().fit(pd.DataFrame({name: np.arange(2)}), [0, 1])
    (tmp_path / "tree.html").write_text(
        show.explore_tree(model).rich["text/html"], "utf-8"
    )
    frame = open_page(tmp_path / "tree.html").frame_locator("iframe")
    expect(frame.locator(".share")).to_have_text(f"{name}: 1.000")


def test_choosing_a_real_table_shows_its_rankings_and_its_credit(open_page):
    page, frame = explorer(open_page, "24-real-tables", width=1280)
    record = pd.read_csv(ROOT / "fi_teach" / "real_tables_record.csv")
    forests = record[record["model"] == "forest"].set_index(["table", "feature"])
    expect(frame.locator("#credit")).to_contain_text("Mroz, 1987")
    frame.get_by_role("combobox").select_option("Hitters")
    own = forests.loc["Hitters", "built_in"]
    first = frame.locator(".panel p:has(+ .track)").first
    expect(first).to_have_text(re.compile(f"{own.idxmax()}.*: {own.max():.0%}"))
    # The dot furthest to the right is the table with the most skill.
    dots = frame.locator("circle")
    places = dots.evaluate_all("dots => dots.map((dot) => dot.cx.baseVal.value)")
    dots.nth(int(np.argmax(places))).click(force=True)
    expect(frame.get_by_role("combobox")).to_have_value(forests["skill"].idxmax()[0])
