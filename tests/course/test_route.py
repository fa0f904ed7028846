"""The core route, the course that is built on it, and the edition to cite."""

import re
import tomllib

import pytest
import yaml
from chapters import PATHS, ROOT, cells_of

CONFIG = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
ROUTE = [
    int(page.split("/")[1][:2]) for page in CONFIG["sphinx"]["config"]["core_route"]
]
CHAPTERS = [int(path.name[:2]) for path in PATHS if path.name[0].isdigit()]
WELCOME = (ROOT / "book" / "welcome.md").read_text("utf-8")
TEACHERS = (ROOT / "book" / "teachers.md").read_text("utf-8")


def linked(markdown):
    return [int(n) for n in re.findall(r"[(/](\d\d)-[\w-]+\.ipynb", markdown)]


def prose(chapter):
    cells = cells_of(f"{chapter:02}")
    said = (o.get("data", {}) for c in cells for o in c.get("outputs", []))
    typed = [cell.source for cell in cells if cell.cell_type == "markdown"]
    return "\n".join(typed + [data.get("text/markdown", "") for data in said])


def needs(chapter):
    return set(linked(re.search(r"\*\*You need:\*\*.*", prose(chapter))[0]))


def hours(chapters, exercises):
    stated = r"\*\*Time:\*\* about (\d+) minutes, and (\d+) more for the exercises"
    times = (re.search(stated, prose(chapter)).groups() for chapter in chapters)
    return sum(int(read) + int(work) * exercises / 3 for read, work in times) / 60


@pytest.mark.parametrize("chapter", ROUTE)
def test_a_chapter_on_the_route_needs_only_those_before_it(chapter):
    before = set(ROUTE[: ROUTE.index(chapter)])
    borrowed = re.findall(r"(?i)chapter (\d+)'s", prose(chapter))
    assert needs(chapter) | set(map(int, borrowed)) <= before


@pytest.mark.parametrize("chapter", ROUTE)
def test_a_notebook_on_the_route_leads_to_the_next_one(chapter):
    leads_to = linked("".join(re.findall(r"\[Next\]\(.*?\)", prose(chapter))))
    assert leads_to == ROUTE[ROUTE.index(chapter) + 1 :][:1]


def test_the_front_page_lists_the_route_and_adds_up_the_times():
    section = WELCOME.partition("### The core route")[2].partition("### ")[0]
    assert linked(section) == ROUTE
    assert "about six hours" in section
    assert round(hours(ROUTE, exercises=1)) == 6
    assert f"about {hours(CHAPTERS, exercises=3):.0f} hours" in WELCOME


def test_the_courses_readings_cover_the_route_in_order_and_in_the_stated_hours():
    weeks = re.findall(r"(?m)^\| \d \| \[Lesson.*? \| (.*) \| ([\d.]+) \|$", TEACHERS)
    assert len(weeks) == 4
    read = []
    for readings, stated in weeks:
        assert round(4 * hours(linked(readings), exercises=1)) / 4 == float(stated)
        for chapter in linked(readings):
            assert needs(chapter) <= set(read)
            read.append(chapter)
    assert [chapter for chapter in read if chapter in ROUTE] == ROUTE


def test_each_plan_fills_its_time():
    totals = {}
    for section in re.split(r"(?m)^#+ ", TEACHERS):
        if "| Minutes |" in section:
            minutes = re.findall(r"(?m)^\| (\d+) \|", section)
            totals[section.partition("\n")[0]] = sum(map(int, minutes))
    assert totals.pop("In 20 minutes") == 20
    assert totals.pop("A full lab") == 180
    assert set(totals.values()) == {90}


def test_every_citation_names_this_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    book = citation["preferred-citation"]
    assert citation["version"] == book["version"] == project["version"]
    assert (book["title"], citation["license"]) == (CONFIG["title"], project["license"])
    [author] = book["authors"]
    assert author["name"] in (ROOT / "LICENSE").read_text("utf-8")
    cited = f"{author['name']} ({book['year']}). *{book['title']}*"
    assert f"{cited}, version {project['version']}." in WELCOME
