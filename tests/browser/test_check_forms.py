"""The form under an exercise, as a reader meets it. It must reply as Python does."""

import json
from html import escape

import pytest
from axe_playwright_python.sync_playwright import Axe
from built_site import SITE
from chapters import PATHS, forms_of, questions_in
from playwright.sync_api import expect

from fi_teach.show.questions import REPLIES

ODD = [
    "",
    " ",
    "half",
    "1/0",
    "0.4.9",
    "1 1/2",
    "1e999",
    "٤",
    "0",
    "1",
    "−1",
    "–1",
    "1e–1",
    "100",
    "0.",
    "<b>",
]
ANSWER_EACH = """(form, [name, place, answers]) => answers.map((answer) => {
  form.elements[name].value = answer;
  form.requestSubmit();
  return form.querySelectorAll("[role=status]")[place].lastChild.textContent;
})"""


def attempts(asked):
    if asked.options:
        return asked.options
    exact = [asked.right, *asked.slips.values()]
    off = [0, asked.within, -asked.within, 0.004, -0.011, 0.02 * asked.right]
    return ODD + [
        text
        for value in [each + gap for each in exact for gap in off]
        for places in range(5)
        for text in [
            f"{value:.{places}f}",
            f"{100 * value:.{places}f}",
            f" {100 * value:.{places}f} %".replace(".", ","),
            f"{value:.{places}E}".replace("-", "–"),
            f"{48 * value:.{places}f} / 48",
        ]
    ]


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_the_browser_replies_as_python_does(open_page, tmp_path, path):
    forms, alone = forms_of(path.name), tmp_path / "forms.html"
    alone.write_text("\ufeff" + "".join(forms), "utf-8")
    shown = open_page(alone).locator("fi-check form").all()
    for form, html in zip(shown, forms, strict=True):
        for place, asked in enumerate(questions_in(html)):
            answers = attempts(asked)
            replies = form.evaluate(ANSWER_EACH, [asked.name, place, answers])
            expected = [asked.reply(answer).replace("`", "") for answer in answers]
            assert replies == expected


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_reader_can_answer_by_keyboard_on_a_phone(open_page, theme):
    page = open_page(SITE / "notebooks" / "01-gini.html", theme=theme)
    first, second, _ = page.locator("fi-check").all()
    box = first.get_by_role("textbox", name="The bucket's Gini impurity")
    box.focus()
    page.keyboard.type("3/8\n")
    expect(first.get_by_role("status")).to_contain_text("the two draws match")
    box.fill("62,5 %")
    expect(first.get_by_role("status")).to_be_empty()  # it was about the old answer
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(first.get_by_role("status")).to_contain_text(REPLIES["right"])

    second.get_by_role("group", name="more impure").get_by_role("radio").first.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(second.get_by_role("status")).to_contain_text(REPLIES["slip"])

    expect(page.locator("details.solution[open]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    faults = Axe().run(page, context="fi-check", options={"preload": False})
    assert faults.violations_count == 0, faults.generate_report()
    page.emulate_media(media="print")
    expect(page.locator("fi-check:visible")).to_have_count(0)


def test_answers_survive_a_reload_each_in_its_own_form(open_page):
    page = open_page(SITE / "notebooks" / "01-gini.html")
    first, second, third = page.locator("fi-check").all()
    first.get_by_role("textbox").first.fill("5/8")
    second.get_by_role("radio").last.check()
    page.reload()
    expect(first.get_by_role("textbox").first).to_have_value("5/8")
    expect(second.get_by_role("radio").last).to_be_checked()
    expect(third.get_by_role("textbox").first).to_have_value("")


def test_a_form_works_where_nothing_can_be_stored(open_page, tmp_path):
    form = escape(forms_of("01")[0])
    alone = tmp_path / "sandbox.html"
    frame = f'<iframe sandbox="allow-scripts allow-forms" srcdoc="{form}"></iframe>'
    alone.write_text(f"\ufeff{frame}", "utf-8")
    inside = open_page(alone).frame_locator("iframe")
    inside.get_by_role("textbox").first.fill("5/8")
    inside.get_by_role("button").click()
    expect(inside.get_by_role("status").first).to_contain_text(REPLIES["right"])


def test_no_hint_is_in_the_search_index_or_a_pages_source():
    index = (SITE / "searchindex.js").read_text("utf-8")
    assert "customElements" not in index
    for path in PATHS:
        page = (SITE / "notebooks" / f"{path.stem}.html").read_text("utf-8")
        forms = forms_of(path.name)
        assert page.count("<fi-check ") == len(forms)
        hints = [hint for form in forms for q in questions_in(form) for hint in q.slips]
        assert [h for h in hints if h in page or json.dumps(h)[1:-1] in index] == []
