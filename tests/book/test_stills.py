"""Each interactive figure has a still picture, which the site leaves out."""

import base64
import io
import json
import runpy

import nbformat
import numpy as np
import pytest
from chapters import PATHS, ROOT
from PIL import Image
from stills import add_stills, digest, is_still, page_in, stills_in

without_stills = runpy.run_path(ROOT / "book/_ext/lab_only.py")["without_stills"]
WITH_FIGURES = [path for path in PATHS if "fi-explorer" in path.read_text("utf-8")]


@pytest.mark.parametrize("path", WITH_FIGURES, ids=lambda path: path.stem)
def test_a_small_still_of_this_very_figure_follows_it(path):
    cells = [cell.get("outputs", []) for cell in nbformat.read(path, 4).cells]
    pairs = [outputs for outputs in cells if any(map(page_in, outputs))]
    assert pairs
    for *_, figure, still in pairs:
        assert still.metadata.still_of == digest(page_in(figure)), "Run `make refresh`."
        assert figure.data["text/plain"] in still.metadata["image/png"]["alt"]
        png = base64.b64decode(still.data["image/png"])
        assert len(png) < 60_000
        # Ink below the prompt, so the figure's script did run.
        grey = np.asarray(Image.open(io.BytesIO(png)).convert("L"))
        assert (grey[200:] < 128).mean() > 0.005


def test_the_site_drops_the_stills_and_a_refresh_keeps_those_that_hold():
    text = WITH_FIGURES[0].read_text("utf-8")
    stored, bare = nbformat.reads(text, 4), nbformat.reads(without_stills(text), 4)
    assert not any(is_still(o) for c in bare.cells for o in c.get("outputs", []))
    add_stills(bare, stills_in(stored))
    assert json.loads(nbformat.writes(bare)) == json.loads(text)
