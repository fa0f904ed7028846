"""The cells of a text file, and the table in a Parquet file, within the limits."""

import bz2
import csv
import gzip
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from fi_teach._engine.tables import listed
from fi_teach.files.messages import option, quoted
from fi_teach.verdicts import plan

# The first wins a tie. A comma comes last, since it is common inside cells too.
SEPARATORS = "\t;|,"
OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
LONGEST_LINE, MOST_BYTES = 10_000_000, 2_000_000_000
#: A file's columns as text, with "" in empty cells; how many cells each row has, by
#: its number in the file; and the separator, which is "" for a workbook.
Cells = tuple[list[pd.Series], pd.Series, str]


def text_cells(path: Path, separator: str | None, encoding: str, skip: int) -> Cells:
    """CSV and its relatives, which may be compressed."""
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding=encoding) as f:
            return _parsed(f, separator, skip)
    except (UnicodeError, LookupError) as error:
        cure = f"Set {option('encoding')}, such as cp1252 or utf-16 from Windows."
        raise ValueError(f"{path.name} is not {encoding}: {error}. {cure}") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise ValueError(f"Cannot read {path.name}: {error}.") from None


def _parsed(file: TextIO, separator: str | None, skip: int) -> Cells:
    n_lines, signs = _counted(file)
    head = list(islice(_below(file, skip), 1000))
    if head and (hint := re.fullmatch(r'\ufeff?"?sep=(.)"?\n', head[0])):
        separator, skip = separator or hint[1], skip + 1
    mark = separator or max(SEPARATORS, key=partial(_evenness, head))
    widths = np.full(n_lines, _widths(head, mark).max(initial=1))
    if skip or signs['"'] or signs[mark] != (widths - 1).sum():  # they may differ
        widths = _widths(_below(file, skip), mark)
    if skip + len(widths) < n_lines:  # a stray quote may have swallowed some rows
        _widths(_below(file, skip), mark, strict=True)
    check_size(len(widths) - 1, width := widths.max(initial=1))
    read = partial(pd.read_csv, sep=mark, skipinitialspace=True, names=range(width))
    as_written = {"na_filter": False, "skip_blank_lines": False, "low_memory": False}
    # A name keeps its column as text, and five times as fast as asking for text does.
    table = read(_below(file, skip), **as_written)
    if not all(dtype.kind == "O" for dtype in table.dtypes):
        table = read(_below(file, skip), dtype=str, **as_written)
    return [table[n] for n in table], pd.Series(widths, table.index + skip + 1), mark


def _counted(file: TextIO) -> tuple[int, Counter]:
    """The lines and the signs, from a pass that keeps nothing and stops at a limit."""
    signs, n_bytes = Counter[str](), 0
    for block in iter(partial(file.read, LONGEST_LINE), ""):
        if "\0" in block:
            raise UnicodeError("it has null bytes")
        if len(block) == LONGEST_LINE and "\n" not in block:
            raise OSError(f"a line has over {LONGEST_LINE:,} characters")
        signs.update({s: block.count(s) for s in SEPARATORS + '"\n' if s in block})
        width = max(signs[sign] for sign in SEPARATORS) // (signs["\n"] + 1)
        n_bytes += len(block)
        check_size(signs["\n"] - 1, min(width, plan.MOST_FEATURES), n_bytes)
    return signs["\n"] + (n_bytes > 0 and not block.endswith("\n")), signs


def _below(file: TextIO, skip: int) -> TextIO:
    """The file again, from after that many lines."""
    file.seek(0)
    next(islice(file, skip, skip), None)
    return file


def _widths(lines: Iterable[str], mark: str, strict: bool = False) -> np.ndarray:
    """Each row's number of cells. A huge line is cut short, as ``csv`` requires."""
    words, widths = re.compile(f'[^"\n{re.escape(mark)}]+'), list[int]()
    cut = (line if len(line) < 50_000 else words.sub("x", line) for line in lines)
    rows = csv.reader(cut, delimiter=mark, skipinitialspace=True, strict=strict)
    try:
        widths.extend(map(len, rows))
    except csv.Error:
        raise OSError(f"row {len(widths) + 1:,} has a stray quotation mark") from None
    return np.array(widths, int)


def _evenness(lines: list[str], separator: str) -> float:
    """How many rows the separator cuts into the same number of cells."""
    counts = np.bincount(_widths(lines, separator), minlength=3)
    # A file that nothing cuts has one column, and is read with commas.
    return even if (even := counts[2:].max()) > counts[1] / 2 else -(separator != ",")


def parquet_table(path: Path, missing: list[str], notes: list[str]) -> pd.DataFrame:
    """With the types that it was saved with, and its index unless that only counts."""
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise ValueError(f"{path.name} is Parquet: pip install pyarrow.") from None
    try:
        check_size((size := parquet.read_metadata(path)).num_rows, size.num_columns)
        table = pd.read_parquet(path)
    except (ArrowException, OSError) as error:
        raise ValueError(f"Cannot read {path.name}: {quoted(error)}.") from None
    only_counts = table.index.dtype.kind in "iu" and not table.index.name
    table = table.reset_index(drop=only_counts or set(table.index.names) <= set(table))
    for name, column in list(table.items()):
        held = pd.api.types.infer_dtype(column)
        if held in ("bytes", "mixed", "unknown-array"):
            del table[name]
            notes.append(f"Left out {listed([name])}, which holds lists or bytes.")
        elif held in ("time", "timedelta64"):
            table[name] = pd.to_timedelta(column.astype("string")) / pd.Timedelta("1m")
        elif held in ("decimal", "date"):
            table[name] = column.astype("datetime64[s]" if held == "date" else float)
    codes = pd.to_numeric(missing, errors="coerce")
    return table.mask(table.isin([*missing, *codes])) if missing else table


def check_size(n_rows: int, n_columns: int, n_bytes: int = 0) -> None:
    """Empty rows and cells count, and bytes once they are unpacked."""
    # One column is the target.
    if plan.is_past(n_rows, n_columns - 1) or n_bytes > MOST_BYTES:
        raise ValueError(
            f"The file is past the limit of {plan.MOST_ROWS:,} rows, "
            f"{plan.MOST_FEATURES:,} features, {plan.MOST_CELLS:,} cells, filled or "
            f"empty, or {MOST_BYTES:,} bytes when unpacked. Save a part of it."
        )
