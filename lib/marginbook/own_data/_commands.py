"""Each command, from a table to what it prints and writes."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marginbook import _checks, _files
from marginbook._errors import InputError
from marginbook.own_data import _dataset, _document, _exports
from marginbook.own_data._columns import Choices
from marginbook.own_data._result import Question
from marginbook.tables import Dialect, read_table

if TYPE_CHECKING:
    from marginbook.own_data import _margin


@dataclass(frozen=True)
class Request:
    """Which table to read and how, and where the answer goes."""

    table: Path
    dialect: Dialect
    choices: Choices
    out: Path | None
    as_json: bool


def tradeoff(request: Request, question: Question) -> str:
    """Answer "how much accuracy does robustness cost?", and return the text to print."""
    from marginbook.own_data import _regression, _tradeoff_report

    _checks.number("--eps", question.eps, 0, 1e50)
    _checks.number("--within", question.within, 0)
    _checks.integer("--seed", question.seed)
    paths = _exports.destinations(request.out, _exports.TRADEOFF_FILES, request.table)
    data = _read(request)
    if not data.movable.any():
        raise InputError(
            " ".join(["No column can move, so there is no trade-off.", *data.notes])
            + " Keep at least one numeric column out of --fixed."
        )
    if data.classes:
        from marginbook.own_data import _classification

        result = _classification.analyse(data, question)
    else:
        result = _regression.analyse(data, question)
    writers = {
        "front.csv": partial(_exports.write_front, result),
        "coefficients.csv": partial(_exports.write_coefficients, result),
        "worst-case.csv": partial(_exports.write_worst_case, result),
    }
    document = _tradeoff_report.compose(result, request.table.name)
    return _deliver(request, paths, document, "tradeoff.json", result.as_json(), writers)


def margin(request: Request, question: "_margin.Question") -> str:
    """Answer "does Theorem 2 cover this table?", and return the text to print."""
    from marginbook.own_data import _margin, _margin_report

    _checks.number("--error", question.error, 1e-9, 1)
    _checks.number("--delta", question.delta, 0, 1, "()")
    _checks.integer("--seed", question.seed)
    if question.start_scale is not None:
        _checks.number("--start-scale", question.start_scale, 0, 1e6, "(]")
    if question.draws is not None:
        _checks.number("--draws", question.draws, 2, 1e9, "[]")
    if question.sample is not None:
        _checks.integer("--sample", question.sample, 2)
    paths = _exports.destinations(request.out, _exports.MARGIN_FILES, request.table)
    result = _margin.analyse(_read(request), question)
    document = _margin_report.compose(result, request.table.name)
    return _deliver(request, paths, document, "margin.json", result.as_json(), {})


def _read(request: Request) -> _dataset.Dataset:
    table = read_table(request.table, required=[request.choices.target], dialect=request.dialect)
    return _dataset.prepare(table, request.choices)


def _deliver(
    request: Request,
    paths: dict[str, Path],
    document: _document.Document,
    json_name: str,
    record: dict[str, Any],
    writers: dict[str, Any],
) -> str:
    text = json.dumps(record, indent=2, allow_nan=False)
    if paths:
        contents = {_exports.REPORT: _document.as_html(document), json_name: text + "\n"}
        for name, content in contents.items():
            writers[name] = partial(_files.write_atomically, content=content)
        _exports.write(paths, writers)
    if request.as_json:
        return text
    written = "".join(f"\nWrote {path}" for path in paths.values())
    return _document.as_text(document) + (f"\n{written}" if written else "")
