"""The model of agents, worked out record by record from the manual. It imports nothing of logwitness."""

import math
from collections import Counter, defaultdict
from itertools import product

COSTS = {"miss": 5, "false_alarm": 1}


def coins(chances):
    """Yield each way in which independent events can go, as the set of those that happen and its chance."""
    for flags in product((True, False), repeat=len(chances)):
        chance = math.prod(p if flag else 1 - p for p, flag in zip(chances.values(), flags, strict=True))
        if chance:
            yield frozenset(name for name, flag in zip(chances, flags, strict=True) if flag), chance


class Model:
    """A scenario with one topology, in which each store has an outage of its own. Values are given by role."""

    def __init__(self, scenario):
        self.agents, [self.topology] = scenario["agents"], scenario["topologies"].values()
        self.loss, self.roles, agents = scenario["record_loss"], scenario["agents"]["roles"], scenario["agents"]
        self.records = [(role, role) for role in self.roles for _ in range(agents["fields"])]
        if agents["receipts"]:
            self.records += [(by, duty) for duty in self.roles for by in agents["flow"].get(duty) or self.roles[:1]]

    def skippers(self):
        rates = self.agents["skip_rate"]
        if self.agents["skips"] == "independent":
            return list(coins(rates))
        return [(frozenset(), 1 - sum(rates.values())), *((frozenset([role]), rates[role]) for role in self.roles)]

    def says_done(self, writer, duty, skippers, liars):
        if duty in self.agents["covers_for"].get(writer, ()) or (writer == duty and writer in liars):
            return 1
        return 1 - self.agents["accuracy"][writer] if duty in skippers else self.agents["accuracy"][writer]

    def members(self, role):
        route = self.topology["routes"][role]
        return route["failover"] if isinstance(route, dict) else route

    def survives(self, writer, duty, skippers, erasers, down):
        holders = [store for store in self.members(writer) if store not in down]
        if isinstance(self.topology["routes"][writer], dict):
            holders = holders[:1]
        if duty in erasers:
            stores = self.topology["stores"]
            holders = [store for store in holders if stores[store]["append_only"] or store not in self.members(duty)]
        return bool(holders) * (1 - self.loss) * (1 - self.agents["withhold"] * (writer in skippers))

    def worlds(self):
        """Give the chance of each set of skippers together with what each record says, or None where it is lost."""
        worlds, hiding = defaultdict(float), self.agents["cover_up"]
        outages = {fault["stores"]: fault["per_episode"] for fault in self.topology["faults"]}
        for skippers, of_skips in self.skippers():
            lying, erasing = (coins(dict.fromkeys(skippers, hiding[key])) for key in ("lies", "erases"))
            for (liars, of_lies), (erasers, of_erasures), (down, of_outages) in product(lying, erasing, coins(outages)):
                outcomes = {(): of_skips * of_lies * of_erasures * of_outages}
                for record in self.records:
                    kept = self.survives(*record, skippers, erasers, down)
                    done = self.says_done(*record, skippers, liars)
                    ways = {True: kept * done, False: kept * (1 - done), None: 1 - kept}
                    outcomes = {(*log, word): p * q for log, p in outcomes.items() for word, q in ways.items() if q}
                for log, chance in outcomes.items():
                    worlds[skippers, log] += chance
        return worlds

    def chance_of_a_gap(self, log):
        """Bayes' rule, with nothing read into the records that are lost."""
        weights = Counter()
        for skippers, prior in self.skippers():
            for liars, of_lies in coins(dict.fromkeys(skippers, self.agents["cover_up"]["lies"])):
                chances = [self.says_done(*record, skippers, liars) for record in self.records]
                seen = [p if word else 1 - p for p, word in zip(chances, log, strict=True) if word is not None]
                weights[bool(skippers)] += prior * of_lies * math.prod(seen)
        return weights[True] / weights.total()

    def figures(self):
        totals, flagged = Counter(), {}
        for (skippers, log), chance in self.worlds().items():
            left = [(*record, word) for record, word in zip(self.records, log, strict=True) if word is not None]
            words = {role: [word for _, duty, word in left if duty == role] for role in self.roles}
            own = {role: [word for by, duty, word in left if by == duty == role] for role in self.roles}
            dark = {role for role in self.roles if not words[role]}
            found = {role for role in self.roles if words[role].count(False) > words[role].count(True)}
            if log not in flagged:
                flagged[log] = self.chance_of_a_gap(log) >= COSTS["false_alarm"] / sum(COSTS.values())
            counted = any(own[role].count(False) > self.agents["fields"] / 2 for role in self.roles)
            terms = {
                "unjudgeable": len(dark) >= 1,
                "blackout": len(dark) >= 2,
                "lost": 1 - len(left) / len(log),
                "receipt_only": not dark and not all(own.values()),
                "wrong": found != skippers - dark,
                "accused": bool(found - skippers),
                "right": not dark and found == skippers,
                "gap": bool(skippers),
                ("probability", bool(skippers)): flagged[log],
                ("missing_done", bool(skippers)): counted,
            }
            for name, value in terms.items():
                totals[name] += chance * value
        gaps = totals.pop("gap")
        for rule in ("probability", "missing_done"):
            totals[rule, "recall"] = totals.pop((rule, True)) / gaps
            totals[rule, "fpr"] = totals.pop((rule, False)) / (1 - gaps)
        return totals
