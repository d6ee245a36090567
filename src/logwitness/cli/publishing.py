"""The commands that turn a finished run into something to hand round."""

from pathlib import Path
from typing import Literal

from logwitness.base.text import count, printable
from logwitness.cli.common import Switch, write_report


def report(run: Path, /) -> None:
    """Write RUN/report.html, one file that works offline, and its charts as SVG and PNG in RUN/charts.

    Args:
        run: A folder made with run --out.
    """
    write_report(run, None, json=False)


def export(run: Path, /, *, out: Path | None = None, format: Literal["csv", "jsonl"] = "csv") -> None:
    """Write a run's episodes, per-seed metrics and a data card.

    Args:
        run: A folder made with run --out.
        out: Where to write; by default RUN/dataset.
        format: The format of the two tables.
    """
    from logwitness.reporting.export import export as write

    folder, episodes = write(run, out, format)
    print(printable(f"Wrote {episodes:,} episodes, the per-seed metrics and a data card to {folder}"))


def remove_stores(run: Path, /, *, force: Switch = False) -> None:
    """Remove a run's records from PostgreSQL, Redis or S3. Its folder stays.

    Args:
        run: A folder made with run --out.
        force: Also remove the stores of the folder that this one was copied or moved from.
    """
    from logwitness.sim.execution.removal import remove_stores as remove

    removal = remove(run, force=force)
    print(f"Removed {count(removal.removed, 'store')}.")
    if removal.not_found:
        print(f"Did not find {removal.not_found:,}: never made, already removed, or not where the URL now leads.")
    if removal.left_alone:
        print(f"Left {removal.left_alone:,} of the folder that this was copied or moved from. --force removes those.")
