"""A roster file: the ids of the episodes that were started."""

import csv
import json
import re
from itertools import product
from pathlib import Path
from typing import Any

from logwitness.auditor.readers.keys import USUAL_KEYS
from logwitness.auditor.readers.values import as_id, first_of
from logwitness.base.decoding import decode
from logwitness.base.errors import bad_input
from logwitness.base.text import composed

_HEADERS = (*(key.replace("_", "") for key in USUAL_KEYS["episode"]), "id", "episodes")
_FENCED = re.compile(r"^ *(?:```|~~~).*\n((?s:.*?))(?:^ *(?:```|~~~)|\Z)", re.MULTILINE)
_RULE = re.compile(r"[|:\s]*-[-|:\s]*")  # The line under a Markdown table's header.
_TITLE_ROWS = 10
_REMEDY = "Write one episode id to a line, a JSON list of ids, or a table with a column named `episode`."


def read_roster(path: Path) -> list[str]:
    try:
        text = decode(path.read_bytes()).replace("\ufeff", "").strip()
    except OSError as error:
        raise bad_input(path, f"cannot be read: {error.strerror}", "Give the path of a roster file.") from None
    if "\0" in text:
        raise bad_input(path, "is not text; it may be compressed or a spreadsheet", _REMEDY)
    if fenced := _FENCED.findall(text):
        text = "".join(fenced).strip()
    lines = [line.strip() for line in text.split("\n") if line.strip(" \t,;") and not line.startswith("#")]
    lines = [line for line in lines if not _RULE.fullmatch(line)]
    try:
        if text.startswith(("[", "{")):
            entries = json.loads(text) if text[0] == "[" else [json.loads(line) for line in lines]
            ids = [as_id(_id_in(entry) if isinstance(entry, dict) else entry) for entry in entries]
        else:
            ids = list(_column(lines))
    except (ValueError, RecursionError, csv.Error) as error:
        raise bad_input(path, f"cannot be read as a roster: {error}", _REMEDY) from None
    if not ids or None in ids:
        raise bad_input(path, f"entry {ids.index(None) + 1} has no id" if ids else "the roster is empty", _REMEDY)
    return [composed(str(each)) for each in ids]


def _id_in(entry: dict[str, Any]) -> Any:
    return first_of({_spelling(key): value for key, value in entry.items()}, _HEADERS)


def _spelling(header: str) -> str:
    """Spell `Run Id`, `run-id` and `runId` alike."""
    return re.sub(r"[\W_]", "", header.lower())


def _column(lines: list[str]) -> list[str | None]:
    """A spreadsheet may put a title or a note above the header."""
    for above, delimiter in product(range(min(len(lines), _TITLE_ROWS)), ",;\t|"):
        header = [_spelling(cell) for cell in next(csv.reader([lines[above]], delimiter=delimiter), [])]
        if named := [header.index(name) for name in _HEADERS if name in header]:
            rows = csv.reader(lines[above + 1 :], delimiter=delimiter)
            return [as_id(row[named[0]].strip()) if len(row) > named[0] else None for row in rows]
    if len(lines) > 1 and any(all(delimiter in line for line in lines[-2:]) for delimiter in ",;\t"):
        raise ValueError("it is a table, and no column is named as the episode's")
    return [re.sub(r"^[-*] ", "", line).strip('"') for line in lines]
