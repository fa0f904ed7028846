"""How an answer is read and judged, and how an exercise takes a reader's values."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from chapters import questions_in
from hypothesis import given
from hypothesis import strategies as st

from fi_teach import show
from fi_teach.show.questions import REPLIES, question

GINI = question("gini", "Gini", Fraction(24, 49), {"Match.": 25 / 49, "Even.": 1 / 2})


@pytest.mark.parametrize(
    "answer",
    [
        *["24/49", " 48 / 98 ", "2.4/4.9", "0.4898", "0.490", ".49", "0,49", "+0.49"],
        *["49%", "48,98 %", "4.898e-1", "4.9E-1"],
        *[24 / 49, Fraction(24, 49), Decimal("0.49"), np.float32(24 / 49)],
        *[np.array(24 / 49), np.array([24 / 49]), pd.Series({"gini": 24 / 49})],
    ],
    ids=repr,
)
def test_a_right_answer_can_be_written_in_many_ways(answer):
    assert GINI.reply(answer) == REPLIES["right"]


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("25/49", "✗ Not yet. Match."),
        ("51%", "✗ Not yet. Match."),
        ("1/2", "✗ Not yet. Even."),
        ("0.50", "✗ Not yet. Even."),
        ("0.5", f"{REPLIES['rough or slip']} Even."),
        ("0.48", REPLIES["close"]),
        ("49", REPLIES["percent"]),
        *((text, REPLIES["wrong"]) for text in ["0", "1", "0.4", "−0.49", "49/100"]),
        *((blank, REPLIES["blank"]) for blank in ["", " ", ...]),
        *(
            (text, REPLIES["no number"])
            for text in ["half", "1/0", "0.4.9", "1 1/2", "1-0.51", "1e999", "٤"]
        ),
        *((value, REPLIES["no number"]) for value in [None, np.nan, True, [1, 2]]),
        (pd.Series([24 / 49, 0.1]), REPLIES["no number"]),
    ],
    ids=repr,
)
def test_any_other_answer_is_told_what_is_amiss(answer, reply):
    assert GINI.reply(answer) == reply


def test_an_answer_of_about_zero_is_not_taken_for_a_share():
    about_zero = question("mean", "The mean", 0.003, within=0.02)
    assert about_zero.reply("1.5") == REPLIES["wrong"]


@pytest.mark.parametrize(
    ("right", "answer", "reply"),
    [
        (5 / 8, "0.6", "rough"),
        (5 / 8, "0.62", "right"),
        (5 / 8, "0.63", "right"),
        (0.3, "0.3", "right"),
        (0.3, "0.31", "wrong"),
        (0.0001, "0.00", "rough"),
        *((-30, f"{minus}30", "right") for minus in "-−–—‐‑"),
        (0.001, "1e–3", "right"),
        (1, "100", "percent"),
        (-0.25, "–25", "percent"),
        (1, "100%", "right"),
        (12, "13", "wrong"),
        (231.7, np.round(231.7), "right"),
        (0, 0.1 + 0.2 - 0.3, "right"),
        (0, "0.001", "wrong"),
        (np.nan, "0", "undefined"),
    ],
)
def test_rounding_is_allowed_for_and_no_more(right, answer, reply):
    assert question("x", "x", right).reply(answer) == REPLIES[reply]


@given(
    st.fractions(-2, 2, max_denominator=300),
    st.fractions(-2, 2, max_denominator=300),
    st.integers(0, 8),
)
def test_a_rounded_slip_passes_only_if_it_is_the_answer_itself(right, slip, places):
    asked, typed = (
        question("x", "x", right, {"Hint.": slip}),
        f"{float(slip):.{places}f}",
    )
    if asked.slips and asked.reply(typed) == REPLIES["right"]:
        assert float(typed) == pytest.approx(float(right), rel=2e-5)


def test_a_chance_result_has_a_margin_but_a_nearer_slip_is_not_in_it():
    asked = question("x", "x", 0.68, {"Hint.": 0.55}, within=0.1)
    replies = [asked.reply(value) for value in (0.75, 0.6, 0.85)]
    assert replies == [REPLIES["near"], "✗ Not yet. Hint.", REPLIES["wrong"]]


def test_a_slip_that_is_the_answer_or_no_number_is_dropped():
    assert question("x", "x", 0.3, {"Same.": 0.1 + 0.2, "None.": np.nan}).slips == {}
    assert question("x", "x", np.True_, {"Same.": True}).slips == {}


def test_the_last_bits_of_an_answer_are_not_stored():
    for value in (1 / 3, 0, 0.1234565):
        assert repr(question("x", "x", value + 1e-16)) == repr(
            question("x", "x", value - 1e-16)
        )


def test_a_choice_is_a_name_or_a_bool():
    asked = question("x", "x", "X1", {"Hint.": "X2"}, options=["X1", "X2", "X3"])
    assert [asked.reply(answer) for answer in ("`x1`", "X2", "X3", "X4")] == [
        REPLIES["right"],
        "✗ Not yet. Hint.",
        REPLIES["wrong"],
        "Choose one of: X1, X2, X3.",
    ]
    yes = question("x", "x", np.True_)
    assert {yes.reply(a) for a in (True, np.True_, "Yes.")} == {REPLIES["right"]}
    with pytest.raises(ValueError, match="lack.*X4"):
        question("x", "x", "X4", options=["X1"])


COUNTS = [1, 3]


@pytest.fixture
def exercise():
    def work(ask):
        runs.append(None)
        first, second = (count / sum(COUNTS) for count in COUNTS)
        # In words
        ask("first", "The first share", first, {"That is the second.": second})
        ask("second", "The second share", second)
        return show.say(f"They are {first} and {second}.")

    runs = []
    made = show.Exercise(work)
    made.runs = runs
    return made


def test_answers_come_by_name_in_order_or_all_in_one(exercise):
    for result in [
        exercise.check(second=0.75, first="1/4"),
        exercise.check(0.25, second=0.75),
        exercise.check(np.array([0.25, 0.75])),
        exercise.check(["25%", Fraction(3, 4)]),
        exercise.check(pd.Series({"second": 0.75, "first": 0.25})),
    ]:
        assert repr(result).count(REPLIES["right"]) == 2
    for result in [
        exercise.check(frist=0.25),
        exercise.check(1, 2, 3),
        exercise.check(pd.Series([0.25, 0.75])),
    ]:
        assert repr(result).endswith("check(first=..., second=...)")


def test_only_the_solution_shows_an_answer_and_it_is_run_once(exercise):
    form = exercise.form()
    shown = f"{form}{form.rich}{exercise.check(...)}{exercise.check(0.9, 0.9)}"
    assert not any(secret in shown for secret in ["0.25", "0.75", "That is the second"])
    folded = exercise.solution().rich["text/markdown"]
    assert folded.startswith('<details class="solution">')
    assert "They are 0.25 and 0.75." in folded
    assert "ask(" not in folded
    assert len(exercise.runs) == 1


CHAPTER = """
from fi_teach import show

def total(counts):
    return sum(counts) * scale

scale = 2
show.freeze(globals())
counts = [1, 3]
"""
SOLUTION = """
from fi_teach import show

def solution(ask, counts):
    secret = total(counts)
    ask("total", "The total", secret)
    return show.say("Done.")

exercise = show.Exercise(solution)
"""


def after(*cells):
    names = {}
    for cell in cells:
        exec(cell, names)
    return names


@pytest.mark.parametrize("name", ["total", "scale", "sum", "show", "solution", "ask"])
def test_a_readers_name_breaks_no_check_before_or_after_run_all(name):
    attempt = f"{name} = 0.5"
    for cells in [(CHAPTER, attempt, SOLUTION), (attempt, CHAPTER, SOLUTION)]:
        assert REPLIES["right"] in repr(after(*cells)["exercise"].check(8))
    assert after(CHAPTER, "total = 0.5", SOLUTION)["total"] == 0.5


def test_the_form_and_the_check_say_which_inputs_they_are_for():
    stale = after(CHAPTER, SOLUTION, "counts = [5]")["exercise"]
    assert "For counts = [1, 3]" in stale.form().rich["text/html"]
    assert REPLIES["right"] in repr(stale.check(8))
    assert "For counts = [1, 3]" in repr(stale.check(8))
    fresh = after(CHAPTER, SOLUTION, "counts = [5]", SOLUTION)["exercise"]
    assert questions_in(fresh.form().rich["text/html"])[0].right == 10
    assert "For counts" not in repr(fresh.check(10))


def test_an_input_that_breaks_the_solution_gets_a_sentence_and_no_traceback():
    broken = after(CHAPTER, "counts = 0.5", SOLUTION)["exercise"]
    for said in map(repr, [broken.form(), broken.check(8)]):
        assert "could not be worked out (TypeError)" in said
        assert "secret" not in said
