"""Find out what you can still prove about your AI agents when their logs go missing.

The names in `__all__` are the public API, with those of `logwitness.seal`. They load on first use, so importing the
package, the seal or the auditor does not load the simulator.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from logwitness.auditor.cell_audit import audit_cell
    from logwitness.auditor.fields.beliefs import Beliefs
    from logwitness.auditor.fields.evidence import Evidence
    from logwitness.auditor.rules import Fit, Verdict, Verdicts
    from logwitness.auditor.summary import Summary
    from logwitness.auditor.trace_audit import audit_traces
    from logwitness.base.errors import InputError
    from logwitness.base.estimate import Estimate
    from logwitness.sim.analysis.check import check
    from logwitness.sim.analysis.design import design
    from logwitness.sim.engines.exact import exact
    from logwitness.sim.engines.replay.engine import replay
    from logwitness.sim.results.model import Outcome, Results, Row
    from logwitness.sim.run import run
    from logwitness.stores.backends import Backend

__all__ = [
    "Backend",
    "Beliefs",
    "Estimate",
    "Evidence",
    "Fit",
    "InputError",
    "Outcome",
    "Results",
    "Row",
    "Summary",
    "Verdict",
    "Verdicts",
    "audit_cell",
    "audit_traces",
    "check",
    "design",
    "exact",
    "replay",
    "run",
]

_HOMES = {
    "auditor.fields.beliefs": "Beliefs",
    "auditor.cell_audit": "audit_cell",
    "auditor.fields.evidence": "Evidence",
    "auditor.rules": "Fit Verdict Verdicts",
    "auditor.summary": "Summary",
    "auditor.trace_audit": "audit_traces",
    "sim.engines.replay.engine": "replay",
    "base.errors": "InputError",
    "base.estimate": "Estimate",
    "sim.analysis.check": "check",
    "sim.analysis.design": "design",
    "sim.engines.exact": "exact",
    "sim.results.model": "Outcome Results Row",
    "sim.run": "run",
    "stores.backends": "Backend",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
