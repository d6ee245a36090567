"""The parts that a page is made of, and the page itself."""

from dataclasses import dataclass, field
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from logwitness import __version__
from logwitness.auditor.explanation import Explanation
from logwitness.base.estimate import Estimate
from logwitness.base.output import REPORT_MARK, OutputFile
from logwitness.base.text import printable
from logwitness.reporting.explanation import show_labels
from logwitness.reporting.html.chart import NARROW, WIDE, Chart
from logwitness.reporting.html.diagram import BOX_WIDTH, Diagram

MAX_TABLE_ROWS = 1000

TERMS = {
    "episode": "One task, from its start to its report.",
    "duty": "A step that an agent must not skip. A checkpoint is one too.",
    "gap": "An episode in which a duty was skipped. A missing record is a hole, never a gap.",
    "topology": "A log architecture: its stores, the routes to them, and their faults.",
    "hop": "A queue on the way to a store, such as an SDK's exporter or a collector.",
    "field": "A record in which an agent reports on its own duty.",
    "receipt": "A record in which an agent reports on the duty of the one that handed it work.",
    "seal": "Stamps on records that prove a log complete, and say what kind of record a hole was.",
    "unjudgeable": "What survived cannot say whether one of the episode's duties was done.",
    "blackout": "The same for two or more duties.",
    "points": "Percentage points: the difference between two shares, measured on the same episodes.",
    "recall": "Of the episodes with a gap, the share that a rule calls a gap.",
    "false alarms": "Of the episodes without one, the share that it calls a gap.",
    "complete_only": "A rule that judges a duty only if all its fields survived.",
    "missing_done": "A rule that reads a lost field as done.",
    "missing_not_done": "A rule that reads a lost field as not done.",
    "probability": "A rule that calls a gap when its chance, given what survived, reaches a threshold.",
    "triage": (
        "A rule that takes the cheapest of gap, clean and review by a person, and never blames or clears a duty "
        "of which nothing survived."
    ),
    "learned": "Like probability, but it estimates the skip rate and the accuracy from the logs.",
    "naive": "A checker that ignores signs of loss, and reads every absence as a skip.",
    "onset": "The first step at which a problem can be observed.",
    "coverage": "The weight of the checkpoints that were not missed.",
    "evolution": "Whether a problem stayed contained, spread, or was hidden behind a claim of success.",
    "recovery": "Whether it was mended by accident or explicitly, or was escalated to a person.",
    "seed": "The number from which all of a run's chance is drawn. The same seed gives the same run.",
}


@dataclass(frozen=True)
class Figure:
    """A table cell that shows an estimate, and carries its exact numbers for whoever reads the page by program."""

    text: str
    estimate: Estimate | None


@dataclass
class Table:
    name: str
    header: list[str]
    rows: list[list[str | Figure]]
    labels: int = 1
    folded: str = ""
    """If given, the table starts closed under this title."""


@dataclass
class TopologyCard:
    name: str
    diagram: Diagram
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


Block = str | list[str] | Chart | Table | TopologyCard | EpisodeCard | Code | None


@dataclass
class Page:
    title: str
    answer: str
    notes: list[str] = field(default_factory=list)
    sections: dict[str, list[Block]] = field(default_factory=dict)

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
            "most": MAX_TABLE_ROWS,
            "box": BOX_WIDTH,
            "version": __version__,
        }
        body = template.render(values, terms={}).partition("<main>")[2].lower()
        return template.render(values, terms={term: meaning for term, meaning in TERMS.items() if term in body})

    def write(self, path: Path) -> None:
        output, html = OutputFile(path, REPORT_MARK), self.html()
        with output.locked(), output.writing() as file:
            file.write(html.encode())


def require_replaceable(path: Path) -> None:
    """Refuse now, before long work, what `Page.write` would refuse at its end."""
    OutputFile(path, REPORT_MARK)
