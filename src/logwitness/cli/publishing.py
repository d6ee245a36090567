"""The commands that turn a finished run into something to hand round."""

from pathlib import Path
from typing import Literal

import logwitness
from logwitness.base.text import count, printable
from logwitness.cli.common import RunPath, Switch, write_report


def report(run: RunPath, /) -> None:
    """Turn a finished run into one HTML file that works offline.

    It writes RUN/report.html, and each chart as SVG and PNG in RUN/charts.
    """
    write_report(run, None, json=False)


def export(run: RunPath, /, *, out: Path | None = None, format: Literal["csv", "jsonl"] = "csv") -> None:
    """Turn a finished run into a data set: its episodes, its metrics for each seed, and a data card.

    Args:
        out: Write the data set to this folder. The default is RUN/dataset.
        format: Write the two tables in this format.
    """
    folder, episodes = logwitness.export(run, out, format)
    print(printable(f"Wrote {episodes:,} episodes, the per-seed metrics and a data card to {folder}"))


def remove_stores(run: RunPath, /, *, force: Switch = False) -> None:
    """Remove a run's records from PostgreSQL, Redis or S3, and keep its folder.

    Args:
        force: Also remove the records of the run that this folder was copied or moved from.
    """
    removal = logwitness.remove_stores(run, force=force)
    print(f"Removed {count(removal.removed, 'store')}.")
    if removal.not_found:
        print(f"Did not find {removal.not_found:,}: never made, already removed, or not where the URL now leads.")
    if removal.left_alone:
        print(f"Left {removal.left_alone:,} of the folder that this was copied or moved from. --force removes those.")
