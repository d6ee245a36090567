"""A finished run as a data set: episodes, per-seed metrics and a data card."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, get_args

import msgspec

from logwitness.auditor.cell_audit import any_unknown
from logwitness.auditor.fields.manifest import read_manifest
from logwitness.auditor.policy.overview import ALL_LABELS
from logwitness.base.errors import bad_input, quote
from logwitness.base.output import Output
from logwitness.base.units import show_value
from logwitness.reporting.data_card import CARD_MARK, data_card
from logwitness.sim.execution.folder import RunFolder
from logwitness.sim.execution.truth import TrueEpisode, read_first_skips, read_skips
from logwitness.sim.results.model import Results

Format = Literal["csv", "jsonl"]
CARD = "README.md"
_TABLE_MARK = rb'{"topology":"[^\n]*","parameters":{|\xef\xbb\xbftopology,'

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_LEFT_AS_TEXT = re.compile(r"\s*[=+\-@＝＋－＠']|[\t\r]|[\d\s.,:/%eE+-]*\d[\d\s.,:/%eE+-]*$|(?i:true|false)$")  # noqa: RUF001


class Dataset(NamedTuple):
    """What an export wrote."""

    folder: Path
    episodes: int


def export(run: str | os.PathLike[str], out: str | os.PathLike[str] | None = None, format: Format = "csv") -> Dataset:
    """Write a run's episodes, its metrics for each seed, and a data card.

    Args:
        run: A folder made by `run` with `out`, which kept its stores.
        out: Where to write; by default `dataset` in the run's folder.
        format: The format of the two tables, `csv` or `jsonl`.

    Raises:
        InputError: If the run is not whole, or if a file in the way is not ours or has been changed.
    """
    if format not in get_args(Format):
        raise bad_input("format", f"unknown format {quote(format)}", "Use csv or jsonl.")
    folder, to = RunFolder(Path(run)), Path(run, "dataset") if out is None else Path(out)
    run_file, results = folder.read()
    cells = folder.kept_cells(results)
    if any(path.is_file() for path in (to, *to.parents)):
        raise bad_input(to, "is a file, or lies inside one", "Give --out a new or empty folder.")
    episodes_path, metrics_path, card_path = to / f"episodes.{format}", to / f"metrics.{format}", to / CARD
    output = Output(to)
    for path, mark in ((episodes_path, _TABLE_MARK), (metrics_path, _TABLE_MARK), (card_path, CARD_MARK)):
        output.presume_ours(path, mark)
        output.require_replaceable(path)

    episodes = sum(results.first_row(outcome).episodes for outcome in results.outcomes)
    card = data_card(run_file, results, format, episodes, _left_out(folder, cells, results))
    metrics = list(_metrics(results))
    with output.locked():
        with output.writing(episodes_path) as file:
            _write_table(file, _episodes(folder, cells), _episode_columns(cells), format)
        with output.writing(metrics_path) as file:
            _write_table(file, metrics, _keys(metrics), format)
        output.write(card_path, card.encode())
    return Dataset(to, episodes)


def _left_out(folder: RunFolder, cells: Sequence[Path], results: Results) -> list[str]:
    """List the rules of the run that this installation cannot apply again."""
    known = folder.audit_as_scored(cells[0]).verdicts
    return [row.rule for row in results.rows_of(results.outcomes[0]) if row.rule not in known]


def _episodes(folder: RunFolder, cells: Sequence[Path]) -> Iterator[dict[str, Any]]:
    for cell in cells:
        audit = folder.audit_as_scored(cell)
        manifest = audit.manifest
        setting = {"topology": manifest.topology, "parameters": manifest.parameters, "seed": manifest.seed}
        for row, truth in zip(audit.rows(), read_skips(cell, manifest.roster.count), strict=True):
            row.pop("checkpoints", None)  # The data set is about the roles' duties, as the run's metrics are.
            yield {
                **setting,
                **row,
                "episode": int(row["episode"]),
                "unjudgeable": any_unknown(row["duties"]),
                "truth": _truth(truth),
            }


def _truth(episode: TrueEpisode) -> dict[str, Any]:
    lists = {"skippers": episode.skippers, "lied": episode.lied, "erased": episode.erased}
    written = {key: list(roles) for key, roles in lists.items() if roles is not None}
    return {"gap": bool(episode.skipped), "skipped": episode.skipped, **written}


def _episode_columns(cells: Sequence[Path]) -> list[str]:
    """Cells may differ in roles and rules, and only a gap names its blame, so the columns come from the manifests."""
    columns: dict[str, None] = {}
    for cell in cells:
        manifest = read_manifest(cell)
        duties, graph, truth = manifest.duties, manifest.graph, _truth(read_first_skips(cell))
        parts = ("finding", "fields_done", "fields_not_done", "receipt")
        calls = ("verdict", "probability", "blame", "blame_probability")
        columns |= dict.fromkeys(
            [
                "topology",
                *(f"parameters.{name}" for name in manifest.parameters),
                *("seed", "episode", *(f"truth.{key}" for key in truth), "unjudgeable"),
                *(f"duties.{duty}.{part}" for duty in duties for part in parts),
                *(f"duties.{duties[duty]}.receipts.{duties[by]}" for duty, by in graph.receipts if not graph.is_chain),
                *(f"verdicts.{rule}.{part}" for rule in manifest.rules for part in calls),
                *(f"trajectory.{name}" for name in ALL_LABELS if manifest.policy),
            ]
        )
    return list(columns)


def _metrics(results: Results) -> Iterator[dict[str, Any]]:
    for row in results.results:
        for values in row.per_seed:
            yield {"topology": row.topology, "parameters": row.parameters, "rule": row.rule, **values}


def _keys(rows: Iterable[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in _flat(row)))


def _flat(row: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in row.items():
        if isinstance(value, dict) and prefix != "parameters.":
            flat.update(_flat(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def _csv_cell(value: object) -> object:
    if value is None or (isinstance(value, int | float) and not isinstance(value, bool)):
        return value
    if isinstance(value, bool):
        return show_value(value)
    text = "|".join(map(show_value, value)) if isinstance(value, list) else show_value(value)
    return f"'{text}" if _NOT_LEFT_AS_TEXT.match(text) else text


def _write_table(file: BinaryIO, rows: Iterable[dict[str, Any]], columns: list[str], form: Format) -> None:
    if form == "jsonl":
        file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)
        return
    # The byte order mark is what tells Excel that the file is UTF-8.
    with io.TextIOWrapper(file, encoding="utf-8-sig", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(columns)
        writer.writerows([_csv_cell(flat.get(column)) for column in columns] for flat in map(_flat, rows))
