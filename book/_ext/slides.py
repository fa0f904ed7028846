"""Builds the decks of `book/course/slides` from the chapters that the build ran."""

import re
from pathlib import Path
from typing import Any

import powerpoint
import yaml
from edition import EDITION
from excerpts import Chapter
from powerpoint import Slide
from sphinx.application import Sphinx

SOURCES = Path(__file__).resolve().parent.parent / "course" / "slides"
DECKS = yaml.safe_load((SOURCES / "decks.yml").read_text("utf-8"))
# The files exist only in the built book, so the page itself cannot link to them.
OFFER = re.compile(r'<p class="fi-slides" data-deck="([\w-]+)"></p>')


def slide_from(chapter: Chapter, source: dict[str, Any]) -> Slide:
    exhibit = None
    if "figure" in source:
        exhibit = chapter.figure(source["figure"])
    elif "table" in source:
        exhibit = chapter.table(source["table"])
    elif "rows" in source:
        exhibit = (tuple(source["headings"]), *chapter.rows(source["rows"]))
    return Slide(
        title=source.get("ask") or source["title"],
        text=[chapter.filled_in(line) for line in source.get("text", [])],
        exhibit=exhibit,
        notes=chapter.filled_in(source["notes"]),
        footer=f"Chapter {int(chapter.name[:2])}",
        is_question="ask" in source,
    )


def topics(notebooks: Path) -> dict[str, list[Slide]]:
    """Each file of topics is named for the chapter that it quotes."""
    found = {}
    for path in sorted(SOURCES.glob("[0-9]*.yml")):
        chapter = Chapter(notebooks / f"{path.stem}.ipynb")
        for name, sources in yaml.safe_load(path.read_text("utf-8")).items():
            found[name] = [slide_from(chapter, source) for source in sources]
    return found


def build_decks(notebooks: Path, folder: Path, book: str, author: str) -> None:
    by_topic = topics(notebooks)
    folder.mkdir(exist_ok=True)
    credit = f"From {book}, version {EDITION}, by {author}. MIT licence."
    for name, deck in DECKS.items():
        opening = Slide(
            deck["title"], [deck["aim"]], None, deck["notes"], credit, False
        )
        slides = [slide for topic in deck["topics"] for slide in by_topic[topic]]
        powerpoint.save([opening, *slides], author, folder / f"{name}.pptx")


def write_decks(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.format == "html":
        executed = Path(app.env.mystnb_config.output_folder, "notebooks")
        book, author = app.config.html_title, app.config.author
        build_decks(executed, Path(app.outdir, "slides"), book, author)


def offer_decks(app: Sphinx, page: str, template: str, context: dict, _: Any) -> None:
    def link(offer: re.Match) -> str:
        address = context["pathto"](f"slides/{offer[1]}.pptx", resource=True)
        words = f"Slides: {DECKS[offer[1]]['title']}"
        anchor = f'<a href="{address}" download>{words}</a>'
        return f'<p class="fi-slides d-print-none">{anchor} (PowerPoint)</p>'

    if "body" in context:
        context["body"] = OFFER.sub(link, context["body"])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", offer_decks)
    app.connect("build-finished", write_decks, priority=900)
    return {"parallel_read_safe": True}
