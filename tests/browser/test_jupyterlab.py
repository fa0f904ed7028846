"""A chapter in a real JupyterLab, started as `make lab` starts it."""

import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from built_site import ROOT
from chapters import PATHS, links_in, markdown
from playwright.sync_api import expect
from refresh import PAGES

SLOW = 120_000  # milliseconds
STILL = ".jp-OutputArea:has(.fi-hint) img"
# The names by which JupyterLab knows a text's headings, and its other elements.
NAMES_IN = """async text => {
  const { rendermime } = jupyterapp.shell.currentWidget.content;
  const renderer = rendermime.createRenderer("text/markdown");
  const data = { "text/markdown": text };
  await renderer.renderModel(rendermime.createModel({ data }));
  const name = (node) => node.dataset.jupyterId ?? node.id;
  const names = (selector) => [...renderer.node.querySelectorAll(selector)].map(name);
  return { ".ipynb": names("h1, h2, h3, h4"), ".md": names("h1, h2, h3, h4, div") };
}"""


@pytest.fixture
def lab(browser, tmp_path):
    """Chapter 1, never opened before, and so not trusted."""
    clone, home = tmp_path / "clone", tmp_path / "jupyter"
    for folder in ["notebooks", "book"]:
        shutil.copytree(ROOT / folder, clone / folder)
    settings = {
        f"JUPYTER_{kind}_DIR": str(home / kind)
        for kind in ["CONFIG", "DATA", "RUNTIME"]
    }
    settings["JUPYTER_CONFIG_PATH"] = str(ROOT / "binder")
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += [
        "--port=0",
        "--ip=127.0.0.1",
        "--LabApp.news_url=",
        "--expose-app-in-browser",
    ]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    server = subprocess.Popen(command, cwd=clone, env=os.environ | settings)
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    try:
        while not (started := list(home.glob("RUNTIME/jpserver-*-open.html"))):
            assert server.poll() is None
            time.sleep(0.2)
        [details] = started[0].parent.glob("jpserver-*.json")
        address = "{url}lab/tree/notebooks/01-gini.ipynb?token={token}"
        page = context.new_page()
        page.goto(address.format_map(json.loads(details.read_text("utf-8"))))
        expect(page.locator(".jp-Notebook h1")).to_contain_text("Gini", timeout=SLOW)
        yield page
    finally:
        context.close()
        server.terminate()
        server.wait()


def shown(page, locator):
    """JupyterLab draws only the cells in view, so scroll down until this one is."""
    scroller = page.locator(".jp-Notebook .jp-WindowedPanel-outer:visible")
    scroller.evaluate("panel => panel.scrollTo(0, 0)")
    for _ in range(100):
        if locator.is_visible():
            break
        scroller.evaluate("panel => panel.scrollBy(0, 400)")
        page.wait_for_timeout(100)
    locator.scroll_into_view_if_needed()
    return locator


def test_an_untrusted_notebook_shows_a_still_and_says_how_to_bring_it_to_life(lab):
    expect(shown(lab, lab.locator(STILL))).not_to_have_js_property("naturalWidth", 0)
    expect(lab.get_by_text("It comes to life when you run")).to_be_visible()
    expect(shown(lab, lab.get_by_text("The boxes for your").first)).to_be_visible()
    solution = shown(lab, lab.locator("details", has_text="Solution").first)
    expect(solution.locator("p").first).to_be_hidden()


def test_a_trusted_notebook_shows_the_live_figure_alone(lab):
    lab.evaluate("void jupyterapp.commands.execute('notebook:trust')")
    lab.locator(".jp-Dialog").get_by_role("button", name="Trust").last.click()
    figure = shown(lab, lab.locator("iframe.fi-explorer")).content_frame
    expect(figure.locator("#gini")).to_contain_text("24/49")
    expect(lab.locator(STILL)).to_have_count(1)
    expect(lab.locator(f"{STILL}:visible, .fi-hint:visible")).to_have_count(0)


def in_front(lab, file):
    """The document of that name, once it is the one being shown."""
    tab = lab.wait_for_function(
        """file => {
          const { context, id } = jupyterapp.shell.currentWidget;
          return context.path.endsWith(file) && id;
        }""",
        arg=file,
    )
    return lab.locator(f"[id='{tab.json_value()}']")


def follow(lab, source, target, heading):
    file, name = target.split("#")  # JupyterLab may put a query between the two
    address = f"[href*='{file}'][href$='#{name}']"
    in_front(lab, source).locator(f"a{address}").first.click(timeout=SLOW)
    found = in_front(lab, file).locator("h2, h3", has_text=heading)
    expect(found.first).to_be_in_viewport(timeout=SLOW / 2)


def test_links_land_on_their_headings(lab):
    forests, guide = "04-forests.ipynb", "19-which-measure.ipynb"
    follow(lab, "01-gini.ipynb", "glossary.md#gini-impurity", "Gini impurity")
    follow(
        lab,
        "glossary.md",
        f"{forests}#Many-trees,-each-a-little-different",
        "Many trees",
    )
    follow(lab, forests, "references.md#louppe-2014", "Louppe 2014")

    lab.locator(".jp-DirListing-item", has_text=guide).dblclick()
    follow(lab, guide, f"{guide}#Where-our-own-advice-loses", "our own advice loses")
    follow(lab, guide, "17-leakage.ipynb#Which-leak-is-it?", "Which leak is it?")


def test_every_link_names_a_heading_as_jupyterlab_does(lab):
    """In a notebook that it has only just opened, it knows no anchor."""
    links = {
        (p.name, *link) for p in [*PATHS, *PAGES] for link in links_in(p) if link[1]
    }
    files = {file for _, file, _ in links}
    known = {
        file: lab.evaluate(NAMES_IN, markdown(file))[file.suffix] for file in files
    }
    assert len(links) > 300
    assert [(s, f.name, name) for s, f, name in links if name not in known[f]] == []


def test_a_link_in_an_output_lands_on_its_heading(lab):
    chapter = "07-causes.ipynb"
    lab.locator(".jp-DirListing-item", has_text=chapter).dblclick()
    said = in_front(lab, chapter).locator(".jp-OutputArea a[href*='.ipynb'][href*='#']")
    address = shown(lab, said.first).get_attribute("href")
    said.first.click()
    file, name = re.search(r"([\w-]+\.ipynb).*#(.*)", address).groups()
    heading = in_front(lab, file).locator(f'[data-jupyter-id="{name}"]')
    expect(heading).to_be_in_viewport(timeout=SLOW / 4)


def test_the_welcome_page_shows_its_figure_and_no_markup(lab):
    follow(lab, "01-gini.ipynb", "welcome.md#run-the-notebooks", "Run the notebooks")
    page = lab.locator(".jp-MarkdownViewer")
    expect(page.get_by_alt_text("Bar chart")).not_to_have_js_property("naturalWidth", 0)
    assert re.findall(r"\{\w+\}|:alt:|html_theme|<div", page.inner_text()) == []


def test_a_screen_reader_is_told_what_a_figure_shows(lab):
    figure = shown(lab, lab.locator(".jp-RenderedImage img").first)
    outputs = lab.locator(".jp-OutputArea", has=figure).first
    assert "Figure: A bucket of 4 bananas and 3 apples" in outputs.aria_snapshot()
    assert outputs.locator(".fi-alt").bounding_box()["height"] <= 1


def test_run_all_follows_an_input_and_leaves_the_solutions_folded(lab):
    lab.evaluate("""async () => {
      const panel = jupyterapp.shell.currentWidget;
      await panel.sessionContext.ready;
      for (const { sharedModel: cell } of panel.model.cells) {
        cell.setSource(cell.getSource().replace("apples = 4, 3", "apples = 9, 1"));
      }
      await jupyterapp.commands.execute("notebook:run-all-cells");
    }""")
    solution = shown(lab, lab.locator("details", has_text="Solution").first)
    expect(solution.locator("p").first).to_be_hidden()
    expect(lab.locator("details.solution[open]")).to_have_count(0)
    expect(lab.locator(".cm-content:visible", has_text="def solution")).to_have_count(0)
    solution.locator("summary").click()
    expect(solution.locator("p").first).to_be_visible()

    figure = shown(lab, lab.locator("iframe.fi-explorer")).content_frame
    expect(figure.locator("#gini")).to_contain_text("18/100")
    expect(lab.locator(f"{STILL}, .fi-hint:visible")).to_have_count(0)
