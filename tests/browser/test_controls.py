"""The buttons and menus around a page."""

import doctest

import nbformat
import pytest
from built_site import ROOT, SITE
from playwright.sync_api import expect


@pytest.mark.parametrize(("width", "is_shown"), [(390, False), (1280, True)])
def test_the_search_shortcut_is_shown_only_with_a_keyboard(open_page, width, is_shown):
    page = open_page(SITE / "book/welcome.html", width)
    page.locator(".search-button__button:visible").last.click()
    assert bool(page.locator("kbd:visible").count()) == is_shown


@pytest.mark.parametrize("width", [390, 1280])
def test_the_sidebar_scrolls_to_the_current_page(open_page, width):
    page = open_page(SITE / "book/welcome.html", width)
    page.locator("article a[href='teachers.html']").click()
    page.wait_for_url("**/teachers.html")
    if width < 600:
        page.locator(".primary-toggle:visible").tap()
        expect(page.locator(".bd-sidebar-primary li.current > a")).to_be_focused()
    expect(page.locator(".bd-sidebar-primary li.current > a")).to_be_in_viewport()


def test_copying_a_cell_keeps_its_lines_and_the_focus(open_page):
    page = open_page(SITE / "notebooks/08-permutation.html", 390)
    page.evaluate(
        "document.addEventListener('copy', e => window.copied = e.target.value)"
    )
    button = page.locator(".cell_input", has_text="def experiment").locator(".copybtn")
    button.press("Enter")
    expect(button).to_be_focused()
    cells = nbformat.read(ROOT / "notebooks/08-permutation.ipynb", 4).cells
    assert page.evaluate("copied") in [cell.source for cell in cells]


def test_a_notebook_downloads_from_a_file_address(open_page):
    page = open_page(SITE / "notebooks/01-gini.html", 1280)
    page.locator(".dropdown-download-buttons > button").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=".ipynb").click()
    assert download.value.suggested_filename == "01-gini.ipynb"
    assert "pip install" in str(nbformat.read(download.value.path(), 4).cells[:2])


def test_the_copy_button_takes_an_example_without_its_prompts(open_page):
    page = open_page(SITE / "book/api.html", 1280)
    page.evaluate(
        "document.addEventListener('copy', e => window.copied = e.target.value)"
    )
    block = page.locator("div.highlight", has_text=">>>").first
    examples = doctest.DocTestParser().get_examples(block.locator("pre").inner_text())
    block.hover()
    block.locator(".copybtn").click()
    assert (
        page.evaluate("copied").strip() == "".join(e.source for e in examples).strip()
    )


def test_the_header_buttons_show_the_keyboards_focus(open_page):
    page = open_page(SITE / "notebooks/01-gini.html", 1280)
    page.keyboard.press("Tab")
    for selector in [".primary-toggle:visible", ".dropdown-download-buttons > button"]:
        page.locator(selector).focus()
        expect(page.locator(selector)).to_be_focused()
        expect(page.locator(selector)).to_have_css("outline-style", "solid")


def test_the_dark_theme_prints_light(open_page):
    page = open_page(SITE / "notebooks/01-gini.html", 1280, "dark")
    for event, theme in [("beforeprint", "light"), ("afterprint", "dark")]:
        page.evaluate("name => dispatchEvent(new Event(name))", event)
        expect(page.locator("html")).to_have_attribute("data-theme", theme)


def test_the_phone_menu_opens(open_page):
    page = open_page(SITE / "book/welcome.html")
    link = page.locator(".bd-sidebar-primary a.reference[href*='01-gini']")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").tap()
    link.tap()
    expect(page.locator("article h1")).to_contain_text("Gini")


def test_the_phones_contents_close_after_a_tap(open_page):
    page = open_page(SITE / "notebooks/01-gini.html")
    page.locator(".secondary-toggle:visible").tap()
    link = page.locator(".bd-toc-nav a[href='#exercises']")
    link.tap()
    expect(link).not_to_be_in_viewport()
    expect(page.locator("#exercises > h2")).to_be_in_viewport()
