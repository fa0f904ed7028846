"""The frame that every chapter has, so that a student can work through it alone."""

import ast
import builtins
import re

import pytest
from chapters import PATHS, ROOT, cells_of, is_visible_code, tags

NAMES = [path.name for path in PATHS]
NUMBERED = [name for name in NAMES if name[0].isdigit()]


def text_of(cells):
    said = (o.get("data", {}) for c in cells for o in c.get("outputs", []))
    markdown = [cell.source for cell in cells if cell.cell_type == "markdown"]
    return "\n".join(markdown + [data.get("text/markdown", "") for data in said])


@pytest.mark.parametrize("name", NAMES)
def test_it_has_three_exercises_each_with_room_and_a_folded_solution(name):
    cells = cells_of(name)
    starts = [
        i
        for kind in ["By hand", "Predict, then run", "In code"]
        for i, cell in enumerate(cells)
        if f". {kind}.**" in cell.source
    ]
    solutions = [i for i, cell in enumerate(cells) if "solution" in tags(cell)]
    assert len(starts) == 3
    assert sorted(starts + solutions)[1::2] == solutions
    for place in solutions:
        assert cells[place - 1].source.startswith("# Your turn")
        assert tags(cells[place - 1]) == {"remove-cell"}
        [output] = cells[place].outputs
        assert output.data["text/markdown"].startswith('<details class="solution">')


@pytest.mark.parametrize("name", NUMBERED)
def test_it_ends_with_the_exercises_and_two_or_three_things_to_read(name):
    text = text_of(cells_of(name))
    assert re.findall(r"(?m)^## (.*)", text)[-2:] == ["Exercises", "Further reading"]
    items = re.findall(r"(?m)^- .*", cells_of(name)[-1].source)
    assert len(items) in (2, 3)
    assert all("references.md#" in item for item in items)


@pytest.mark.parametrize("name", NAMES)
def test_no_definition_goes_when_an_input_breaks_a_claim(name):
    code = (cell.source for cell in cells_of(name) if cell.cell_type == "code")
    conditional = [
        ast.unparse(node.args[0])
        for source in code
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "show.say"
        and len(node.args) + len(node.keywords) > 1
    ]
    assert [text for text in conditional if "glossary.md" in text] == []


@pytest.mark.parametrize("name", NUMBERED)
def test_it_says_what_it_needs_and_asks_quick_questions(name):
    text = text_of(cells_of(name))
    assert all(part in text for part in ["**You need:**", "**Time:**", "## Take-aways"])
    assert text.count("**Quick question.**") == text.count("<summary>Answer") in (2, 3)


@pytest.mark.parametrize("name", NAMES)
def test_visible_code_uses_no_name_from_hidden_code(name):
    known = set(dir(builtins))
    for cell in cells_of(name):
        if not (is_visible_code(cell) or "hide-input" in tags(cell)):
            continue
        nodes = list(ast.walk(ast.parse(cell.source)))
        for node in nodes:
            match node:
                case ast.Name(id=new, ctx=ast.Store()) | ast.arg(arg=new):
                    known.add(new)
                case ast.alias():
                    known.add(node.asname or node.name)
                case ast.FunctionDef(name=new) | ast.ExceptHandler(name=new):
                    known.add(new)
        assert {n.id for n in nodes if isinstance(n, ast.Name)} - known == set()


@pytest.mark.parametrize("name", NAMES)
def test_visible_cells_show_their_work(name):
    cells = list(filter(is_visible_code, cells_of(name)))
    assert sum(bool(cell.outputs) for cell in cells) >= 0.8 * len(cells)


def test_every_glossary_term_is_linked_from_a_chapter():
    glossary = (ROOT / "book" / "glossary.md").read_text("utf-8")
    terms = re.findall(r"(?m)^## (.*)", glossary)
    text = "\n".join(text_of(cells_of(name)) for name in NAMES)
    linked = set(re.findall(r"glossary\.md#([\w-]+)", text))
    assert linked == {term.lower().replace(" ", "-") for term in terms}
