import inspect
import re

import pytest
from bs4 import BeautifulSoup
from built_site import SITE

from fi_teach import audit


@pytest.fixture(scope="module")
def article():
    html = (SITE / "book" / "api.html").read_text("utf-8")
    return BeautifulSoup(html, "html.parser").article


def test_no_markup_is_left_raw(article):
    prose = " ".join(paragraph.text for paragraph in article.select("p"))
    assert re.findall(r"``|:(?:func|class|param):|----|\{limits\}", prose) == []
    assert article.select(".problematic, .system-message") == []


def test_audit_explains_each_parameter_once_and_gives_its_sources(article):
    entry = article.find(id="fi_teach.audit").find_next_sibling("dd")
    items = entry.select_one(".field-list dd").select("li")
    names = [item.strong.text for item in items]
    assert names == list(inspect.signature(audit).parameters)
    meanings = [item.text.partition(" – ")[2] for item in items if " – " in item.text]
    assert len(set(meanings)) == len(meanings)
    assert "References" in [rubric.text for rubric in entry.select(".rubric")]


def test_the_contents_list_every_function_and_class(open_page, article):
    entries = article.select("dl.py:is(.function, .class) > dt[id]")
    page = open_page(SITE / "book" / "api.html", 1280)
    listed = page.locator(".bd-toc-nav a:visible").evaluate_all(
        "links => links.map((link) => link.hash.slice(1))"
    )
    assert len(entries) > 20
    assert {entry["id"] for entry in entries} <= set(listed)
