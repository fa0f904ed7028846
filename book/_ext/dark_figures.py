"""Gives each figure a second picture, on the dark theme's paper.

A CSS filter can only invert, which turns a banana brown. Here a colour keeps its hue,
and gets the contrast with the dark paper that it had with white. So text on a tint is
as legible as it was. A vivid colour is never dimmed.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from PIL import Image, ImageColor, ImageFilter
from sphinx.application import Sphinx

DESIGN = Path(__file__).parent.parent / "_static" / "design.css"
FIGURE = re.compile(r'<img ([^>]*)src="([./]*_images/)([^"/]+)\.png"([^>]*)>')
LEVELS = 33  # of each channel, in the table of colours
LUMINANCE = np.array([[0.2126], [0.7152], [0.0722]])  # of red, green and blue
# From the gap between a tint's channels to that between a full colour's.
VIVID = [0.42, 0.58]
BRIGHTEST_HUE = 0.36  # six times the paper's brightness


def dark_theme(name: str) -> np.ndarray:
    rules = DESIGN.read_text("utf-8").partition('[data-theme="dark"]')[2]
    color = re.search(rf"--fi-{name}: (#\w+)", rules)[1]
    return np.array(ImageColor.getrgb(color)) / 255


def brightness(colors: np.ndarray) -> np.ndarray:
    """WCAG's luminance and its offset. A contrast is the ratio of two of these."""
    linear = np.where(
        colors < 0.04045, colors / 12.92, ((colors + 0.055) / 1.055) ** 2.4
    )
    return linear @ LUMINANCE + 0.05


@cache
def recoloring() -> ImageFilter.Color3DLUT:
    blue, green, red = np.indices([LEVELS] * 3).reshape(3, -1) / (LEVELS - 1)
    colors = np.column_stack([red, green, blue])
    paper, ink = dark_theme("paper"), dark_theme("ink")
    own, chroma = brightness(colors), np.ptp(colors, axis=1, keepdims=True)
    # Only a grey may be as bright as the ink. An indigo would lose its hue.
    most = np.interp(chroma, [0.1, 0.35], [brightness(ink).item(), BRIGHTEST_HUE])
    wanted = np.minimum(brightness(paper) * 1.05 / own, most)
    wanted += np.interp(chroma, VIVID, [0, 1]) * np.maximum(own - wanted, 0)
    # Add grey, or take it away, in ever smaller steps until the brightness is right.
    dark = colors + (1 - chroma) * (paper - paper.mean())
    for step in 0.5 ** np.arange(1, 12):
        dark += step * np.sign(wanted - brightness(dark.clip(0, 1)))
    return ImageFilter.Color3DLUT(LEVELS, dark.clip(0, 1).astype(np.float32))


def on_dark(figure: Image.Image) -> Image.Image:
    page = Image.new("RGBA", figure.size, "white")
    page.alpha_composite(figure.convert("RGBA"))
    return page.convert("RGB").filter(recoloring())


def offer_both(app: Sphinx, page: str, template: str, context: dict, _: Any) -> None:
    def both(figure: re.Match) -> str:
        before, folder, name, after = figure.groups()
        rest = re.sub(r'class="[^"]*"', "", before + after)
        return (
            f'{figure[0]}<img class="fi-on-dark" src="{folder}dark/{name}.png" {rest}>'
        )

    if "body" in context:
        context["body"] = FIGURE.sub(both, context["body"])


def save_dark(light: Path) -> None:
    dark = light.parent / "dark" / light.name
    dark.parent.mkdir(exist_ok=True)
    with Image.open(light) as figure:
        on_dark(figure).save(dark, compress_level=3)


def draw_dark(app: Sphinx, error: Exception | None) -> None:
    figures = Path(app.outdir, "_images").glob("*.png")
    Parallel(-1, "threading")(map(delayed(save_dark), figures))


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", offer_both)
    app.connect("build-finished", draw_dark)
    return {"parallel_read_safe": True}
