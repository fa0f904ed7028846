"""The playground's forest is held to fi_teach and scikit-learn, and its page used."""

import io
import itertools
import json
import re
from urllib.parse import urlencode, urlsplit

import numpy as np
import pandas as pd
import pytest
from built_site import ROOT, SITE
from playwright.sync_api import expect
from pypdf import PdfReader
from sklearn.ensemble import RandomForestClassifier

from fi_teach import mdi, permutation_importance, scan_splits

PAGE = SITE / "book" / "playground.html"
SCRIPTS = [
    "fi_teach/show/js/parts.js",
    "book/_static/playground/forest.js",
    "book/_static/playground/presets.js",
]
CASES = [
    {"rows": 200},
    {"rows": 50, "values": 5, "copy": 0.6, "offered": 1, "training": 1, "sample": 7},
    {"rows": 100, "values": 20, "copy": 1, "depth": 3, "sample": 2},
    {"rows": 50, "strength": 100, "values": 2, "depth": 1, "offered": 1},
]
# Each preset's sentence, as a test of the MDI and the permutation importances.
CLAIMS = {
    "Noise wins": lambda m, p: (m.noise > m.real) & (p.real > p.noise),
    "Two values": lambda m, p: m.real > m.noise,
    "Shallow trees": lambda m, p: (m.real > m.noise) & (m.noise > 0),
    "Nothing is real": lambda m, p: m.noise > 0.5,
    "No test set": lambda m, p: (m.noise > 0.5) & (p.noise > p.real / 2),
    "An exact copy": lambda m, p: (
        (np.minimum(m.real, m["copy"]) > 0.2)
        & (p["real and copy"] > p.real + p["copy"])
    ),
    "Borrowed credit": lambda m, p: m["copy"] > 0.15,
}


@pytest.fixture(scope="module")
def engine(browser):
    """An empty page with the playground's code, which needs no built book."""
    page = browser.new_page()
    for script in SCRIPTS:
        page.add_script_tag(path=ROOT / script)
    yield page
    page.close()


def experiment(engine, changes):
    run = """changes => JSON.stringify(
      experiment({...DEFAULTS, sample: 1, ...changes}),
      (_, value) => ArrayBuffer.isView(value) ? [...value] : value,
    )"""
    return json.loads(engine.evaluate(run, changes))


def many_samples(engine, changes, count):
    run = """([changes, count]) => steps(1, count).map(sample => {
      const {mdi, permutation} = experiment({...DEFAULTS, ...changes, sample});
      return [mdi, permutation];
    })"""
    shares, rises = zip(*engine.evaluate(run, [changes, count]), strict=True)
    return pd.DataFrame(shares), pd.DataFrame(rises).map(lambda rise: rise["value"])


def as_table(table):
    X = pd.DataFrame(dict(zip(table["names"], table["columns"], strict=True)))
    return X, np.array(table["y"])


def with_its_rows(node, X, rows, depth=0):
    """Each node, a parent before its children, with the drawn rows that reach it."""
    yield node, rows, depth
    if node["left"]:
        goes_left = X[rows, node["feature"]] <= node["threshold"]
        yield from with_its_rows(node["left"], X, rows[goes_left], depth + 1)
        yield from with_its_rows(node["right"], X, rows[~goes_left], depth + 1)


def trees_of(result):
    X, y = as_table(result["training"])
    for root, times in zip(*map(result["forest"].get, ["trees", "bags"]), strict=True):
        assert sum(times) == len(y) and min(times) == 0
        yield list(with_its_rows(root, X.to_numpy(), np.repeat(range(len(y)), times)))


def as_scikit_learns(result):
    """The browser's splits in a real forest. All that is counted is counted afresh."""
    X, y = as_table(result["training"])
    forest = RandomForestClassifier(len(result["forest"]["trees"])).fit(X, y)
    for estimator, tree in zip(forest.estimators_, trees_of(result), strict=True):
        make, arguments, state = estimator.tree_.__reduce__()  # as pickle would
        place = {id(node): i for i, (node, *_) in enumerate(tree)}
        shares = np.array([y[rows].mean() for _, rows, _ in tree])
        nodes = np.zeros(len(tree), state["nodes"].dtype)
        for side in ("left", "right"):
            nodes[f"{side}_child"] = [
                place.get(id(node[side]), -1) for node, *_ in tree
            ]
        for field in ("feature", "threshold"):
            nodes[field] = [node[field] for node, *_ in tree]
        for field in ("n_node_samples", "weighted_n_node_samples"):
            nodes[field] = [len(rows) for _, rows, _ in tree]
        nodes["impurity"] = 2 * shares * (1 - shares)
        state |= {
            "max_depth": max(depth for *_, depth in tree),
            "node_count": len(tree),
            "nodes": nodes,
            "values": np.stack([1 - shares, shares], axis=1)[:, None],
        }
        estimator.tree_ = make(*arguments)
        estimator.tree_.__setstate__(state)
    return forest


class Replay(np.random.RandomState):
    """Deals the browser's shuffles in place of random ones."""

    def __init__(self, shuffles):
        super().__init__(0)
        self.shuffles = iter(shuffles)

    def permutation(self, _):
        return np.array(next(self.shuffles))


def shuffled_by_fi_teach(forest, result, is_training, random_state):
    X, y = as_table(result["training" if is_training else "test"])
    groups = {name: name.split(" and ") for name in result["permutation"]}
    return permutation_importance(
        forest, X, y, feature_groups=groups, random_state=random_state
    )


def bars(page, measure):
    texts = page.locator(f".fi-playground .{measure} p").all_inner_texts()
    return {name: float(value) for name, value in (t.split(": ") for t in texts)}


def open_playground(open_page, query="", **options):
    page = open_page(PAGE, query=query, **options)
    expect(page.locator(".score")).to_contain_text("Sample")
    return page


@pytest.mark.parametrize("changes", CASES, ids=str)
def test_the_page_shows_fi_teachs_numbers_for_its_trees(engine, open_page, changes):
    result = experiment(engine, changes)
    forest, replay = as_scikit_learns(result), Replay(result["shuffles"])
    rises = shuffled_by_fi_teach(forest, result, changes.get("training"), replay)
    assert result["mdi"] == pytest.approx(mdi(forest).to_dict(), abs=1e-12)
    for name, rise in rises.iterrows():
        ours = result["permutation"][name]
        assert ours["value"] == pytest.approx(rise["importance"], abs=1e-12)
        assert ours["interval"] == pytest.approx([rise["low"], rise["high"]], abs=1e-5)

    page = open_playground(open_page, f"?{urlencode(changes)}")
    for measure, expected in {
        "mdi": mdi(forest),
        "permutation": rises["importance"],
    }.items():
        assert bars(page, measure) == pytest.approx(expected.to_dict(), abs=5.01e-4)
    X, y = as_table(result["test"])
    guesses = forest.predict_proba(X)[:, 1], np.mean(result["training"]["y"])
    shown = re.findall(r"\d\.\d{3}", page.locator(".score").inner_text())
    expected = [np.mean((y - guess) ** 2) for guess in guesses]
    assert list(map(float, shown)) == pytest.approx(expected, abs=5.01e-4)


@pytest.mark.parametrize("changes", CASES, ids=str)
def test_each_split_is_the_best_and_each_leaf_has_its_reason(engine, changes):
    result = experiment(engine, changes)
    X, y = as_table(result["training"])
    for node, rows, depth in itertools.chain(*itertools.islice(trees_of(result), 3)):
        here = X.iloc[rows]
        varying = here.columns[here.nunique() > 1]
        is_done = depth == changes.get("depth") or len(set(y[rows])) == 1
        assert (node["left"] is None) == (is_done or varying.empty)
        if node["left"]:
            chosen = X.columns[node["feature"]]
            offered = [chosen] if changes.get("offered") == 1 else varying
            scans = {name: scan_splits(here[name], y[rows]) for name in offered}
            own = scans[chosen].set_index("threshold")["decrease"][node["threshold"]]
            best = max(scan["decrease"].max() for scan in scans.values())
            assert own == pytest.approx(best)


def test_the_table_is_what_the_page_says(engine):
    changes = {"rows": 2000, "strength": 80, "values": 10, "copy": 0.6}
    result = experiment(engine, changes)
    X, y = as_table(result["training"])
    found = [y.mean(), (X["real"] == y).mean(), X["real"].corr(X["copy"])]
    assert found == pytest.approx([0.5, 0.8, 0.6], abs=0.04)
    assert X["noise"].nunique() == 10
    assert pd.Series(y).groupby(X["noise"]).mean().between(0.38, 0.62).all()
    by_both = pd.Series(y).groupby([X["real"], X["copy"]]).mean()
    assert list(by_both) == pytest.approx([0.2, 0.2, 0.8, 0.8], abs=0.08)
    test, _ = as_table(result["test"])
    assert (test["noise"] == X["noise"][: len(test)]).mean() < 0.2


@pytest.mark.parametrize("name", CLAIMS)
def test_a_presets_sentence_holds_on_many_samples_and_for_scikit_learn(engine, name):
    presets = engine.evaluate(
        "Object.fromEntries(PRESETS.map(p => [p.name, p.changes]))"
    )
    assert list(presets) == list(CLAIMS)
    changes = presets[name]
    shares, rises = many_samples(engine, changes, 100)
    assert CLAIMS[name](shares, rises).mean() >= 0.99

    theirs = []
    for sample in range(1, 6):
        result = experiment(engine, changes | {"sample": sample})
        assert name != "Nothing is real" or result["loss"] > result["baselineLoss"]
        forest = RandomForestClassifier(
            30,
            max_depth=changes.get("depth"),
            max_features=changes.get("offered"),
            random_state=sample,
        ).fit(*as_table(result["training"]))
        shuffled = shuffled_by_fi_teach(forest, result, changes.get("training"), 0)
        theirs.append((dict(mdi(forest)), dict(shuffled["importance"])))
    their_shares, their_rises = map(pd.DataFrame, zip(*theirs, strict=True))
    assert CLAIMS[name](their_shares, their_rises).all()
    assert dict(shares[:5].mean()) == pytest.approx(dict(their_shares.mean()), abs=0.1)


def test_the_copy_borrows_nothing_if_every_split_is_offered_every_feature(engine):
    shares, _ = many_samples(engine, {"values": 2, "copy": 0.8}, 20)
    assert shares["copy"].max() < 0.03


def test_each_preset_tells_its_story_and_links_to_its_chapter(open_page):
    page = open_playground(open_page)
    for name in reversed(CLAIMS):
        button = page.get_by_role("button", name=name)
        button.tap()
        expect(button).to_have_attribute("aria-pressed", "true")
        expect(page.locator(".story b")).to_have_text(f"{name}.")
        link = page.locator(".story a")
        chapter = (PAGE.parent / link.get_attribute("href")).resolve()
        assert chapter.exists()
        expect(link).to_contain_text(f"Chapter {int(chapter.name[:2])} ")


def test_the_keyboard_sets_the_address_and_the_address_sets_the_page(open_page):
    page = open_playground(open_page, width=1280)
    page.get_by_role("button", name=list(CLAIMS)[-1]).focus()
    for key in ["Home", "ArrowRight", "ArrowLeft", "End", "ArrowLeft", "Home", "End"]:
        page.keyboard.press("Tab")
        if page.locator(".story a:focus").count():
            page.keyboard.press("Tab")
        page.keyboard.press(key)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".score")).to_contain_text("Sample 2.")
    query = urlsplit(page.evaluate("location.href")).query
    assert query == (
        "rows=50&strength=85&values=100&copy=1&depth=16&offered=1&training=1&sample=2"
    )
    sent = open_playground(open_page, f"?{query}", width=1280)
    shown = [each.locator(".fi-playground").inner_text() for each in (page, sent)]
    assert shown[0] == shown[1] and "Your own settings" in shown[0]


@pytest.mark.parametrize("link", [".story a", ".bd-toc-nav [href='#the-table']"])
def test_the_address_and_the_picture_agree_after_back(open_page, link):
    page = open_playground(open_page, width=1280)
    picture = page.locator(".fi-playground")
    page.get_by_role("button", name="Two values").click()
    expect(page.locator(".story b")).to_have_text("Two values.")
    before, address = picture.inner_text(), page.evaluate("location.href")
    page.locator(link).click()
    page.wait_for_url(lambda url: url != address)
    if picture.count():
        page.get_by_role("button", name="Draw a new sample").click()
        page.get_by_role("button", name="Shallow trees").click()
        expect(page.locator(".story b")).to_have_text("Shallow trees.")
    page.go_back()
    expect(page).to_have_url(address)
    expect(picture).to_have_text(before, use_inner_text=True)


def test_both_noise_bars_are_on_a_phones_first_screen(open_page):
    page = open_playground(open_page)
    page.set_viewport_size({"width": 390, "height": 664})
    tracks = page.locator(".measures p:has-text('noise:') + .track")
    expect(tracks).to_have_count(2)
    for track in tracks.all():
        expect(track).to_be_in_viewport(ratio=1)


def test_a_bad_address_gives_the_defaults(open_page):
    usual = open_playground(open_page).locator(".fi-playground").inner_text()
    for query in [
        "?rows=1000000000&depth=-1&strength=NaN&copy=&sample=1e99&values=%",
        "?rows=<b>x</b>&__proto__=1&sample=1.5&offered=0&training=2#the-table",
    ]:
        page = open_playground(open_page, query)
        assert page.locator(".fi-playground").inner_text() == usual


@pytest.mark.parametrize("width", [320, 390, 1280])
def test_no_slider_moves_when_the_story_or_the_bars_change(open_page, width):
    page, places = open_playground(open_page, width=width), set()
    for name in CLAIMS:
        page.get_by_role("button", name=name).click()
        expect(page.locator(".story")).to_contain_text(name)
        places.add(page.get_by_role("slider").last.evaluate("input => input.offsetTop"))
    assert len(places) == 1


def test_on_paper_it_is_a_still_picture_with_its_settings(open_page):
    page = open_playground(open_page, theme="dark")
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    text = "".join("".join(sheet.extract_text().split()) for sheet in sheets)
    assert f"noise:{bars(page, 'mdi')['noise']:.3f}" in text
    assert "Trainingrows:1,000" in text
    assert "Drawanewsample" not in text
