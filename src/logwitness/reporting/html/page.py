"""The parts that a page is made of, and the page itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from logwitness import __version__
from logwitness.auditor.explanation import Explanation
from logwitness.base.estimate import Estimate
from logwitness.base.output import REPORT_MARK, OutputFile
from logwitness.base.text import printable
from logwitness.reporting.explanation import review_rows, show_labels
from logwitness.reporting.html.chart import NARROW, WIDE, Chart
from logwitness.reporting.html.diagram import BOX_WIDTH, TopologyDiagram
from logwitness.reporting.terms import TERMS

MAX_TABLE_ROWS = 1000


@dataclass(frozen=True)
class Figure:
    """A table cell that shows an estimate, and carries its exact numbers for whoever reads the page by program."""

    text: str
    estimate: Estimate | None


@dataclass(frozen=True)
class Badge:
    """Passes, fails or cannot tell, each with a colour, a sign and a border of its own."""

    standing: str
    where: str = ""


@dataclass(frozen=True)
class Noted:
    """A table cell with a note in small print under its text."""

    text: str
    note: str


TableCell = str | Figure | Badge | Noted


@dataclass
class Table:
    name: str
    header: list[str]
    rows: list[Sequence[TableCell]]
    labels: int = 1
    folded: str = ""
    """If given, the table starts closed under this title."""


@dataclass
class TopologyCard:
    name: str
    diagram: TopologyDiagram
    faults: list[str]
    weak_points: Table


@dataclass(frozen=True)
class EpisodeCard:
    title: str
    told: Explanation


@dataclass(frozen=True)
class Code:
    text: str
    folded: str = ""


@dataclass(frozen=True)
class Advice:
    """The recommendation that a page opens with."""

    badge: Badge | None
    paragraphs: list[str]
    standings: Table | None


Block = str | list[str] | Chart | Table | TopologyCard | EpisodeCard | Code | None


@dataclass
class Page:
    title: str
    answer: list[str | list[str]]
    """The conclusion: paragraphs, and lists of points."""
    notes: list[str] = field(default_factory=list)
    sections: dict[str, list[Block]] = field(default_factory=dict)
    terms: dict[str, str] = field(default_factory=dict)
    """Words to explain besides the general ones. Only those that the page uses are listed."""
    advice: Advice | None = None

    def add(self, heading: str, intro: str, *parts: Block) -> None:
        """Add a section, unless there is nothing in it."""
        if shown := [part for part in parts if part]:
            self.sections[heading] = [intro, *shown] if intro else [*shown]

    @property
    def charts(self) -> list[Chart]:
        return [part for parts in self.sections.values() for part in parts if isinstance(part, Chart)]

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        )
        environment.filters["kind"] = lambda part: type(part).__name__
        environment.filters["verbatim"] = lambda text: Markup("\n").join(
            escape(printable(line)) for line in text.split("\n")
        )
        template = environment.get_template("page.html")
        drawn = {chart.name: [Markup(chart.svg(width)) for width in (WIDE, NARROW)] for chart in self.charts}
        values = {
            "page": self,
            "drawn": drawn,
            "labels": show_labels,
            "review": review_rows,
            "most": MAX_TABLE_ROWS,
            "box": BOX_WIDTH,
            "version": __version__,
        }
        body = re.sub("<[^>]*>", " ", template.render(values, terms={}).partition("<main>")[2]).lower()
        used = {
            term: meaning for term, meaning in (TERMS | self.terms).items() if re.search(rf"\b{re.escape(term)}", body)
        }
        return template.render(values, terms=dict(sorted(used.items())))

    def write(self, path: Path) -> None:
        output, html = OutputFile(path, REPORT_MARK), self.html()
        with output.locked(), output.writing() as file:
            file.write(html.encode())


def require_replaceable(path: Path) -> None:
    """Refuse now, before long work, what `Page.write` would refuse at its end."""
    OutputFile(path, REPORT_MARK)
