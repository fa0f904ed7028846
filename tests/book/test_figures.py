"""Every stored figure can be read on a phone, in both themes, and found from the prose.

A chart's PNG lists its text, so contrast is measured on the pixels that a reader gets.
"""

import base64
import io
import json
import re
import runpy
from itertools import combinations

import numpy as np
import pygraphviz
import pytest
from chapters import PATHS, ROOT, cells_of
from PIL import Image, ImageColor
from sklearn.tree import DecisionTreeClassifier
from stills import is_still

from fi_teach import show
from fi_teach.show.figures import DPI, POINTS

on_dark = runpy.run_path(ROOT / "book/_ext/dark_figures.py")["on_dark"]
PHONE_PIXELS, SMALLEST_PIXELS = 358, 11
FIGURES = [
    pytest.param(output, id=f"{path.stem[:2]}-{place}")
    for path in PATHS
    for place, cell in enumerate(cells_of(path.name))
    for output in cell.get("outputs", [])
    if "image/png" in output.get("data", {}) and not is_still(output)
]
SHADE = re.compile(
    r"\b(light|dark|pale|bright)(e?r|e?st)?\b(?! theme)|\b(black(?![ -]box)|white)\b"
)
POINTER = re.compile(r"\b(?:in|from) the (figure|chart|drawing|diagram)\b", re.I)


def contrast(one, other):
    """By the formula of WCAG 2, for colours from 0 to 255."""

    def luminance(colors):
        c = np.asarray(colors) / 255
        linear = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722]

    ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05)
    return np.maximum(ratio, 1 / ratio)


def in_both_themes(color):
    swatch = Image.new("RGB", (1, 1), color)
    return np.array([image.getpixel((0, 0)) for image in (swatch, on_dark(swatch))])


def faults(png):
    picture = Image.open(io.BytesIO(png))
    width, height = picture.size
    lettering = json.loads(picture.text["Lettering"])
    themes = {"light": picture.convert("RGB"), "dark": on_dark(picture)}
    boxes = []
    for words, font, points, left, bottom, right, top in lettering:
        if font != "Source Sans 3":
            yield f"typeface of {words!r}"
        if points / 72 * DPI * PHONE_PIXELS / width < SMALLEST_PIXELS:
            yield f"size of {words!r}"
        if min(left, bottom, width - right, height - top) < -2:
            yield f"edge cuts {words!r}"
            continue
        box = max(left, 0), max(height - top, 0), min(right, width), height - bottom
        for theme, pixels in themes.items():
            # The commonest colour is the ground, and the furthest from it is the ink.
            *colors, ground = (c for _, c in sorted(pixels.crop(box).getcolors(2**16)))
            if (found := contrast([ground, *colors], ground).max()) < 4.5:
                yield f"contrast of {words!r} is {found:.1f} in the {theme} theme"
        boxes.append((words, np.array([left, bottom]), np.array([right, top])))
    for (one, low, high), (other, its_low, its_high) in combinations(boxes, 2):
        across, up = np.minimum(high, its_high) - np.maximum(low, its_low)
        # A box has room above and below its letters.
        if across > 0 and up > 0.3 * POINTS / 72 * DPI:
            yield f"overlap of {one!r} and {other!r}"


@pytest.mark.parametrize("output", FIGURES)
def test_a_figure_is_legible(output):
    png = base64.b64decode(output.data["image/png"])
    if output.data["text/plain"].startswith("Diagram of a decision tree"):
        # Graphviz lists no text, but sets it all in one size. Its colours are below.
        width = Image.open(io.BytesIO(png)).width
        assert POINTS / 72 * DPI * PHONE_PIXELS / width >= SMALLEST_PIXELS
    else:
        assert list(faults(png)) == []


@pytest.mark.parametrize(
    ("texts", "fault"),
    [
        ([{"color": "#999999"}], "contrast"),
        ([{"backgroundcolor": show.COLORS["second class"]}], "dark theme"),
        ([{"x": 0.95}], "edge"),
        ([{}, {"x": 0.52}], "overlap"),
    ],
)
def test_each_kind_of_fault_is_caught(texts, fault):
    chart, _ = show.canvas("A finding")
    assert list(faults(chart.png())) == []
    for style in texts:
        chart.text(0.5, 0.5, "Some words").set(**style)
    assert any(fault in found for found in faults(chart.png()))


def test_small_text_in_another_font_is_set_like_the_rest():
    chart, ax = show.canvas("A finding")
    ax.text(0.5, 0.5, "−1 ≤ x", size=6, family="serif")
    assert list(faults(chart.png())) == []


@pytest.mark.parametrize("ones", range(11))
def test_a_trees_box_is_legible_whatever_its_mix(ones):
    y = [0] * (10 - ones) + [1] * ones + [0, 1]
    weights = [1] * 10 + [1e-6] * 2  # so that the tree knows both classes
    model = DecisionTreeClassifier().fit([[0]] * 12, y, weights)
    graph = pygraphviz.AGraph(show.tree(model).source)
    [box] = graph.nodes()
    ink = box.attr["fontcolor"] or "black"
    found = contrast(in_both_themes(box.attr["fillcolor"]), in_both_themes(ink))
    assert found.min() >= 4.5


@pytest.mark.parametrize("name", show.COLORS)
@pytest.mark.parametrize("opacity", [0.3, 0.6, 1])
def test_no_mark_fades_in_the_dark_theme(name, opacity):
    color = np.array(ImageColor.getrgb(show.COLORS[name]))
    mark = tuple(round(c) for c in 255 - opacity * (255 - color))
    light, dark = contrast(in_both_themes(mark), in_both_themes("white"))
    assert dark >= min(0.95 * light, 4.5)
    assert dark >= 3 or opacity < 1


def words_of(cell):
    if cell.cell_type == "markdown":
        return cell.source
    said = [output.get("data", {}) for output in cell.outputs]
    alts = [data["text/plain"].partition("\n")[0] for data in said if is_figure(data)]
    return " ".join([*alts, *(data.get("text/markdown", "") for data in said)])


def is_figure(data):
    is_drawn = {"image/png", "text/plain"} <= set(data)  # a still has no text
    return is_drawn or "fi-explorer" in data.get("text/html", "")


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_prose_names_no_shade_since_the_dark_theme_swaps_them(path):
    words = " ".join(map(words_of, cells_of(path.name)))
    assert [found[0] for found in SHADE.finditer(words)] == []


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_prose_points_only_to_a_figure_that_is_at_hand(path):
    """A diagram is the last figure, and a tree. Any other is within two cells."""
    cells = cells_of(path.name)
    figures = {
        place: output.data["text/plain"]
        for place, cell in enumerate(cells)
        for output in cell.get("outputs", [])
        if is_figure(output.get("data", {}))
    }
    for place, cell in enumerate(cells):
        last = max((each for each in figures if each <= place), default=None)
        for kind in POINTER.findall(words_of(cell)):
            if kind == "diagram":
                assert figures[last].startswith("Diagram"), (place, kind)
            else:
                assert min(abs(each - place) for each in figures) <= 2, (place, kind)


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_no_threshold_is_written_to_more_than_four_decimals(path):
    shown = (
        o.get("data", {}) for c in cells_of(path.name) for o in c.get("outputs", [])
    )
    text = " ".join(data.get("text/plain", "") for data in shown)
    assert re.findall(r"(?:≤|<=) -?\d+\.0*[1-9]\d{4,}", text) == []
