"""The decks, built from the notebooks' stored outputs and read back."""

import base64
import importlib
import itertools
import re
import shutil
from fractions import Fraction

import nbformat
import pptx
import pytest
import yaml
from chapters import PATHS, ROOT

SOURCES = ROOT / "book" / "course" / "slides"
DECKS = yaml.safe_load((SOURCES / "decks.yml").read_text("utf-8"))
TOPICS = [
    topic
    for path in sorted(SOURCES.glob("[0-9]*.yml"))
    for topic in yaml.safe_load(path.read_text("utf-8")).items()
]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    def from_notebooks(notebooks):
        folder = tmp_path_factory.mktemp("slides")
        importlib.import_module("slides").build_decks(notebooks, folder, "Book", "us")
        return {path.stem: pptx.Presentation(path) for path in folder.iterdir()}

    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "book" / "_ext")
        yield from_notebooks


@pytest.fixture(scope="module")
def decks(build):
    return build(ROOT / "notebooks")


def words_on(slide):
    return " ".join(s.text_frame.text for s in slide.shapes if s.has_text_frame)


def cells_on(deck):
    tables = (s.table for slide in deck.slides for s in slide.shapes if s.has_table)
    return {cell.text for table in tables for cell in table.iter_cells()}


def with_change(tmp_path, chapter, old, new):
    shutil.copytree(ROOT / "notebooks", tmp_path, dirs_exist_ok=True)
    [path] = tmp_path.glob(f"{chapter}-*")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    return tmp_path


def test_the_worked_examples_reach_the_slides(decks):
    assert "24/49 = 0.4898" in " ".join(map(words_on, decks["lesson-1"].slides))
    assert {f"{953 / 2094:.6f}", f"{47 / 48000:.6f}"} <= cells_on(decks["lesson-1"])
    assert {"[1000, 47]", "[0, 953]", "[1, 0]"} <= cells_on(decks["lesson-1"])
    said = " ".join(map(words_on, decks["lesson-2"].slides))
    assert "Of the 252 labellings, x1 wins 232, ties 20 and loses 0." in said
    assert re.search(r"and place \d of \d\.", said)  # a line of its source ends at "of"


def test_a_slide_follows_its_chapter(build, tmp_path):
    deck = build(with_change(tmp_path, "03", "0.455110", "0.123456"))["lesson-1"]
    assert "0.123456" in cells_on(deck)


def test_the_build_stops_if_a_chapter_drops_what_a_slide_quotes(build, tmp_path):
    with pytest.raises(ValueError, match="'Each tile is one pair', but 01-gini has 0"):
        build(with_change(tmp_path, "01", "Each tile is one pair", "Look"))


def test_no_result_is_typed_into_a_slide():
    for _, slides in TOPICS:
        for slide in slides:
            exhibits = {"figure", "table", "rows", "headings"}
            assert set(slide) <= {"ask", "title", "text", "notes", *exhibits}
            typed = [slide.get("ask") or slide["title"], slide["notes"]]
            typed = " ".join(typed + slide.get("text", []))
            names = r"\{\{.*?\}\}|(?i:chapter|node) \d+|\bx\d|G = 1 −|\(n − 1\)"
            assert not re.search("[0-9]", re.sub(names, "", typed)), typed


def test_every_topic_is_used_and_ends_in_an_answer():
    used = {topic for deck in DECKS.values() for topic in deck["topics"]}
    assert sorted(name for name, _ in TOPICS) == sorted(used)
    for _, slides in TOPICS:
        kinds = "".join("?" if "ask" in slide else "." for slide in slides)
        assert "??" not in kinds + "?"


def test_the_tip_for_the_cards_holds_for_every_deal():
    def mixing(cards):
        return Fraction(sum(cards) * cards.count(0), len(cards))

    for reds in itertools.combinations(range(10), 5):
        deal = [int(place in reds) for place in range(10)]
        best = min(range(1, 10), key=lambda k: mixing(deal[:k]) + mixing(deal[k:]))
        assert deal[best - 1] != deal[best]


def test_a_slide_is_short_has_notes_and_can_be_edited(decks):
    assert set(decks) == set(DECKS)
    for deck in decks.values():
        for slide in deck.slides:
            assert 0 < len(slide.shapes.title.text) <= 60
            assert len(words_on(slide).split()) <= 65
            notes = slide.notes_slide.notes_text_frame.text
            assert len(notes.split()) >= 5
            assert not re.search(r"\{\{|`|\*|\]\(|\$", words_on(slide) + notes)
            assert all(s.text_frame.text for s in slide.placeholders)
            ids = [shape.shape_id for shape in slide.shapes]
            assert len(ids) == len(set(ids))


def test_nothing_overlaps_or_leaves_the_slide(decks):
    for deck in decks.values():
        for slide in deck.slides:
            boxes = [
                (s.left, s.top, s.left + s.width, s.top + s.height)
                for s in slide.shapes
            ]
            for left, top, right, bottom in boxes:
                assert 0 <= left < right <= deck.slide_width
                assert 0 <= top < bottom <= deck.slide_height
            for a, b in itertools.combinations(boxes, 2):
                assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_every_picture_is_a_chapters_figure_with_its_alt_text(decks):
    figures = {
        (base64.b64decode(output.data["image/png"]), image["alt"])
        for path in PATHS
        for cell in nbformat.read(path, 4).cells
        for output in cell.get("outputs", [])
        if (image := output.get("metadata", {}).get("image/png"))
    }
    shown = {
        (shape.image.blob, shape.element.xpath(".//p:cNvPr/@descr")[0])
        for deck in decks.values()
        for slide in deck.slides
        for shape in slide.shapes
        if hasattr(shape, "image")
    }
    assert len(shown) > 20
    assert shown <= figures
