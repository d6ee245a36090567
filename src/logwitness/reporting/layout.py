"""Plain text for an 80-column terminal. Users' text is never read as markup or as control codes."""

import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

from logwitness.base.text import printable

WIDTH = 80
_GAP = "  "


def paragraph(text: str, indent: str = "", hanging: str | None = None, *, anywhere: bool = False) -> str:
    """Only with `anywhere` is a long word broken, which would spoil a path or an id for copying."""
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent if hanging is None else hanging,
        break_on_hyphens=False,
        break_long_words=anywhere,
    )


def table(header: Sequence[str], rows: Sequence[Sequence[object]], labels: int = 1, spare: int = 0) -> str:
    """The first `labels` columns are set left and the rest right. What is too wide goes on in a second table.

    The last `spare` columns are left out instead. A header may have several lines.
    """
    depth = max(title.count("\n") for title in header)
    titles = [("\n" * (depth - title.count("\n")) + title).split("\n") for title in header]
    lines = [[printable(cell) for cell in row] for row in [*zip(*titles, strict=True), *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    parts: list[list[int]] = [list(range(labels))]
    for column in range(labels, len(header)):
        if len(parts[-1]) > labels and sum(widths[n] + len(_GAP) for n in parts[-1]) + widths[column] > WIDTH:
            if column >= len(header) - spare:
                break
            parts.append(list(range(labels)))
        parts[-1].append(column)

    def padded(cell: str, column: int) -> str:
        padding = " " * (widths[column] - cell_len(cell))
        return cell + padding if column < labels else padding + cell

    return "\n\n".join(
        "\n".join(_GAP.join(padded(line[n], n) for n in part).rstrip() for line in lines).lstrip("\n") for part in parts
    )


def sections(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def lines(*parts: str) -> str:
    return "\n".join(part for part in parts if part)
