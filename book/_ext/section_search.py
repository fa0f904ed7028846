"""Search by section, with MiniSearch: installs the library, and writes what it indexes.

Sphinx's own search needs every word, drops numbers, and fetches its excerpts, which
file:// forbids. It is left in place where npm cannot install MiniSearch.
"""

import json
import posixpath
import re
import shutil
import subprocess
from pathlib import Path

from bs4 import BeautifulSoup, SoupStrainer, Tag
from joblib import Parallel, delayed
from sphinx.application import Sphinx
from sphinx.util import logging

SOURCE = Path(__file__).resolve().parent.parent / "_search"
GLOSSARY, QUESTIONS = "book/glossary", "book/questions"
BLOCKS = "p, li, td, th, dt, dd, pre, summary"
# A hit in a folded answer could not be seen, and its excerpt would spoil the question.
# What a reader needs first is about other chapters.
UNREAD = (
    ".headerlink, .math, .fi-hint, details.solution, .fi-objectives, "
    "iframe, style, script"
)
CALLED = re.compile(
    r"(?:[Aa]lso called|(?<!which )is called|calls? it|shortened to) "
    r"(.+?)(?=\.|, so |, and |$)"
)
ABBREVIATION = re.compile(r"^[A-Z]{3,}(?=,)|(?<=\()[A-Z]{3,}(?=\))")
# What a section's score is multiplied by. Any other section has 1.
PAGE_WEIGHTS = {QUESTIONS: 1.3, "book/api": 0.7, "book/references": 0.6}
OPENING_WEIGHT = 1.3
CLOSING_WEIGHT = 0.6
CLOSINGS = ("Exercises", "Further reading")


def install(folder: Path) -> Path:
    """The library's folder. npm runs only when the lock file is new."""
    lock, done = (SOURCE / "package-lock.json").read_bytes(), folder / "installed"
    if not done.exists() or done.read_bytes() != lock:
        if not (npm := shutil.which("npm")):
            raise OSError("npm is not installed")
        folder.mkdir(parents=True, exist_ok=True)
        for name in ["package.json", "package-lock.json"]:
            shutil.copy(SOURCE / name, folder)
        command = [npm, "ci", "--ignore-scripts", "--no-audit", "--fetch-retries=0"]
        if subprocess.run(command, cwd=folder, capture_output=True).returncode:
            raise OSError(f"`npm ci` failed in {folder}")
        done.write_bytes(lock)
    return folder / "node_modules" / "minisearch"


def names(title: str, text: str) -> list[str]:
    """All that a glossary entry says its term is called."""
    lists = [re.split(r",|\bor\b|[()]", said) for said in CALLED.findall(text)]
    found = [title, *(name for each in lists for name in each)]
    found += ABBREVIATION.findall(text)
    return list(dict.fromkeys(name.strip() for name in found if name.strip()))


def links(section: Tag, page: str) -> list[tuple[str, str]]:
    """Where each link to another page of the site leads, and its words."""
    folder = posixpath.dirname(page)
    return [
        (posixpath.normpath(posixpath.join(folder, a["href"])), a.text)
        for a in section.select("a.internal[href*='.html']")
    ]


def sections(site: Path, page: str) -> list[dict]:
    html = (site / f"{page}.html").read_text("utf-8")
    article = BeautifulSoup(html, "html.parser", parse_only=SoupStrainer("article"))
    for unread in article.select(UNREAD):
        unread.extract()
    for block in article.select(BLOCKS):
        block.append(" ")
    book_page, entries = article.h1.text, []
    for section in reversed(article.select("section")):  # inner ones first
        heading = section.find(re.compile(r"^h\d$")).extract()
        weight = PAGE_WEIGHTS.get(page, 1)
        weight *= OPENING_WEIGHT if heading.name == "h1" else 1
        weight *= CLOSING_WEIGHT if heading.text in CLOSINGS else 1
        entry = {
            "url": f"{page}.html#{section['id']}",
            "page": book_page,
            "title": heading.text,
            "text": " ".join(section.extract().text.split()),
            "weight": weight,
            "links": links(section, page),
        }
        if entry["text"] or heading.name == "h1":
            entries.insert(0, entry)
    return entries


def cross_refer(index: list[dict]) -> None:
    """A section is also found by the links, terms and questions that lead to it."""
    at = {entry["url"].partition("#")[0]: entry for entry in reversed(index)}
    at |= {entry["url"]: entry for entry in index}
    for entry in index:
        page = entry["url"].partition(".html")[0]
        targets = [(at[url], words) for url, words in entry.pop("links") if url in at]
        if page == GLOSSARY and targets:
            entry["names"] = names(entry["title"], entry["text"])
            entry["explainedAt"] = targets[-1][0]["url"]
        for target, words in targets:
            said = entry["title"] if page in (GLOSSARY, QUESTIONS) else words
            if said not in target.setdefault("linkedAs", []):
                target["linkedAs"].append(said)


def write_search(app: Sphinx, error: Exception | None) -> None:
    if error is not None or app.builder.format != "html":
        return
    site, pages = Path(app.outdir), sorted(app.env.found_docs)
    try:
        library = install(site.parent / "search")
    except OSError as cause:
        message = f"The site has Sphinx's simpler search, because {cause}."
        logging.getLogger(__name__).info(message)  # a warning would fail the build
        return
    by_page = Parallel(-1)(delayed(sections)(site, page) for page in pages)
    index = [entry for entries in by_page for entry in entries]
    cross_refer(index)
    script = f"searchSections({json.dumps(index)});"
    (site / "searchindex.js").write_text(script, "utf-8")
    licence = (library / "LICENSE.txt").read_text("utf-8")
    scripts = [library / "dist/umd/index.js", SOURCE / "index.js", SOURCE / "page.js"]
    tools = [f"/* MiniSearch\n{licence}*/", *(s.read_text("utf-8") for s in scripts)]
    (site / "_static" / "searchtools.js").write_text("\n".join(tools), "utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("build-finished", write_search)
    return {"parallel_read_safe": True}
