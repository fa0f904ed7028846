"""The site's search."""

import pytest
from built_site import SITE
from playwright.sync_api import expect


def results(open_page, query):
    page = open_page(SITE / "search.html", 1280, query=f"?q={query}")
    expect(page.locator("#search-results")).to_contain_text("Sections found")
    return page.locator("#search-results li")


@pytest.mark.parametrize(
    ("query", "place", "excerpt"),
    [
        ("cardinality", "05-cardinality", "ardinality"),
        ("0.124", "errata", "0.124"),
        ("24/49", "01-gini", "24/49"),
        ("normalize", "03-node-importance", "ormali"),
        ("normalise", "03-node-importance", "ormali"),
        ("Medium", "errata", "Medium"),
        ("add up to one", "03-node-importance", "add up to one"),
        ("xgboost weight", "13-boosting", "XGBoost"),
    ],
)
def test_search_finds_it_and_shows_where(open_page, query, place, excerpt):
    found = results(open_page, query).locator(
        f"xpath=self::li[a[contains(@href, '{place}')]]"
    )
    assert any(excerpt in text for text in found.all_inner_texts())


@pytest.mark.parametrize("term", ["p-value", "SHAP values", "log loss"])
def test_search_puts_a_terms_definition_first(open_page, term):
    expect(results(open_page, term).first).to_contain_text("Glossary")


def places(open_page, query):
    links = results(open_page, query).locator("a")
    return links.evaluate_all("links => links.map(a => a.getAttribute('href'))")


@pytest.mark.parametrize(
    ("name", "entry", "chapter"),
    [
        ("MDI", "mean-decrease-in-impurity", "03-node-importance"),
        ("MeanDecreaseGini", "mean-decrease-in-impurity", "03-node-importance"),
        ("MeanDecreaseAccuracy", "out-of-bag-permutation-importance", "08-permutation"),
        ("bagging", "bootstrap", "04-forests"),
        ("RFE", "feature-selection", "18-selection"),
    ],
)
def test_another_name_finds_the_definition_and_then_its_chapter(
    open_page, name, entry, chapter
):
    first, second, *_ = places(open_page, name)
    assert first == f"book/glossary.html#{entry}"
    assert chapter in second


@pytest.mark.parametrize("query", ["negative importance", "why is importance negative"])
def test_search_leads_to_why_an_importance_is_negative(open_page, query):
    chapters = [place for place in places(open_page, query) if "notebooks/" in place]
    assert chapters[0].endswith("#mdi-beside-permutation-importance")


@pytest.mark.parametrize("apostrophe", ["'", "’"])
def test_search_takes_either_apostrophe(open_page, apostrophe):
    found = places(open_page, f"doesn{apostrophe}t my calculation match")
    assert "04-forests" in found[0]


def test_search_does_not_look_inside_a_folded_answer(open_page):
    words = "No prediction changes, so no loss does"
    assert words in (SITE / "notebooks/08-permutation.html").read_text("utf-8")
    assert words not in (SITE / "searchindex.js").read_text("utf-8")


@pytest.mark.parametrize(
    ("query", "offer"),
    [("permutaton imprtance", "permutation importance"), ("leakage zzzz", "leakage")],
)
def test_a_search_with_no_hits_offers_one_that_has_some(open_page, query, offer):
    ways_on = results(open_page, query)
    ways_on.get_by_role("link", name=f"Search for “{offer}”").click()
    expect(ways_on.page.locator("ul.search li").first).to_contain_text("Glossary")


def test_a_search_for_nothing_in_the_book_offers_pages_that_exist(open_page):
    offered = places(open_page, "zzzz")
    assert len(offered) == 3
    for page, _, anchor in (place.partition("#") for place in offered):
        assert f'id="{anchor}' in (SITE / page).read_text("utf-8")
