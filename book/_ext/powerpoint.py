"""Draws slides with PowerPoint's own layouts, text and tables, so all can be edited."""

import copy
import re
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

from excerpts import Picture, Table
from PIL import Image
from pptx import Presentation
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml.ns import qn
from pptx.util import Inches, Pt

Box = tuple[float, float, float, float]  # left, top, width and height, in inches
PAGE = 13.333, 7.5
TITLE, BODY = (0.7, 0.25, 11.9, 0.9), (0.7, 1.2, 11.9, 5.7)
EXHIBIT, BESIDE = (0.7, 1.2, 7.5, 5.7), (8.4, 1.2, 4.4, 5.7)
FOOTER, NUMBER = (0.7, 6.95, 10, 0.4), (11.6, 6.95, 1, 0.4)
# Our layouts: the one of python-pptx's template that each is made from, and its boxes.
LAYOUTS = {
    "Title": (0, [(0.7, 2, 11.9, 1.6), (0.7, 3.7, 11.9, 2.4)]),
    "Statement": (1, [TITLE, BODY]),
    "Exhibit and text": (3, [TITLE, BESIDE]),
    "Exhibit": (5, [TITLE]),
}
# The site's colours, in place of the template's dark, pale and first accent.
COLORS = {"1F497D": "222B35", "EEECE1": "EDF5FB", "4F81BD": "00639C"}
PLAIN_ROWS = "{3B4B98B0-60AC-42C2-AFA5-B58CD77FA1E5}"  # PowerPoint's "Light Style 1"


@dataclass(frozen=True)
class Slide:
    title: str
    text: list[str]
    exhibit: Picture | Table | None
    notes: str
    footer: str
    is_question: bool


def place(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Inches, box)


def remove(element: Any) -> None:
    element.getparent().remove(element)


def style_master(master: Any) -> None:
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    for theirs, ours in COLORS.items():  # python-pptx has no API for a theme
        theme._blob = theme.blob.replace(theirs.encode(), ours.encode())
    title, body, date, footer, number = master.placeholders
    remove(date.element)
    for shape, box in [
        (title, TITLE),
        (body, BODY),
        (footer, FOOTER),
        (number, NUMBER),
    ]:
        place(shape, box)
    body.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
    footer.element.xpath(".//a:lvl1pPr")[0].set("algn", "l")
    [heading] = master.element.xpath(".//p:titleStyle/a:lvl1pPr")
    heading.set("algn", "l")
    heading.find(qn("a:defRPr")).attrib.update({"sz": "3200", "b": "1"})
    heading.find(f".//{qn('a:schemeClr')}").set("val", "accent1")
    [line] = master.element.xpath(".//p:bodyStyle/a:lvl1pPr")
    line.attrib.update({"marL": "0", "indent": "0"})
    line.find(qn("a:defRPr")).set("sz", "2800")
    line.find(f".//{qn('a:spcPct')}").set("val", "70000")
    line.replace(line.find(qn("a:buChar")), line.makeelement(qn("a:buNone")))
    for grey in footer.element.xpath(".//a:tint") + number.element.xpath(".//a:tint"):
        remove(grey)


def blank_deck() -> Any:
    deck = Presentation()
    deck.slide_width, deck.slide_height = map(Inches, PAGE)
    del deck.element.sldSz.attrib["type"]  # the template's says 4:3
    style_master(deck.slide_master)
    unused = dict(enumerate(deck.slide_layouts))
    for name, (source, boxes) in LAYOUTS.items():
        layout = unused.pop(source)
        layout.name = name
        layout.element.attrib.pop("type")
        *shapes, date, _, _ = layout.placeholders
        for shape, box in zip(shapes, boxes, strict=False):
            place(shape, box)
        for spare in [*shapes[len(boxes) :], date]:
            remove(spare.element)
    for layout in unused.values():
        deck.slide_layouts.remove(layout)
    opening, _, beside, _ = deck.slide_layouts
    opening.placeholders[0].text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    opening.placeholders[1].text_frame.vertical_anchor = MSO_ANCHOR.TOP
    opening.element.xpath(".//a:lvl1pPr")[0].set("algn", "l")
    for grey in opening.element.xpath(".//a:tint"):
        remove(grey)
    beside.element.xpath(".//a:lvl1pPr/a:defRPr")[0].set("sz", "2400")
    return deck


def write(frame: Any, paragraphs: list[str]) -> None:
    for number, words in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        # A line can break after a hyphen, and part a number from its sign.
        signed = re.sub(r"(?<= )-(?=\d)", "−", words)
        for position, piece in enumerate(signed.split("`")):
            run = paragraph.add_run()
            run.text = piece
            if position % 2:
                run.font.name = "Consolas"


def add_picture(page: Any, picture: Picture, box: Box) -> None:
    left, top, width, height = box
    wide, tall = Image.open(BytesIO(picture.png)).size
    scale = min(width / wide, height / tall)
    wide, tall = wide * scale, tall * scale
    shape = page.shapes.add_picture(BytesIO(picture.png), 0, 0)
    place(shape, (left + (width - wide) / 2, top + (height - tall) / 2, wide, tall))
    shape.element.xpath(".//p:cNvPr")[0].set("descr", picture.alt)


def add_table(page: Any, rows: Table, box: Box) -> None:
    left, top, width, height = box
    columns = list(zip(*rows, strict=True))
    letters = [max(map(len, column)) + 3 for column in columns]
    wide, tall = min(width, 0.19 * sum(letters)), min(height, 0.6 * len(rows))
    size = Pt(24 if wide < width and tall < height else 20)
    frame = left + (width - wide) / 2, top + (height - tall) / 2, wide, tall
    table = page.shapes.add_table(len(rows), len(columns), *map(Inches, frame)).table
    page.shapes[-1].element.xpath(".//a:tableStyleId")[0].text = PLAIN_ROWS
    for c, column in enumerate(columns):
        table.columns[c].width = Inches(wide * letters[c] / sum(letters))
        has_numbers = re.match(r"[-−<]?\d", column[-1])
        for r, words in enumerate(column):
            cell = table.cell(r, c)
            cell.text, cell.vertical_anchor = words, MSO_ANCHOR.MIDDLE
            [line] = cell.text_frame.paragraphs
            line.alignment = PP_ALIGN.RIGHT if has_numbers else PP_ALIGN.LEFT
            for run in line.runs:
                run.font.size, run.font.bold = size, r == 0


def add_slide(deck: Any, slide: Slide, layout_name: str) -> None:
    layout = deck.slide_layouts.get_by_name(layout_name)
    page = deck.slides.add_slide(layout)
    write(page.shapes.title.text_frame, [slide.title])
    if slide.text:
        write(page.placeholders[1].text_frame, slide.text)
    if slide.exhibit:
        add = add_picture if isinstance(slide.exhibit, Picture) else add_table
        add(page, slide.exhibit, EXHIBIT if slide.text else BODY)
    if slide.is_question:
        page.background.fill.solid()
        page.background.fill.fore_color.theme_color = MSO_THEME_COLOR.BACKGROUND_2
    # A new slide does not get its layout's footer and number.
    for shape in list(layout.placeholders)[-2:]:
        clone = copy.deepcopy(shape.element)
        last_id = max(other.shape_id for other in page.shapes)
        clone.xpath(".//p:cNvPr")[0].set("id", str(last_id + 1))
        page.shapes[-1].element.addnext(clone)
    page.shapes[-2].text = slide.footer
    for shape in list(page.shapes)[-2:]:  # LibreOffice ignores the master's style here
        shape.text_frame.paragraphs[0].font.name = "+mn-lt"
    page.shapes[-2].text_frame.paragraphs[0].alignment = PP_ALIGN.LEFT
    page.notes_slide.notes_text_frame.text = slide.notes.replace("`", "")


def save(slides: list[Slide], author: str, path: Path) -> None:
    """The first slide is the title slide."""
    deck = blank_deck()
    about = deck.core_properties
    about.title, about.author, about.last_modified_by = slides[0].title, author, author
    about.comments = ""
    add_slide(deck, slides[0], "Title")
    deck.slides[0].shapes.title.text_frame.paragraphs[0].font.size = Pt(48)
    for slide in slides[1:]:
        with_exhibit = "Exhibit and text" if slide.text else "Exhibit"
        add_slide(deck, slide, with_exhibit if slide.exhibit else "Statement")
    deck.save(path)
