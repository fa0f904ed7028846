"""Reads the notebooks, and runs one in this process with other inputs."""

import ast
import base64
import builtins
import io
import json
import linecache
import re
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import nbformat

from fi_teach.show.exercises import FAILED
from fi_teach.show.questions import Question

ROOT = Path(__file__).parents[1]
PATHS = sorted(ROOT.glob("notebooks/*.ipynb"))
CONSTANT = re.compile(r"[A-Z_]{2,}")


def cells_of(chapter):
    [path] = [path for path in PATHS if path.name.startswith(str(chapter))]
    return nbformat.read(path, 4).cells


@cache
def markdown(path):
    """A page's text, or a notebook's along with what its outputs say."""
    if path.suffix == ".md":
        return path.read_text("utf-8")
    cells = nbformat.read(path, 4).cells
    said = (o.get("data", {}) for c in cells for o in c.get("outputs", []))
    typed = [cell.source for cell in cells if cell.cell_type == "markdown"]
    return "\n\n".join(typed + [data.get("text/markdown", "") for data in said])


def links_in(path):
    """The file and heading of each link into the book that JupyterLab would show."""
    text = re.sub(r"(?s)<!--.*?-->", "", markdown(path))
    found = re.findall(r"\]\(([\w./-]+\.(?:md|ipynb)|(?=#))#?([^)]*)\)", text)
    return [((path.parent / (f or path.name)).resolve(), name) for f, name in found]


def tags(cell):
    return set(cell.metadata.get("tags", []))


def is_visible_code(cell):
    hidden = {"remove-input", "hide-input", "remove-cell"}
    return cell.cell_type == "code" and not tags(cell) & hidden


def inputs_of(cells):
    """The names on the left of each line that is marked as an input."""
    marked = (re.findall(r"(?m)^ *([\w, ]+) = .*# Input", c.source) for c in cells)
    return [target for targets in marked for target in targets]


def questions_in(html):
    """What a form asks, with the answers that it holds."""
    [key] = re.findall(r'<fi-check data-key="(.*?)"', html)
    return [Question(**q) for q in json.loads(base64.b64decode(key))["questions"]]


def forms_of(chapter):
    checks = (cell for cell in cells_of(chapter) if "check" in tags(cell))
    return [output.data["text/html"] for cell in checks for output in cell.outputs]


def definitions(chapter, also=None):
    """The imports, functions and CONSTANTS on a chapter's page, and no more.

    They let an experiment use the very code that the reader sees. ``also`` adds the
    hidden cells that hold this text.
    """
    names = {"__name__": "chapter"}
    for cell in (cell for cell in cells_of(chapter) if cell.cell_type == "code"):
        is_shown = is_visible_code(cell) or "hide-input" in tags(cell)
        if not (is_shown or (also and also in cell.source)):
            continue
        module = ast.parse(cell.source)
        module.body = list(filter(_is_definition, module.body))
        exec(compile(module, f"<{chapter}>", "exec"), names)
    return SimpleNamespace(**names)


def _is_definition(node):
    if isinstance(node, ast.Assign):
        return CONSTANT.fullmatch(ast.unparse(node.targets[0]))
    return isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef)


def run(chapter, changes):
    """The text of every output, after each input in ``changes`` is given its code.

    Before each solution, a reader's attempt overwrites every name but its inputs.
    """
    cells = [cell for cell in cells_of(chapter) if cell.cell_type == "code"]
    assert set(changes) <= set(inputs_of(cells))
    names, outputs = {"__name__": "chapter"}, []
    for number, cell in enumerate(cells):
        source = cell.source
        for target, code in changes.items():
            line = rf"(?m)^( *{target} = ).*# Input"
            source = re.sub(line, lambda m, new=code: f"{m[1]}{new}  # Input", source)
        if "def solution(" in source:
            inputs = _parameters(source)
            names |= dict.fromkeys(_every_name(names) - inputs, "a reader's answer")
        with redirect_stdout(io.StringIO()) as printed:
            value = _last_value(source, f"<{chapter}:{number}>", names)
        outputs += printed.getvalue().splitlines() + [repr(value)] * (value is not None)
    assert [text for text in outputs if FAILED in text] == []
    return outputs


def _parameters(source):
    return set(re.search(r"def solution\((.*)\):", source)[1].split(", "))


def _every_name(names):
    return {name for name in [*names, *vars(builtins)] if not name.startswith("_")}


def _last_value(source, file, names):
    # A solution shows its own code, which it finds here.
    linecache.cache[file] = (len(source), None, source.splitlines(True), file)
    module = ast.parse(source)
    ends_in_value = module.body and isinstance(module.body[-1], ast.Expr)
    last = ast.Expression(module.body.pop().value) if ends_in_value else None
    exec(compile(module, file, "exec"), names)
    return last and eval(compile(last, file, "eval"), names)
