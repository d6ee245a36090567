"""`--fail-on`: limits on the share of episodes with a skipped or an unknown duty."""

from collections.abc import Iterable, Iterator

from logwitness.auditor.summary import Summary
from logwitness.base.bound import Bound, parse_bound
from logwitness.base.errors import bad_input
from logwitness.base.units import show_percent

_FINDINGS = ("skipped", "unknown")


def parse_gates(texts: Iterable[str], duties: Iterable[str]) -> list[Bound]:
    names = [*_FINDINGS, *(f"{duty}.{finding}" for duty in duties for finding in _FINDINGS)]
    gates = [parse_bound(text, "--fail-on", names, "skipped>5%", bare=True) for text in texts]
    if gates and len(names) == len(_FINDINGS):
        raise bad_input("--fail-on", "there are no duties to judge", "Give a --policy with `duties:`.")
    return gates


def failures(gates: Iterable[Bound], summary: Summary) -> Iterator[str]:
    """A gate also fails if it may have checked nothing: its duties never applied, or name what never occurs."""
    for gate in gates:
        duty, _, finding = gate.name.rpartition(".")
        covered = [summary.duties[duty]] if duty else summary.duties.values()
        others = tuple(f"{name}: " for name in summary.duties if duty not in ("", name))
        blind = [warning for warning in summary.never_seen if not warning.startswith(others)]
        if gate.holds(share := summary.share(finding, duty or None)):
            yield f"Failed on {gate.text}: it is {show_percent(share)}% of episodes."
        elif finding == "unknown" and gate.holds(
            (share * summary.episodes + summary.unread) / (summary.episodes + summary.unread)
        ):
            yield f"Failed on {gate.text}, counting {summary.unread:,} damaged lines or files as an episode each."
        elif blind:
            yield f"Failed on {gate.text}, which cannot be trusted. {blind[0]} Or gate the other duties by name."
        elif not any(counts["done"] or counts["skipped"] for counts in covered):
            yield f"Failed on {gate.text}: no duty was found done or skipped in any episode, so nothing was checked."
