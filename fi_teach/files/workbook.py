"""The cells of one sheet of an Excel workbook, as its owner sees them.

calamine reads the values. It fills the whole rectangle that they span, so a look at the
sheet's XML first shows how large that is, and which rows are hidden.
"""

import re
import warnings
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pandas as pd
from openpyxl import load_workbook, utils
from python_calamine import CalamineWorkbook

from fi_teach._engine.tables import listed
from fi_teach.files.messages import nearest, option, quoted
from fi_teach.files.sources import Cells, check_size

FILLED_CELL = re.compile(r' r="([A-Z]+)(\d+)"[^>/]*>(?!</)')
HIDDEN_ROW = re.compile(r'row r="(\d+)"[^>]* hidden="(?:1|true)"')
MOST_EMPTY_CELLS = 5_000_000


def sheet_cells(path: Path, sheet: Any, skip: int, mark: str, notes: list) -> Cells:
    """Of the fullest visible sheet, unless one is named. ``mark`` is for decimals."""
    try:
        with ZipFile(path) as archive, path.open("rb") as file:
            check_size(0, 1, sum(part.file_size for part in archive.infolist()))
            name, xml = _chosen(_sheets(archive), sheet, notes)
            _check_sheet(xml, notes)
            book = CalamineWorkbook.from_filelike(file)
            own = book.get_sheet_by_name(name, load_merged_cells=True)
            grid = np.array(own.to_python(skip_empty_area=False), object, ndmin=2)
            if b'formatCode="00' in _part(archive, "styles.xml").replace(b'"00.', b""):
                _restore_zeros(grid, file, name)
    except Exception as error:  # of many kinds, from the zip and the XML in it
        cure = "Save it as .xlsx or CSV, with no password. Unpack a zip archive first."
        fault = f"Cannot read {path.name} as a workbook ({quoted(error)}). {cure}"
        raise ValueError(error if type(error) is ValueError else fault) from None
    for (top, left), (bottom, right) in own.merged_cell_ranges or []:
        # A title or a remark that is merged across the table is still one cell.
        if top < bottom or (grid[top : top + 1] != "").sum() > 1:
            merged = grid[top : bottom + 1, left : right + 1]
            merged[:] = merged[:1, :1]
    texts = pd.DataFrame(np.frompyfunc(_as_text, 2, 1)(grid, mark), dtype=str)[skip:]
    return [texts[n] for n in texts], pd.Series(texts.shape[1], texts.index + 1), ""


def _as_text(value: Any, mark: str) -> str:
    """A number gets a fourth decimal if it has three, so it is read in only one way."""
    text = str(value)
    own = text.removesuffix(".0").replace(".", mark) + "0" * (text[-4:-3] == ".")
    return own if isinstance(value, float) else text


def _part(archive: ZipFile, ending: str) -> bytes:
    """The part whose name ends so, or nothing."""
    return b"".join(archive.read(n) for n in archive.namelist() if n.endswith(ending))


def _sheets(archive: ZipFile) -> dict[str, tuple[bool, str]]:
    """For each sheet, whether it is visible, and its XML."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): link.attrib["Target"].lstrip("/") for link in links}
    sheets, book = {}, ElementTree.fromstring(archive.read("xl/workbook.xml"))
    for sheet in book.iterfind(".//{*}sheet"):
        xml = _part(archive, parts[next(v for k, v in sheet.items() if "}id" in k)])
        is_visible = sheet.get("state", "visible") == "visible"
        sheets[sheet.attrib["name"]] = is_visible, xml.decode()
    return sheets


def _chosen(sheets: dict, wanted: str | int | None, notes: list) -> tuple[str, str]:
    """A sheet's name and XML."""
    by_position = {str(position): name for position, name in enumerate(sheets)}
    name = wanted if wanted in sheets else by_position.get(str(wanted))
    if wanted is None:
        name = max(sheets, key=lambda n: (sheets[n][0], sheets[n][1].count("c><")))
    if name is None:
        raise ValueError(f"No {option('sheet')} {wanted!r}. {nearest(wanted, sheets)}")
    if others := listed((other for other in sheets if other != name), quote=quoted):
        notes.append(f"Read {quoted(name)} as the {option('sheet')}, not {others}.")
    return str(name), sheets[name][1]


def _check_sheet(xml: str, notes: list[str]) -> None:
    height, letters, n_filled = 1, "  A", 0
    for n_filled, cell in enumerate(FILLED_CELL.finditer(xml)):  # noqa: B007
        height, letters = max(height, int(cell[2])), max(letters, cell[1].rjust(3))
    check_size(height - 1, width := utils.column_index_from_string(letters.strip()))
    if height * width - 10 * n_filled > MOST_EMPTY_CELLS:
        raise ValueError(f"Delete the stray cells out to {letters.strip()}{height}.")
    if hidden := HIDDEN_ROW.findall(xml):
        notes.append(f"Read the hidden rows like any other: {listed(hidden)}.")


def _restore_zeros(grid: np.ndarray, file: BinaryIO, name: str) -> None:
    """A column that is formatted 00000 holds codes. calamine gives no formats."""
    with warnings.catch_warnings(action="ignore"):  # of styles that openpyxl lacks
        rows = load_workbook(file, read_only=True)[name].iter_rows(max_row=50)
        formats = {(c.column - 1, c.number_format) for r in rows for c in r if c.value}
    for at, zeros in (pair for pair in formats if re.fullmatch("00+", pair[1])):
        shown = f"{{:0{len(zeros)}.0f}}".format
        grid[:, at] = [shown(v) if type(v) in (int, float) else v for v in grid[:, at]]
