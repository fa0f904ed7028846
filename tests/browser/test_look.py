"""The front page's first screen, the parts of a chapter, and figures in both themes."""

import colorsys
import io
import runpy

import pytest
from bs4 import BeautifulSoup
from built_site import PAGES, ROOT, SITE
from PIL import Image, ImageColor
from playwright.sync_api import expect

from fi_teach.show import COLORS

CHAPTERS = [name for name in PAGES if name.removeprefix("notebooks/")[0].isdigit()]
PHONE_FAULTS = (ROOT / "tests/browser/phone_faults.js").read_text("utf-8")
TABLE_STYLES = """(tables) => tables.map((table) => {
  const [head, row, cell] = ["thead th", "tbody tr", "tbody td:first-child, th + td"]
    .map((part) => getComputedStyle(table.querySelector(part)));
  return [head.font, head.textAlign, row.borderBottom, row.backgroundColor,
    cell.fontFamily, cell.fontSize, cell.color, cell.paddingTop].join();
})"""
on_dark = runpy.run_path(ROOT / "book/_ext/dark_figures.py")["on_dark"]


@pytest.mark.parametrize(("width", "height"), [(390, 664), (768, 900), (1280, 680)])
def test_the_first_screen_has_the_finding_the_playground_and_three_routes(
    open_page, width, height
):
    page = open_page(SITE / "book/welcome.html", width)
    page.set_viewport_size({"width": width, "height": height})
    wanted = page.locator(
        ".fi-opening img:visible, .fi-opening a[href='playground.html'], .fi-routes a"
    )
    expect(wanted).to_have_count(5)
    for element in wanted.all():
        expect(element).to_be_in_viewport(ratio=0.99)


def test_the_books_own_fonts_load_offline(open_page):
    page = open_page(SITE / "book/welcome.html", 1280)
    loaded = page.evaluate("""async () => [...await document.fonts.ready]
      .filter((font) => font.status === "loaded").map((font) => font.family)""")
    assert {"Source Serif 4", "Source Sans 3"} <= {name.strip('"') for name in loaded}


@pytest.mark.parametrize("name", CHAPTERS)
def test_each_part_of_a_chapter_is_marked_and_holds_its_own_answer(name):
    html = (SITE / f"{name}.html").read_text("utf-8")
    article = BeautifulSoup(html, "html.parser").article
    for part in [".fi-lead", ".fi-objectives", ".fi-take-aways"]:
        assert len(article.select(part)) == 1
    for box, label, n_boxes in [
        (".fi-question", "Answer", article.text.count("Quick question.")),
        (".fi-exercise", "Solution", 3),
    ]:
        folds = [b.select(".solution > summary") for b in article.select(box)]
        assert [[s.text for s in inside] for inside in folds] == [[label]] * n_boxes
    assert article.select(".fi-alt, .fi-anchor") == []


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("name", ["book/welcome", "notebooks/03-node-importance"])
def test_a_figure_is_on_the_pages_own_paper(open_page, name, theme):
    page = open_page(SITE / f"{name}.html", 1280, theme)
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    figures = page.locator("article img:visible").all()
    assert len(figures) == page.locator("article img.fi-on-dark").count() > 0
    for figure in figures:
        picture = Image.open(io.BytesIO(figure.screenshot())).convert("RGB")
        _, commonest = max(picture.getcolors(2**24))
        assert commonest == pytest.approx(ImageColor.getrgb(paper), abs=1)


@pytest.mark.parametrize("name", sorted(COLORS.keys() - {"ink", "neutral"}))
def test_a_colour_keeps_its_hue_on_dark_paper(name):
    swatch = Image.new("RGB", (1, 1), COLORS[name])
    light, dark = (
        colorsys.rgb_to_hsv(*image.getpixel((0, 0)))
        for image in (swatch, on_dark(swatch))
    )
    assert dark[0] == pytest.approx(light[0], abs=0.02)
    assert dark[1] > 0.4
    assert dark[2] > 150


@pytest.mark.parametrize("name", PAGES)
def test_a_phone_cuts_nothing_off_and_breaks_no_word(open_page, name):
    page = open_page(SITE / f"{name}.html", 390)
    page.locator("article details").evaluate_all("ds => ds.map((d) => d.open = true)")
    page.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")
    assert page.evaluate(PHONE_FAULTS) == []


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_written_and_computed_tables_have_one_style(open_page, theme):
    styles = set()
    for name in ["book/command", "notebooks/12-your-model", "notebooks/13-boosting"]:
        tables = open_page(SITE / f"{name}.html", 1280, theme).locator("article table")
        assert tables.count()
        styles |= set(tables.evaluate_all(TABLE_STYLES))
    assert len(styles) == 1


@pytest.mark.parametrize("name", PAGES)
def test_every_table_is_of_a_kind_that_the_book_styles(name):
    html = (SITE / f"{name}.html").read_text("utf-8")
    article = BeautifulSoup(html, "html.parser").article
    assert article.select("table:not(.table, .fi-table table)") == []


def test_the_glossary_has_a_link_to_the_first_term_of_each_letter():
    html = (SITE / "book/glossary.html").read_text("utf-8")
    glossary = BeautifulSoup(html, "html.parser").find(id="glossary")
    firsts = {}
    for entry in glossary.select("section"):
        firsts.setdefault(entry.h2.text[0].upper(), f"#{entry['id']}")
    index = {a.text: a["href"] for a in glossary.select(":scope > p > a")}
    assert list(index.items()) == sorted(firsts.items())


def test_a_table_is_stacked_only_while_it_is_too_wide(open_page):
    page = open_page(SITE / "notebooks/13-boosting.html", 390)
    table = page.locator("article table", has_text="PredictionValuesChange")
    expect(table.locator("thead")).to_be_hidden()
    labels = table.locator("tbody tr:first-child td + td").evaluate_all(
        "cells => cells.map((cell) => getComputedStyle(cell, '::before').content)"
    )
    headings = table.locator("th + th").all_text_contents()
    assert [label.strip('" ') for label in labels] == headings
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(table.locator("thead")).to_be_visible()
