"""What nbval cannot see: typed numbers, unexecuted cells, cut tables, mute figures."""

import ast
import base64
import re

import nbformat
import pytest
import yaml
from chapters import PATHS, ROOT
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from stills import is_still

from fi_teach.show.exercises import FAILED
from fi_teach.show.text import NO_LONGER

RESULT = re.compile(
    r"\d*\.\d+|\d\s*\\?(%|per ?cent)|\d\s*/\s*\d|\\[dt]?frac\s*\{?\d+\}?\{?\d|[¼-¾⅐-⅞]"
)
# Link addresses, the constants that define an interval and a test, and exercises.
ALLOWED = re.compile(
    r"\]\([^)]*\)|95% (confidence )?interval|below 0\.05\b"
    r"|^\*\*\d\. (By hand|Predict, then run|In code)\.\*\*.*",
    re.MULTILINE,
)


def prose(cell):
    """A Markdown cell, or the typed parts of the sentences that a code cell says."""
    if cell.cell_type == "markdown":
        return cell.source
    calls = [
        node
        for node in ast.walk(ast.parse(cell.source))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) in ("show.say", "show.answer")
    ]
    parts = [part for c in calls for part in getattr(c.args[0], "values", c.args)]
    if "check" in cell.metadata.get("tags", []):
        parts += hints_and_labels(ast.parse(cell.source))
    return " _ ".join(part.value for part in parts if isinstance(part, ast.Constant))


def hints_and_labels(module):
    """A hint is a key of a dict, and a label is the second argument of ``ask``."""
    texts = []
    for node in ast.walk(module):
        if isinstance(node, ast.Dict):
            texts += filter(None, node.keys)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "ask":
            texts.append(node.args[1])
    parts = [part for text in texts for part in getattr(text, "values", [text])]
    return [part for part in parts if isinstance(getattr(part, "value", None), str)]


def faults(notebook):
    counts = [c.execution_count for c in notebook.cells if c.cell_type == "code"]
    if counts != list(range(1, len(counts) + 1)):
        yield "unexecuted, or executed out of order"
    for cell in notebook.cells:
        if typed := RESULT.search(ALLOWED.sub("", prose(cell))):
            yield f"typed number {typed.group()!r} in {cell.source[:60]!r}"
        if re.search(
            r"nbval|raises-exception|skip-execution",
            f"{cell.source}{cell.metadata}",
            re.I,
        ):
            yield "marker that exempts a cell"
        if cell.cell_type == "markdown" and re.search(
            r"```\{|:::|\{\w+\}`", cell.source
        ):
            yield "directive that JupyterLab would show raw"
        if cell.cell_type == "code" and re.search(r"(?m)^ *assert ", cell.source):
            yield "assert that would stop a reader who changed an input"
        for output in cell.get("outputs", []):
            yield from output_faults(cell, output)


def output_faults(cell, output):
    if output.output_type == "error" or output.get("name") == "stderr":
        yield "error, warning or progress bar stored"
    data = output.get("data", {})
    text = data.get("text/plain", output.get("text", ""))
    if NO_LONGER in text or FAILED in text or re.search(r"(?m)^(np\.)?False", text):
        yield "false claim stored"
    if re.search(r"\.\.\.|\[\d+ rows x \d+ columns\]", text):
        yield "truncated table"
    if "text/markdown" in data and not cell.metadata.get("jupyter", {}).get(
        "source_hidden"
    ):
        yield "sentence whose input is not folded"
    if any(kind.startswith("image/") for kind in data) and not is_still(output):
        alt = cell.metadata.get("mystnb", {}).get("image", {}).get("alt")
        if not alt or not text.startswith(alt):
            yield "figure without alt text"
        if not re.search(r"\d", text.partition("\n\n")[2]):
            yield "figure without its numbers"


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_every_number_is_within_nbvals_reach(path):
    assert list(faults(nbformat.read(path, 4))) == []


def executed(source="x", **data):
    outputs = [new_output("display_data", data)] if data else []
    return new_code_cell(source, execution_count=1, outputs=outputs)


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        *(
            (new_markdown_cell(f"It comes to {number}."), "typed number")
            for number in ["0.49", ".5", "12%", "24/49", r"$\frac{24}{49}$", "½"]
        ),
        (executed('show.say(f"It is 0.49, not {x:.3f}")'), "typed number"),
        (new_code_cell("x"), "unexecuted"),
        (executed("assert x"), "assert"),
        (executed(**{"text/plain": "False"}), "false claim"),
        (executed(**{"text/plain": f"{NO_LONGER} it rises."}), "false claim"),
        (executed("x  # NBVAL_SKIP"), "marker"),
        (executed(**{"text/plain": "0  1\n...\n99  2"}), "truncated"),
        (executed(**{"image/png": "", "text/plain": "A plot.\n\n1"}), "alt text"),
        (
            executed(**{"image/png": "", "text/plain": "<Figure 640x480>"}),
            "its numbers",
        ),
    ],
)
def test_each_kind_of_fault_is_caught(cell, fault):
    assert any(fault in found for found in faults(new_notebook(cells=[cell])))


def test_every_notebook_is_in_the_book():
    parts = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))["parts"]
    listed = {chapter["file"] for part in parts for chapter in part["chapters"]}
    assert len(PATHS) >= 20
    assert {f"notebooks/{path.stem}" for path in PATHS} <= listed


@pytest.mark.parametrize(
    "figure", sorted(ROOT.glob("book/figures/*")), ids=lambda p: p.name
)
def test_a_figure_outside_the_chapters_is_a_chapters_output(figure):
    [cell] = [
        cell
        for path in PATHS
        for cell in nbformat.read(path, 4).cells
        if f"export-{figure.stem}" in cell.metadata.get("tags", [])
    ]
    assert figure.read_bytes() == base64.b64decode(cell.outputs[0].data["image/png"])
