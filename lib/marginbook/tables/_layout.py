"""Tell a table's own rows and columns from what people put around them."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from marginbook.tables import _delimited, _header, _numbers
from marginbook.tables._column import Column
from marginbook.tables._grid import Grid

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe:?|gesamt:?|average:?|mean:?", re.IGNORECASE)


def name_columns(grid: Grid, as_text: bool, notes: list[str]) -> dict[str, Column]:
    """Pair names with cells. A column with neither is dropped, and no name is used twice."""
    header = [_header.tidy(name) for name in grid.header]
    header[0] = header[0].removeprefix("# ")  # as numpy.savetxt writes it
    body = grid.body.reindex(columns=range(max(len(header), grid.body.shape[1])))
    last_named = max(index for index, name in enumerate(header) if name or index == 0)
    columns: dict[str, Column] = {}
    for index, name in enumerate(header + [""] * (body.shape[1] - len(header))):
        column = Column.of(body[index], as_text)
        if not name and not column.filled().any():
            continue
        if index > last_named and grid.separator:
            raise _delimited.too_many_cells(body.index[column.filled().argmax()], grid.separator)
        unique = name or f"column {index + 1}"
        while unique in columns or (unique != name and unique in header):
            unique = f"{unique} ({index + 1})"
        if name and unique != name:
            notes.append(f"The name {name!r} is used again, for what is here called {unique!r}.")
        columns[unique] = column
    return columns


def data_rows(
    columns: dict[str, Column], rows: NDArray[np.int64], as_text: bool, notes: list[str]
) -> NDArray[np.bool_]:
    """Mark all rows but blank ones, copies of the header, units, and totals or footnotes."""
    counts = np.zeros(len(rows), dtype=np.int32)
    repeats = np.ones(len(rows), dtype=bool)
    for name, column in columns.items():
        counts += column.filled()
        if repeats.any():
            repeats &= column.among({name.casefold()})
    keep = (counts > 0) & ~repeats
    if repeats.any():
        notes.append(f"Skipped each repeat of the column names, first in row {rows[repeats][0]}.")
    if as_text:
        return keep
    used = np.flatnonzero(keep)
    if len(used) > 2 and _holds_units(columns.values(), *used[:3]):
        keep[used[0]] = False
        notes.append(f"Skipped row {rows[used[0]]}, which has only words, as a row of units.")
    for index in used[:-11:-1]:
        first = next(column for column in columns.values() if column.filled()[index])
        word = first.word(index)
        alone = counts[index] == 1 and len(columns) > 1 and re.search(r"[^\W\d_]{2}", word)
        total = _TOTAL.fullmatch(word) and first.among({word.casefold()}).sum() == 1
        if not (alone or total):
            break
        keep[index] = False
        kind = "a note" if alone else "a summary"
        notes.append(f"Skipped row {rows[index]}, {_header.quoted(word)}, as {kind} of the table.")
    return keep


def _holds_units(columns: Collection[Column], row: int, *below: int) -> bool:
    """Say whether `row` has no number, but words above several columns of numbers."""

    def number(column: Column, index: int) -> bool:
        values = (column.numbers[index], *(_numbers.parse(column.word(index), m) for m in ".,"))
        return not np.isnan(values).all()

    if any(number(column, row) for column in columns):
        return False
    labelled = [c for c in columns if c.word(row).casefold() not in _numbers.MISSING_NUMBER]
    return sum(all(number(column, index) for index in below) for column in labelled) > 1
