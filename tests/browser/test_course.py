"""The core route, the slides and the edition, as the built book offers them."""

import re
from importlib.metadata import version

import pytest
import yaml
from bs4 import BeautifulSoup
from built_site import PAGES, ROOT, SITE
from pptx import Presentation

CONFIG = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
ROUTE = CONFIG["sphinx"]["config"]["core_route"]
CHAPTERS = [page for page in PAGES if re.match(r"notebooks/\d", page)]


def parsed(page):
    return BeautifulSoup((SITE / f"{page}.html").read_text("utf-8"), "html.parser")


def targets(page, links):
    folder = (SITE / page).parent
    paths = (folder / a["href"] if a["href"] != "#" else SITE / page for a in links)
    return [p.resolve().relative_to(SITE).with_suffix("").as_posix() for p in paths]


@pytest.mark.parametrize("page", PAGES)
def test_a_page_shows_the_route_the_optional_chapters_and_the_version(page):
    soup = parsed(page)
    assert targets(page, soup.select("nav.bd-links .fi-steps a")) == ROUTE
    optional = targets(page, soup.select("nav.bd-links a:has(.fi-optional)"))
    assert optional == [chapter for chapter in CHAPTERS if chapter not in ROUTE]
    assert f"Version {version('fi-teach')}." in soup.select_one(".extra_footer").text
    ending = soup.select_one("article .fi-route")
    assert (ending is not None) == (page in CHAPTERS)
    if ending:
        assert ("This chapter is optional" in ending.text) == (page in optional)


def test_a_reader_on_a_phone_can_follow_the_route_to_its_end(open_page):
    page, visited = open_page(SITE / "book/welcome.html", width=320), []
    following = page.locator("#the-core-route table a").first
    while following.count():
        following.click()
        page.wait_for_load_state()
        visited.append(page.url)
        following = page.locator("article .fi-route b a")
    assert visited == [(SITE / f"{name}.html").as_uri() for name in ROUTE]
    assert "You have finished" in page.inner_text("article .fi-route")


def test_each_talk_and_lesson_offers_its_slides():
    plans = [
        section
        for section in parsed("book/teachers").select("section")
        if section.select(":scope > * > table, :scope > table")
        and section.th.text == "Minutes"
        and section["id"] != "a-full-lab"
    ]
    offered = [
        SITE / "book" / plan.select_one(".fi-slides a")["href"] for plan in plans
    ]
    assert sorted(path.resolve() for path in offered) == sorted(SITE.glob("slides/*"))
    assert all(len(Presentation(path).slides) > 10 for path in offered)
