"""The cells of a table as its file holds them, before any is interpreted."""

import datetime
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Grid:
    """What the reader of either file format returns."""

    header: list[str]
    # Indexed by row number, with columns 0, 1, ... A cell is text, a number, or NaN if empty.
    body: pd.DataFrame
    notes: tuple[str, ...] = ()
    separator: str | None = None  # None for a workbook
    decimal: str | None = None  # the mark with which cells were already made numbers


def cell_text(cell: object) -> str:
    """Spell a cell as a CSV file of the same table would."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell)
