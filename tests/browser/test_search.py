"""The site's search.

searches.json has searches as people type them, each with the places that would satisfy
it, model-labelled. Tune on the first half only. A bare page means its opening, and `#*`
any section.
"""

import json
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from built_site import SITE
from playwright.sync_api import expect

SEARCHES = json.loads(Path(__file__).with_name("searches.json").read_text("utf-8"))
FIRST_THREE = """([sections, queries]) => {
  const search = sectionSearch(sections);
  return queries.map((query) => search(query).found.slice(0, 3).map(({ url }) => url));
}"""


def addresses(place, sections):
    """Sphinx spells an anchor's punctuation in its own way, so that is ignored."""
    page, _, anchor = place.partition("#")
    urls = [s["url"] for s in sections if s["url"].startswith(f"{page}.html#")]
    if anchor in ("", "*"):
        return urls if anchor else urls[:1]
    bare = re.compile(r"[\W_]").sub
    return [url for url in urls if bare("", url.partition("#")[2]) == bare("", anchor)]


@pytest.mark.parametrize("half", ["tuning", "set_aside"])
def test_nine_searches_in_ten_are_satisfied_by_the_first_three(open_page, half):
    searches, script = SEARCHES[half], (SITE / "searchindex.js").read_text("utf-8")
    sections = json.loads(script.removeprefix("searchSections(").removesuffix(");"))
    page = open_page(SITE / "search.html")
    results = page.evaluate(FIRST_THREE, [sections, list(searches)])
    missed = {
        query: found
        for (query, wanted), found in zip(searches.items(), results, strict=True)
        if not any(
            url in found for place in wanted for url in addresses(place, sections)
        )
    }
    assert len(missed) / len(searches) <= 0.1, missed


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
        ("Gini importance", "mean-decrease-in-impurity", "03-node-importance"),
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
    assert any("04-forests" in place for place in found[:2])
    assert found == places(open_page, "doesnt my calculation match")


def test_search_does_not_look_inside_a_folded_answer(open_page):
    words = "No prediction changes, so no loss does"
    assert words in (SITE / "notebooks/08-permutation.html").read_text("utf-8")
    assert words not in (SITE / "searchindex.js").read_text("utf-8")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("permutaton imprtance", "permutation importance"), ("lasos", "lasso")],
)
def test_a_slip_is_mended_and_the_page_says_so(open_page, typed, meant):
    first = results(open_page, typed).first
    expect(first).to_contain_text(f"Glossary › {meant.capitalize()}")
    said = first.page.locator("#search-results")
    expect(said).to_contain_text(f"Searched for “{meant}”", ignore_case=True)


def test_a_word_that_the_book_lacks_hides_nothing(open_page):
    assert any("17-leakage" in p for p in places(open_page, "leakage zzzz")[:3])


def test_an_excerpt_marks_each_form_of_the_words(open_page):
    marks = results(open_page, "shuffling").locator("mark").all_inner_texts()
    assert {"shuffle", "shuffled"} <= set(marks)
    assert all("shuffl" in mark.lower() for mark in marks)


def test_what_is_typed_stays_text(open_page):
    typed = "<b id=typed>permutaton</b> constructor (.*"
    page = results(open_page, quote(typed)).page
    expect(page.locator("#search-results")).to_contain_text("<b id=typed>")
    expect(page.locator("#typed")).to_have_count(0)
    expect(page.locator(".bd-search-container input")).to_have_value(typed)


def test_a_search_for_nothing_in_the_book_offers_pages_that_exist(open_page):
    offered = places(open_page, "zzzz")
    assert len(offered) == 3
    for page, _, anchor in (place.partition("#") for place in offered):
        assert f'id="{anchor}' in (SITE / page).read_text("utf-8")
