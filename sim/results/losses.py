"""Lost records, from the ledger's reasons to the losses of the results, and back."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from logwitness.sim.results.model import Loss, Trail, Trouble
from logwitness.stores.ledger import Reason


def as_losses(records: Mapping[Reason, float]) -> list[Loss]:
    """Give one loss for each place and cause, the largest first."""
    alike: dict[Reason, list[Reason]] = defaultdict(list)
    for reason in sorted(records, key=lambda reason: (-records[reason], repr(reason))):
        if round(records[reason]):
            alike[reason._replace(because=None)].append(reason)
    losses = []
    for own, reasons in alike.items():
        trails = [
            Trail(round(records[reason]), [Trouble(each.place, each.cause) for each in reason.chain[1:]])
            for reason in reasons
        ]
        first_causes = Counter[str]()
        for reason in reasons:
            first_causes[str(reason.because or own)] += round(records[reason])
        [(because, _)] = first_causes.most_common(1)
        losses.append(Loss(own.place, own.cause, first_causes.total(), because, trails))
    return sorted(losses, key=lambda loss: (-loss.records, loss.place, loss.cause))


def by_reason(losses: Iterable[Loss]) -> Counter[Reason]:
    records = Counter[Reason]()
    for loss in losses:
        for trail in loss.known_trails:
            because = None
            for trouble in reversed(trail.behind):
                because = Reason(trouble.place, trouble.cause, because)
            records[Reason(loss.place, loss.cause, because)] += trail.records
    return records
