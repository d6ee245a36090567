"""Find out what you can still prove about your AI agents when their logs go missing.

The names in `__all__` are the public API, with those of `logwitness.seal`. They load on first use, so importing the
package, the seal or the auditor does not load the simulator.
"""

from importlib import import_module

__version__ = "0.2.0"

TYPE_CHECKING = False  # Importing `typing` would delay the command line, which cannot handle Ctrl-C until this is done.
if TYPE_CHECKING:
    from logwitness.auditor.cell_audit import CellAudit, audit_cell
    from logwitness.auditor.explain import explain
    from logwitness.auditor.explanation import Explanation
    from logwitness.auditor.fields.beliefs import Beliefs, Costs
    from logwitness.auditor.fields.evidence import Evidence, Finding
    from logwitness.auditor.readers.plugins import CustomReader
    from logwitness.auditor.rules import Fit, Rule, Verdict, Verdicts
    from logwitness.auditor.summary import Summary
    from logwitness.auditor.trace_audit import audit_traces
    from logwitness.base.errors import InputError, OutsideError
    from logwitness.base.estimate import Estimate
    from logwitness.reporting.export import Dataset, export
    from logwitness.reporting.html.of_run import report
    from logwitness.sim.analysis.check import Check, check
    from logwitness.sim.analysis.compare import Comparison, compare
    from logwitness.sim.analysis.design import Search, design
    from logwitness.sim.analysis.sensitivity import sensitivity
    from logwitness.sim.analysis.solve import Solution, solve
    from logwitness.sim.collector.importer import Imported, import_configs
    from logwitness.sim.engines.drill.engine import drill
    from logwitness.sim.engines.exact.engine import exact
    from logwitness.sim.engines.replay.engine import replay
    from logwitness.sim.execution.outside import Removal
    from logwitness.sim.execution.removal import remove_stores
    from logwitness.sim.results.model import Outcome, Results, Row
    from logwitness.sim.results.sensitivity import Sensitivity
    from logwitness.sim.run import run
    from logwitness.stores.backends import Backend

__all__ = [
    "Backend",
    "Beliefs",
    "CellAudit",
    "Check",
    "Comparison",
    "Costs",
    "CustomReader",
    "Dataset",
    "Estimate",
    "Evidence",
    "Explanation",
    "Finding",
    "Fit",
    "Imported",
    "InputError",
    "Outcome",
    "OutsideError",
    "Removal",
    "Results",
    "Row",
    "Rule",
    "Search",
    "Sensitivity",
    "Solution",
    "Summary",
    "Verdict",
    "Verdicts",
    "audit_cell",
    "audit_traces",
    "check",
    "compare",
    "design",
    "drill",
    "exact",
    "explain",
    "export",
    "import_configs",
    "remove_stores",
    "replay",
    "report",
    "run",
    "sensitivity",
    "solve",
]

_HOMES = {
    "auditor.cell_audit": ["CellAudit", "audit_cell"],
    "auditor.explain": ["explain"],
    "auditor.explanation": ["Explanation"],
    "auditor.fields.beliefs": ["Beliefs", "Costs"],
    "auditor.fields.evidence": ["Evidence", "Finding"],
    "auditor.readers.plugins": ["CustomReader"],
    "auditor.rules": ["Fit", "Rule", "Verdict", "Verdicts"],
    "auditor.summary": ["Summary"],
    "auditor.trace_audit": ["audit_traces"],
    "base.errors": ["InputError", "OutsideError"],
    "base.estimate": ["Estimate"],
    "reporting.export": ["Dataset", "export"],
    "reporting.html.of_run": ["report"],
    "sim.analysis.check": ["Check", "check"],
    "sim.analysis.compare": ["Comparison", "compare"],
    "sim.analysis.design": ["Search", "design"],
    "sim.analysis.sensitivity": ["sensitivity"],
    "sim.analysis.solve": ["Solution", "solve"],
    "sim.collector.importer": ["Imported", "import_configs"],
    "sim.engines.drill.engine": ["drill"],
    "sim.engines.exact.engine": ["exact"],
    "sim.engines.replay.engine": ["replay"],
    "sim.execution.outside": ["Removal"],
    "sim.execution.removal": ["remove_stores"],
    "sim.results.model": ["Outcome", "Results", "Row"],
    "sim.results.sensitivity": ["Sensitivity"],
    "sim.run": ["run"],
    "stores.backends": ["Backend"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
