"""What a scenario's auditor is told: the agents' true settings, except those that it assumes to be otherwise."""

from logwitness.agents.settings import Agents
from logwitness.auditor.fields.beliefs import Beliefs, Costs
from logwitness.auditor.settings import Audit
from logwitness.base.errors import Invalid, inside
from logwitness.base.role_graph import covered_receipts
from logwitness.base.roles import accuracies, check_skip_rate, skip_rates


def beliefs_of(audit: Audit, agents: Agents) -> Beliefs:
    """Raises Invalid if what is assumed does not fit the rest."""
    assume, roles = audit.assume, agents.roles
    skip_rate = agents.skip_rate if assume.skip_rate is None else assume.skip_rate
    skips = assume.skips or agents.skips
    with inside("audit", "assume", "skips" if assume.skip_rate is None else "skip_rate"):
        check_skip_rate(skip_rate, skips)
    with inside("audit", "assume", "covers_for"):
        covers_for = agents.covers_for if assume.covers_for is None else assume.covers_for
        covered = covered_receipts(roles, agents.graph, covers_for)
    costs = Costs(audit.costs.miss, audit.costs.false_alarm, audit.costs.review)
    return Beliefs(
        skip_rates(skip_rate, roles),
        accuracies(agents.accuracy if assume.accuracy is None else assume.accuracy, roles),
        audit.threshold if isinstance(audit.threshold, float) else costs.break_even,
        costs,
        independent_skips=skips == "independent",
        lies=agents.cover_up.lies if assume.lies is None else assume.lies,
        covered=covered,
    )


def check_learnable(audit: Audit, agents: Agents) -> None:
    """Refuse `learned` for agents that its model leaves out. It would be sure of rates that are wrong."""
    if "learned" not in audit.rules:
        return
    withholds_in_a_graph = agents.withhold and agents.receipts and not agents.graph.is_chain
    beyond_it = {
        "a skipper that lies": agents.cover_up.lies,
        "a skipper that erases": agents.cover_up.erases,
        "a role that covers for another": agents.receipts and any(agents.covers_for.values()),
        "`withhold` where several roles can skip": agents.withhold and agents.skips == "independent",
        "`withhold` with receipts, unless work passes through `roles` in their order": withholds_in_a_graph,
    }
    for what, applies in beyond_it.items():
        if applies:
            at = ("audit", "rules", audit.rules.index("learned"))
            raise Invalid(f"`learned` has no model of {what}", "Leave it out, and use `probability` or `triage`.", at)
