"""Holds the presets to the real clients: python benchmarks/real_shippers.py [--record] [NAME ...]

It prints how the simulator compares with the recordings in shippers/recordings.json. `--record` first runs the real
clients on loopback and rewrites their recordings, in about eight minutes. docs/presets.md says what to install.
"""

import argparse
from statistics import median

from shippers import recordings
from shippers.cases import CASES, Case
from shippers.compare import compare
from shippers.record import record


def table_row(case: Case, really_lost: set[int]) -> str:
    seeds = list(compare(case, really_lost))
    losses = [seed.simulated for seed in seeds]
    simulated = f"{median(losses):.1%}"
    if min(losses) < max(losses):
        simulated += f" ({min(losses):.1%} to {max(losses):.1%})"
    cells = [
        f"`{case.name}`",
        f"{case.outage.start_s:g} to {case.outage.end_s:g} of {case.seconds}",
        f"{seeds[0].real:.1%}",
        simulated,
        f"{median(seed.overlap for seed in seeds):.2f}",
        f"{sum(seed.matches for seed in seeds)} of {len(seeds)}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="run the real clients first")
    parser.add_argument("names", nargs="*", metavar="NAME", help="a preset or a case; the default is all")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*CASES, *(case.preset for case in CASES.values())}:
        parser.error(f"no such preset or case: {', '.join(sorted(unknown))}")
    chosen = arguments.names or CASES
    cases = [case for case in CASES.values() if case.name in chosen or case.preset in chosen]

    if arguments.record:
        fresh = record(cases)
        recordings.save(recordings.load() | fresh)
        if len(fresh) < len(cases):
            parser.exit(1, "Record those cases again, by name.\n")
    recorded = recordings.load()
    print("| Case | Outage (s) | Real loss | Simulated | Overlap | Seeds that match |\n|---|---|---|---|---|---|")
    for case in cases:
        print(table_row(case, recorded[case.name].lost))


if __name__ == "__main__":
    main()
