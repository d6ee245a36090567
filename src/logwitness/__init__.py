"""Find out what you can still prove about your AI agents when their logs go missing.

The names in `__all__` are the public API, with those of `logwitness.seal`. They load on first use, so importing the
package, the seal or the auditor does not load the simulator.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from logwitness.auditor.beliefs import Beliefs
    from logwitness.auditor.cell import audit_cell
    from logwitness.auditor.evidence import Evidence
    from logwitness.auditor.rules import Fit, Verdict, Verdicts
    from logwitness.auditor.summary import Summary
    from logwitness.auditor.traces import audit_traces
    from logwitness.base.errors import InputError
    from logwitness.base.estimate import Estimate
    from logwitness.sim.check import check
    from logwitness.sim.design import design
    from logwitness.sim.exact import exact
    from logwitness.sim.replay import replay
    from logwitness.sim.results import Outcome, Results, Row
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
    "auditor.beliefs": "Beliefs",
    "auditor.cell": "audit_cell",
    "auditor.evidence": "Evidence",
    "auditor.rules": "Fit Verdict Verdicts",
    "auditor.summary": "Summary",
    "auditor.traces": "audit_traces",
    "sim.replay": "replay",
    "base.errors": "InputError",
    "base.estimate": "Estimate",
    "sim.check": "check",
    "sim.design": "design",
    "sim.exact": "exact",
    "sim.results": "Outcome Results Row",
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
