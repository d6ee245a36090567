"""The report's section on hops and stores, with the depth of each queue over time."""

from logwitness.base.text import file_name, printable
from logwitness.reporting.figures import with_interval
from logwitness.reporting.html.chart import COLOURS, Chart, Spec, data, quantity, time_unit
from logwitness.reporting.html.page import Figure, Page, Table
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.operations import COMPLETE, HOP_TERMS, hop_cells, what_was_watched
from logwitness.reporting.periods import RunPeriods
from logwitness.sim.results.model import HopReadings, Outcome, Results

_MOST_CHARTS = 4
_MOST_HOPS = 6
_UNFOLDED_ROWS = 16


def add_operations(page: Page, results: Results, periods: RunPeriods) -> None:
    labels = RowLabels(results)
    width = len(labels.header) + 1
    hops = Table("hops", [*labels.header, "hop", *HOP_TERMS], [], width)
    stores = Table("stores", [*labels.header, "store", "complete"], [], width)
    for outcome in results.outcomes:
        hops.rows += [[*labels.of(outcome), *hop_cells(each)] for each in outcome.hops]
        stores.rows += [
            [*labels.of(outcome), each.store, Figure(with_interval(each.complete), each.complete)]
            for each in outcome.stores
        ]
    for table in (hops, stores):
        table.folded = "All the figures" if len(table.rows) > _UNFOLDED_ROWS else ""
    if hops.rows:
        page.terms |= HOP_TERMS
        with_hops = [outcome for outcome in results.outcomes if outcome.hops]
        deepest = sorted(with_hops, key=lambda outcome: -max(each.peak_records for each in outcome.hops))
        drawn = [outcome for outcome in with_hops if outcome in deepest[:_MOST_CHARTS]]
        charts = [_depths(number, labels.short(each), each, results) for number, each in enumerate(drawn, start=1)]
        page.add("Hops", what_was_watched(results, periods), hops, *charts)
    page.add("How complete each store is", COMPLETE, stores if stores.rows else None)


def _depths(number: int, title: str, outcome: Outcome, results: Results) -> Chart | None:
    deepest = sorted(outcome.hops, key=lambda each: -each.peak_records)[:_MOST_HOPS]
    if not (
        hops := [each for each in outcome.hops if each in deepest and each.depth and each.step_s and each.oldest_s]
    ):
        return None
    unit, unit_s = time_unit(max(each.step_s * len(each.depth) for each in hops))
    run = "sample" if results.method == "weighted" else "run"

    def panel(hop: HopReadings, width: int) -> Spec:
        depths = [*hop.depth, hop.depth[-1]]
        rows = [{"time": step * hop.step_s / unit_s, "depth": depth} for step, depth in enumerate(depths)]
        time_title = f"{unit} into the {run}" if hop is hops[-1] else ""
        return {
            "title": {"text": printable(hop.hop), "anchor": "start", "fontSize": 12},
            "data": data(rows),
            "width": width - 80,
            "height": 60,
            "mark": {"type": "area", "interpolate": "step-after", "color": COLOURS[0]},
            "encoding": {
                "x": quantity("time", time_title, percent=False, scale={"nice": False}),
                "y": quantity("depth", "records", percent=False, axis={"tickCount": 2, "tickMinStep": 1}),
            },
        }

    caption = f"{title}: the fullest queue of each hop that held records back, in the {run} in which it peaked."
    return Chart(
        file_name(f"depth-{number}-{outcome.topology}"),
        caption,
        lambda width: {"spacing": 8, "vconcat": [panel(hop, width) for hop in hops]},
    )
