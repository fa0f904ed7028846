"""Shows the core route in the sidebar and at each chapter's end, and marks the rest.

The route is `core_route` in `_config.yml`: its chapters, in the order of reading.
"""

import re
from html import escape
from pathlib import PurePosixPath
from typing import Any

from bs4 import BeautifulSoup
from sphinx.application import Sphinx

NUMBERED = re.compile(r"(\d\d)-[\w-]+")


def number(page: str) -> int | None:
    found = NUMBERED.fullmatch(PurePosixPath(page).stem)
    return int(found[1]) if found else None


class RouteOnPage:
    def __init__(self, app: Sphinx, page: str) -> None:
        self.app, self.page, self.route = app, page, app.config.core_route
        self.about = f"{self.address(app.config.root_doc)}#the-core-route"

    def address(self, page: str) -> str:
        return self.app.builder.get_relative_uri(self.page, page)

    def title(self, page: str) -> str:
        return escape(self.app.env.titles[page].astext())

    def link(self, page: str) -> str:
        return f'<a href="{self.address(page)}">{self.title(page)}</a>'

    def steps(self) -> str:
        items = []
        for step in self.route:
            here = ' aria-current="step"' if step == self.page else ""
            named = f'title="{self.title(step)}" aria-label="{self.title(step)}"'
            link = f'href="{self.address(step) or "#"}" {named}{here}'
            items.append(f"<li><a {link}>{number(step)}</a></li>")
        return f'<ol class="fi-steps">{"".join(items)}</ol>'

    def sidebar(self, contents: str) -> str:
        soup, core = (
            BeautifulSoup(contents, "html.parser"),
            set(map(number, self.route)),
        )
        for link in soup.select("a"):
            chapter = number(self.page if link["href"] == "#" else link["href"])
            if chapter and chapter not in core:
                mark = soup.new_tag("span", attrs={"class": "fi-optional"})
                mark.string = "optional"
                link.extend([" ", mark])
        caption = f'<p class="caption"><a href="{self.about}">Core route</a></p>'
        return f'<div class="fi-route">{caption}{self.steps()}</div>{soup}'

    def ending(self) -> str:
        route = f'<a href="{self.about}">core route</a>'
        if self.page not in self.route:
            words = f"This chapter is optional. The {route} has these:"
        elif self.page == self.route[-1]:
            words = f"You have finished the {route}. The other chapters are optional."
        else:
            following = self.route[self.route.index(self.page) + 1]
            words = f"Next on the {route}: <b>{self.link(following)}</b>"
        box = 'class="fi-route d-print-none" aria-label="Core route"'
        return f"<nav {box}><p>{words}</p>{self.steps()}</nav>"


def show_route(app: Sphinx, page: str, template: str, context: dict, _: Any) -> None:
    shown, contents = RouteOnPage(app, page), context["generate_toctree_html"]
    context["generate_toctree_html"] = lambda *args, **options: shown.sidebar(
        str(contents(*args, **options))
    )
    if number(page):
        context["body"] += shown.ending()


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_config_value("core_route", [], "html")
    app.connect("html-page-context", show_route, priority=900)  # after the theme
    return {"parallel_read_safe": True}
