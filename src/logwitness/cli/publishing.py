"""The commands that turn a finished run into something to hand round."""

from pathlib import Path
from typing import Literal

from logwitness.base.text import count, printable
from logwitness.cli.common import write_report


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


def remove_stores(run: Path, /) -> None:
    """Remove a run's records from PostgreSQL, Redis or S3. Its folder stays.

    Args:
        run: A folder made with `run --out`.
    """
    from logwitness.sim.execution.folder import remove_stores as remove

    removed = remove(run)
    print(f"Removed {count(removed, 'store')}." if removed else "This run keeps nothing on a server.")
