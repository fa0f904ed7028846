"""Every exercise's check, as stored: it knows right from wrong, and reveals nothing."""

import ast
import re
from fractions import Fraction

import own_file
import pytest
from chapters import (
    PATHS,
    cells_of,
    forms_of,
    inputs_of,
    is_visible_code,
    questions_in,
    tags,
)

from fi_teach.show.questions import REPLIES

NAMES = [path.name for path in PATHS]
UNCHECKED = {
    ("11-unbiased-mdi.ipynb", 3): "It asks for a reason, in the reader's own words.",
}
QUESTIONS = [
    pytest.param(asked, id=f"{name[:2]}-{place}-{asked.name}")
    for name in NAMES
    for place, form in enumerate(forms_of(name), 1)
    for asked in questions_in(form)
]


def written(value):
    """The ways in which a reader might write an answer."""
    if isinstance(value, str):
        return [value, value.upper(), f" {value} "]
    fraction = Fraction(value).limit_denominator(10**9)
    decimal = f"{value:.4g}"
    return [value, fraction, decimal, decimal.replace(".", ","), f"{100 * value:.4g}%"]


@pytest.mark.parametrize("name", NAMES)
def test_every_exercise_has_a_check_before_its_room_or_a_reason_for_none(name):
    cells = cells_of(name)
    solutions = [i for i, cell in enumerate(cells) if "solution" in tags(cell)]
    for number, place in enumerate(solutions, 1):
        check, room, solution = cells[place - 2 : place + 1]
        assert ("check" in tags(check)) != ((name, number) in UNCHECKED)
        if "check" in tags(check):
            assert "remove-input" in tags(check)
            assert check.source.endswith(f"exercise_{number}.form()")
            assert f"exercise_{number}.check(" in room.source
            assert solution.source.endswith(f"exercise_{number}.solution()")


@pytest.mark.parametrize("asked", QUESTIONS)
def test_the_right_answer_passes(asked):
    assert {asked.reply(answer)[0] for answer in written(asked.right)} == {"✓"}


@pytest.mark.parametrize("asked", [q for q in QUESTIONS if not q.values[0].options])
def test_a_dash_is_a_minus_and_a_percentage_without_its_sign_gets_a_hint(asked):
    assert asked.reply(f"{asked.right:.5e}".replace("-", "–"))[0] == "✓"
    if max(asked.within, 0.01) < abs(asked.right) <= 1:
        hints = (REPLIES["percent"], *asked.slips)
        assert asked.reply(f"{100 * asked.right:.4g}").endswith(hints)


@pytest.mark.parametrize("asked", QUESTIONS)
def test_each_slip_gets_its_own_hint(asked):
    for hint, slip in asked.slips.items():
        for answer in written(slip):
            assert asked.reply(answer).endswith(hint)


@pytest.mark.parametrize("asked", QUESTIONS)
def test_a_wrong_answer_fails(asked):
    if asked.options:
        wrong = set(asked.options) - {asked.right}
    else:
        off = 2 * asked.within + 0.0731 * (abs(asked.right) or 1)
        wrong = {asked.right + off, asked.right - off, 1234.5}
    assert wrong
    assert {asked.reply(answer)[0] for answer in wrong} == {"✗"}


@pytest.mark.parametrize("name", NAMES)
def test_run_all_shows_only_what_is_asked(name):
    cells = cells_of(name)
    for check, room in zip(cells, cells[1:], strict=False):
        if "check" not in tags(check):
            continue
        [form], [untouched] = check.outputs, room.outputs
        questions = questions_in(form.data["text/html"])
        assert re.fullmatch(
            r'(?s)(<p class="fi-inputs">[^<]*</p>)?<style>[^<]*</style>'
            r'<p class="fi-hint"><i>The boxes[^<]*</i></p>'
            r'<fi-check data-key="[\w+/=]*"></fi-check><script>.*</script>',
            form.data["text/html"],
        )
        labels = [f"- {asked.label}" for asked in questions]
        assert form.data["text/plain"].splitlines()[1:] == labels
        assert untouched.data["text/plain"].count(REPLIES["blank"]) == len(questions)


@pytest.mark.parametrize("name", NAMES)
def test_no_answer_is_typed(name):
    for cell in cells_of(name):
        if "check" not in tags(cell):
            continue
        for node in ast.walk(ast.parse(cell.source.partition("\n")[2])):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "ask":
                assert not isinstance(node.args[2], ast.Constant)
            elif isinstance(node, ast.Dict):
                slips = [
                    ast.unparse(value)
                    for key, value in zip(node.keys, node.values, strict=True)
                    if key and re.search(r"[.?]['\"]$", ast.unparse(key))
                ]
                assert [s for s in slips if re.fullmatch(r"[-+*/(). \d]+", s)] == []


@pytest.mark.parametrize("name", NAMES)
def test_an_exercises_inputs_are_in_sight_above_its_form_which_names_them(name):
    cells = [cell for cell in cells_of(name) if cell.cell_type == "code"]
    [frozen] = [i for i, cell in enumerate(cells) if "show.freeze(" in cell.source]
    assert not any("def solution(" in cell.source for cell in cells[:frozen])
    assert inputs_of(cell for cell in cells if not is_visible_code(cell)) == []
    for place, cell in enumerate(cells):
        if "check" not in tags(cell):
            continue
        _, *taken = re.search(r"def solution\((.*)\):", cell.source)[1].split(", ")
        if just_above := inputs_of([cells[place - 1]]):
            assert ", ".join(taken) == ", ".join(just_above)
        assert set(taken) <= set(", ".join(inputs_of(cells[:place])).split(", "))
        note = cell.outputs[0].data["text/html"].partition("<style>")[0]
        assert re.findall(r"(\w+) = ", note) == taken


def test_chapter_12_names_a_setting_that_has_the_wrong_form():
    wrong = {
        "LEAVE_OUT": 3,
        "SUBJECT": ["ticket"],
        "READING": None,
        "SAVE_AS": True,
    }
    for setting, value in wrong.items():
        with pytest.raises(ValueError, match=re.escape(f"{setting} is {value!r}.")):
            own_file.run(**{setting: value})
