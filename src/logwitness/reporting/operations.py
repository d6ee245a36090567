"""What an operator would look at: each hop's gauges, and how complete each store is."""

from logwitness.base.units import show_seconds
from logwitness.reporting.columns import heading, notes
from logwitness.reporting.figures import show_count, show_span, with_interval
from logwitness.reporting.labels import RowLabels
from logwitness.reporting.layout import lines, paragraph, sections, table
from logwitness.reporting.periods import RunPeriods, over_all
from logwitness.sim.results.model import HopReadings, Results

HOP_TERMS = {
    "peak depth": "The most records in the queue of any one instance.",
    "oldest": "The longest that it held a record, in its queue and in retries.",
    "refused": (
        "How many times it turned a record away, because it was full or by a fault. Records that it took and then "
        "dropped are not counted."
    ),
    "retried": "How many times it sent a record again.",
}
COMPLETE = (
    "The share that a store holds of the records of those roles whose routes can lead to it. A standby, or a member of "
    "a balancer, is only meant to hold a part."
)


def hop_cells(readings: HopReadings) -> list[str]:
    """Give its name, and a figure for each of `HOP_TERMS`."""
    depth, oldest = f"{readings.peak_records:,}", show_seconds(readings.oldest_s)
    return [readings.hop, depth, oldest, f"{readings.refused:,}", f"{readings.retried:,}"]


def what_was_watched(results: Results, periods: RunPeriods) -> str:
    outcomes = [outcome for outcome in results.outcomes if outcome.hops]
    if results.method == "weighted":
        episodes = show_span((results.first_row(outcome).episodes for outcome in outcomes), show_count)
        return (
            f"These are from the {episodes} episodes that were simulated for a topology, in which long faults are "
            "shortened. Real peaks are higher."
        )
    return f"Counts are totals {over_all(periods.of(*outcomes))}. Peaks are those of the worst seed."


def show_hops(results: Results, periods: RunPeriods) -> str:
    labels = RowLabels(results)
    rows = [[*labels.of(outcome), *hop_cells(each)] for outcome in results.outcomes for each in outcome.hops]
    if not rows:
        return ""
    drawn = table([*labels.header, "hop", *HOP_TERMS], rows, len(labels.header) + 1)
    return sections(
        lines(heading("Hops"), drawn), lines(notes(HOP_TERMS), paragraph(what_was_watched(results, periods), "  "))
    )


def show_stores(results: Results) -> str:
    labels = RowLabels(results)
    rows = [
        [*labels.of(outcome), each.store, with_interval(each.complete)]
        for outcome in results.outcomes
        for each in outcome.stores
    ]
    if not rows:
        return ""
    drawn = table([*labels.header, "store", "complete"], rows, len(labels.header) + 1)
    return sections(lines(heading("Stores"), drawn), notes({"complete": COMPLETE}))
