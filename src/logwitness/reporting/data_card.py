"""The data card of an exported run, in Markdown."""

import shlex
from collections.abc import Iterable, Iterator

from logwitness.base.text import count, listing
from logwitness.base.units import show_value
from logwitness.reporting.conclusion import conclusion
from logwitness.reporting.layout import sections
from logwitness.reporting.markdown import bullets, code_block, escape
from logwitness.sim.execution.folder import RunFile
from logwitness.sim.results.metrics import METRICS
from logwitness.sim.results.model import Results

CARD_MARK = b"<!-- written by logwitness export -->"

_COLUMNS = """\
| Column | Meaning |
|---|---|
| `topology`, `parameters.*`, `seed`, `episode` | Together they name the row. |
| `truth.gap`, `truth.skipped` | Whether a role really skipped its duty, and the first that did. No rule saw these. |
| `truth.skippers`, `lied`, `erased` | Where these can happen: all that skipped, and those that lied and erased. |
| `unjudgeable` | Nothing survived about at least one duty. |
| `duties.*.fields_done`, `fields_not_done` | How many of the duty's surviving fields say each. |
| `duties.*.receipt` | What most of its receipts say; empty if none survived, or if they are evenly split. |
| `duties.*.receipts.*` | If the roles are no chain, what each witness's receipt says. |
| `duties.*.finding` | `done`, `skipped` or `unknown`. |
| `verdicts.*.verdict` | The rule's call: `gap`, `clean` or `review`. |
| `verdicts.*.probability` | The chance of a gap, for rules that have one. |
| `verdicts.*.blame`, `blame_probability` | For a gap, the roles that it names, and the least of their chances. |
| `trajectory.*` | If the agents work in steps, each label's values that are still possible. |"""

_CSV = """\
The CSV files are UTF-8 with a byte order mark. Several roles are joined by `|`. Text that a spreadsheet would run as a
formula or turn into a number starts with an added `'`; the JSON Lines export has it unchanged."""

_LIMITS = """\
The data is synthetic: no person, system or language model produced it. Skip rates, accuracies, faults and costs are
the scenario's choices. Honest records err independently. Unless the scenario says otherwise, at most one role skips in
an episode, and none lies.

Rows are not independent. All topologies and settings of a seed share its episodes, so split by seed to train and
test. Neighbouring episodes share any outage that lasts."""


def repeat_command(run: RunFile, command: str = "run", requirements: Iterable[str] = ()) -> str:
    sets = [f" --set {shlex.quote(f'{name}={show_value(value)}')}" for name, value in run.overrides.items()]
    required = [f" --require {shlex.quote(text)}" for text in requirements]
    return f"logwitness {command} scenario.yaml{''.join([*sets, *required])} --out run"


def command_of(results: Results) -> str:
    return "drill" if results.method == "drill" else "run"


def _conclusion(results: Results) -> Iterator[str]:
    for passage in conclusion(results):
        yield escape(passage.text)
        yield bullets(passage.points)


def _metric_columns(results: Results) -> str:
    exported = {name for row in results.results for values in row.per_seed for name in values}
    rows = [f"| `{each.name}` | {escape(each.meaning or each.label)} |" for each in METRICS if each.name in exported]
    intro = "In `metrics`, a count of episodes or records is given as a share. A metric with no denominator is empty."
    return "\n".join([intro, "", "| Column | Meaning |", "|---|---|", *rows])


def data_card(run: RunFile, results: Results, form: str, episodes: int, left_out: list[str]) -> str:
    rules = list(dict.fromkeys(row.rule for row in results.results))
    metrics = sum(len(row.per_seed) for row in results.results)
    parts = [
        CARD_MARK.decode(),
        f"# {escape(results.name)}",
        f"Simulated agent episodes with the evidence that survived, the truth, and each rule's verdict: "
        f"{count(len(results.outcomes), 'setting')} on seeds {listing(results.all_seeds)}, "
        f"judged by {escape(listing(rules))}.",
        *_conclusion(results),
        f"| File | Rows | One for each |\n|---|---|---|\n"
        f"| `episodes.{form}` | {episodes:,} | topology, setting, seed and episode |\n"
        f"| `metrics.{form}` | {metrics:,} | topology, setting, rule and seed |",
        "## Columns",
        _COLUMNS,
        _metric_columns(results),
        _CSV if form == "csv" else "In JSON Lines the dotted names are nested objects.",
        f"The episodes lack the verdicts of {escape(listing(left_out))}: not installed here." if left_out else "",
        "## Limits",
        _LIMITS,
        *map(escape, results.warnings),
        "## To make it again",
        f"With logwitness {escape(results.version)}, save this as `scenario.yaml`:",
        code_block(run.text or show_value(run.scenario), "yaml"),
        code_block(f"{repeat_command(run, command_of(results))}\nlogwitness export run --format {form}", "sh"),
    ]
    return sections(*parts) + "\n"
