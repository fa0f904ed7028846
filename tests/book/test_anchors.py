"""The anchors that let JupyterLab follow a link to a heading."""

import re
from collections import Counter

import pytest
from chapters import PATHS, ROOT, links_in, markdown
from myst_parser.mdit_to_docutils.base import default_slugify
from refresh import PAGES, anchored, slug, with_labs_names

SOURCES = [*PATHS, *PAGES]


def anchors(text):
    return re.findall(r'<div id="([^"]+)" class="fi-anchor">', text)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)
def test_every_link_to_a_heading_has_its_anchor(path):
    missing = [
        f"{file.name}#{name}"
        for file, name in links_in(path)
        if name and slug(name) not in anchors(markdown(file))
    ]
    assert missing == [], "Run `make refresh` on the page that is linked to."


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)
def test_no_link_opens_a_page_of_directives(path):
    shown = {file: markdown(file) for file, _ in links_in(path) if file != path}
    assert [f.name for f, text in shown.items() if re.search(r"```\{|:::", text)] == []


@pytest.mark.parametrize(
    "heading",
    ["Take-aways", "Why doesn't it match?", "3. How `a_b_` is found: Gini", "Grömping"],
)
def test_an_anchor_has_the_name_that_the_site_uses(heading):
    assert anchors(anchored(f"## {heading}", Counter())) == [default_slugify(heading)]


def test_anchors_are_written_once_and_follow_a_new_heading():
    once = anchored("# One\n\nText.\n\n## Two\n\n## Two\n", Counter())
    assert anchors(once) == ["one", "two", "two-1"]
    assert anchored(once, Counter()) == once
    assert anchors(anchored(once.replace("# One", "# New"), Counter()))[0] == "new"


def test_a_link_into_a_notebook_gets_jupyterlabs_name_once():
    folder = ROOT / "notebooks"
    once = with_labs_names("[a](17-leakage.ipynb#which-leak-is-it)", folder)
    assert once == "[a](17-leakage.ipynb#Which-leak-is-it?)"
    assert with_labs_names(once, folder) == once


def test_a_comment_in_code_is_no_heading():
    text = "```python\n# Input\n```\n\n## After\n\n```\n# More\n```"
    assert anchors(anchored(text, Counter())) == ["after"]
