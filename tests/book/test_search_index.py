"""What the build gives the site's search, and what it does without npm."""

import runpy
from types import SimpleNamespace
from unittest import mock

import pytest
from chapters import ROOT

extension = runpy.run_path(ROOT / "book/_ext/section_search.py")


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("Also called one (ONE), two, or three. See chapter 9.", "one ONE two three"),
        ("XGBoost calls it weight, and LightGBM calls it split.", "weight split"),
        ("MDI, also called one or two, so it is short.", "one two MDI"),
        ("It is not the ratio, which is called risk. Those are called useful.", ""),
    ],
)
def test_a_glossary_entry_gives_its_other_names(text, others):
    assert extension["names"]("Term", text) == ["Term", *others.split()]


@pytest.mark.parametrize(
    ("npm", "cause"), [(None, "npm is not installed"), ("exit 1", "`npm ci` failed")]
)
def test_without_the_library_sphinxs_search_stays(tmp_path, monkeypatch, npm, cause):
    monkeypatch.setenv("PATH", str(tmp_path))
    if npm:
        (tmp_path / "npm").write_text(f"#!/bin/sh\n{npm}\n")
        (tmp_path / "npm").chmod(0o755)
    index = tmp_path / "html" / "searchindex.js"
    index.parent.mkdir()
    index.write_text("Sphinx's")
    app = mock.Mock(outdir=index.parent, env=SimpleNamespace(found_docs=[]))
    app.builder.format = "html"
    with mock.patch("sphinx.util.logging.getLogger") as logger:
        extension["write_search"](app, None)
    [(level, [message], _)] = logger().method_calls
    assert level == "info"
    assert cause in message
    assert index.read_text() == "Sphinx's"
