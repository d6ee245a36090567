"""The commands that read what survived."""

from pathlib import Path

from logwitness.cli.common import Json, print_json, write_rows


def audit(cell: Path, /, *, out: Path | None = None, json: Json = False) -> None:
    """Audit a cell of a run, from its manifest and stores alone.

    Args:
        cell: A folder under cells/ of a run made with --out.
        out: A JSON Lines file to write, with a row for each episode.
    """
    from logwitness.auditor.cell import audit_cell
    from logwitness.report.audit import show_audit

    result = audit_cell(cell)
    if out:
        write_rows(out, result.rows(), [cell / "stores", cell / "truth", cell / "manifest.json"])
    if json:
        print_json(result.summary())
    else:
        print(show_audit(result.summary()))
