"""Trajectory labels across episodes, in sentences."""

from logwitness.auditor.policy.overview import UNDETERMINED, Overview
from logwitness.base.text import count, listing

_SHOWN = 3


def _top(counts: dict[str, int], most: int = _SHOWN) -> str:
    return listing([f"{name} ({n:,})" for name, n in list(counts.items())[:most]])


def overview_sentences(overview: Overview, *, with_missed: bool = True) -> list[str]:
    """Leave the missed checkpoints out beside a table of the duties, which has them."""
    told, episodes = [], count(sum(overview.labels.get("outcome", {}).values()), "episode")
    if overview.passed:
        told.append(
            f"{overview.passed_despite_problem:,} of the {count(overview.passed, 'episode')} that passed did so "
            "despite an observed problem or a missed checkpoint."
        )
    if overview.onsets:
        told.append(f"In {episodes}, the first observable problem was most often at {_top(overview.onsets)}.")
    if overview.missed and with_missed:
        told.append(f"Checkpoints missed most in {episodes}: {_top(overview.missed)}.")
    if set(overview.recoveries) - {UNDETERMINED}:
        shares = [f"{name} {n / overview.problems:.0%}" for name, n in overview.recoveries.items()]
        told.append(f"Recovery in the {count(overview.problems, 'episode')} with a problem: {listing(shares)}.")
    return told
