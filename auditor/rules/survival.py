"""Which records reach the stores: the part of `learned`'s model that tells faults from withholding.

Each role writes its records at one moment, but for the first role's receipt, which is a late write of its own. Faults
do not know who skipped. They silence whole writes, together or apart, and each write that is not silenced has its
role's own chances of what is left. On top of that, a skipper keeps back each of its records with one probability.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from logwitness.auditor.rules.silence import SilentSets, sum_by
from logwitness.base.streams import Bools, Floats, Ints

_TINY = 1e-100  # A small chance to the power of many fields would otherwise round to 0.
_UNLIKELY = 1e-3


class Losses(NamedTuple):
    """The chances of losing records, or the expected counts of the same events."""

    silence: Floats
    """The table that `SilentSets` reads."""
    left: Floats
    """For each role that faults do not silence: each remainder but the empty one."""
    withhold: Floats
    """For a skipper's record: it is kept back, or written."""


class Late(IntEnum):
    """What a skipper did with the late receipt. It is moot if another role writes it, or if faults would take it."""

    KEPT_BACK = 0
    WRITTEN = 1
    MOOT = 2


class Accounts(NamedTuple):
    """The ways in which a skipper and faults may have made a pattern's holes between them. Each has an entry."""

    case: Ints
    """The skipper and the pattern, as a flat index."""
    silenced: Ints
    """The writes that faults silenced, as a bit mask."""
    slot: Ints
    """The skipper and its remainder, as a flat index. It is one past the last if faults silenced the skipper."""
    late: Ints


class Weighed(NamedTuple):
    """What some chances of loss make of the records that survived."""

    log_likelihood: float
    """It is for all the episodes, as if nobody had skipped."""
    if_skipped: Floats
    """For each role and pattern, how many times as likely the holes are if that role skipped."""
    by_account: Floats
    """The terms that add up to `if_skipped`."""
    thinned: Floats
    """For each role, the chance that faults leave one remainder and withholding turns it into another."""


class Survival:
    """What is left of each role's records in each pattern.

    A remainder is a number of fields, with or without the receipt. Remainders are numbered, and 0 is silence.
    """

    def __init__(self, fields_left: Ints, receipts_left: Ints, fields: int, counts: Floats) -> None:
        self.roles, receipts = len(fields_left), int(receipts_left.any())
        self.has_holes = bool((fields_left + receipts_left < fields + receipts).any())
        remainders = [(field, receipt) for receipt in range(receipts + 1) for field in range(fields + 1)]
        self.sizes = np.sum(remainders, axis=1)
        self.ways = np.array([[math.prod(map(math.comb, old, new)) for new in remainders] for old in remainders], float)
        self.kept_back = np.maximum(self.sizes[:, None] - self.sizes, 0)

        remainder = fields_left + (fields + 1) * receipts_left
        remainder[0] = fields_left[0]
        slots = remainder + len(remainders) * np.arange(self.roles)[:, None]
        self.seen = self._by_remainder(slots.ravel(), np.tile(counts, self.roles))
        whole = np.array([fields] + [len(remainders) - 1] * (self.roles - 1))[:, None]
        self.shared_damage = _shared_damage(remainder > 0, remainder < whole, counts)

        silent = np.vstack([remainder == 0, receipts_left[0] < receipts])
        masks = (1 << np.arange(len(silent))) @ silent
        self.accounts = _accounts(masks, slots, self.seen.size, receipts=bool(receipts))
        distinct, numbers = np.unique(np.concatenate([masks, self.accounts.silenced]), return_inverse=True)
        seen_set, self.true_set = np.split(numbers, [len(masks)])
        self.seen_set = seen_set[self.accounts.case % len(masks)]
        self.sets = SilentSets(distinct, sum_by(seen_set, counts, len(distinct)), self.roles + receipts)

    def guess(self, *, blame_skippers: bool = False) -> Losses:
        """Guess that faults explain the holes as they are seen, or else that skippers explain all that they can."""
        counts = Losses(self.sets.tally(self.sets.seen) + 1, self.seen[:, 1:] + 1, np.ones(2))
        if blame_skippers:
            counts = Losses(counts.silence * [1, _UNLIKELY], counts.left, np.array([9.0, 1.0]))
        return Losses(*(table / table.sum(axis=-1, keepdims=True) for table in counts))

    def weigh(self, chances: Losses) -> Weighed:
        """Say how likely the holes are with no skipper, and with each one."""
        kept_back, written = chances.withhold
        thinning = self.ways * np.maximum(kept_back**self.kept_back * written**self.sizes, _TINY)
        thinned = chances.left[:, :, None] * thinning[1:]
        ratios = thinned.sum(axis=1)
        ratios[:, 1:] /= chances.left
        of_sets = self.sets.log_chances(chances.silence)
        by_account = np.exp(of_sets[self.true_set] - of_sets[self.seen_set])
        by_account *= np.append(ratios, 1)[self.accounts.slot] * np.append(chances.withhold, 1)[self.accounts.late]
        if_skipped = sum_by(self.accounts.case, by_account).reshape(self.roles, -1)
        log_likelihood = self.sets.seen @ of_sets + (self.seen[:, 1:] * np.log(chances.left)).sum()
        return Weighed(log_likelihood, if_skipped, by_account, thinned)

    def count(self, weighed: Weighed, skips: Floats) -> Losses:
        """Give the expected counts, if each role skipped in this many of each pattern's episodes."""
        episodes = (skips / weighed.if_skipped).take(self.accounts.case) * weighed.by_account
        gained, lost = (sum_by(sets, episodes, len(self.sets.seen)) for sets in (self.true_set, self.seen_set))

        # Share each remainder that skippers were seen with among those that faults alone would have left.
        after = self._by_remainder(self.accounts.slot, episodes)
        moves = weighed.thinned * (after / weighed.thinned.sum(axis=1))[:, None, :]
        left = self.seen[:, 1:] - after[:, 1:] + moves.sum(axis=2)
        withhold = np.array([(moves * self.kept_back[1:]).sum(), (after * self.sizes).sum()])
        withhold += sum_by(self.accounts.late, episodes, len(Late))[: Late.MOOT]
        return Losses(self.sets.tally(self.sets.seen + gained - lost), left, withhold)

    def _by_remainder(self, slots: Ints, episodes: Floats) -> Floats:
        size = self.roles * len(self.sizes)
        return sum_by(slots, episodes, size)[:size].reshape(self.roles, -1)


class LossesByChance:
    """Stands in for `Survival` where that does not hold: with several skippers, or with receipts outside a chain.

    It takes it that nobody keeps records back. Holes then say nothing about skips, and there is nothing to fit.
    """

    has_holes, shared_damage = False, 0.0
    _NO_TABLE = np.zeros((0, 2))

    def guess(self, *, blame_skippers: bool = False) -> Losses:
        return Losses(self._NO_TABLE, self._NO_TABLE, np.full(2, 0.5))

    def weigh(self, chances: Losses) -> Weighed:
        return Weighed(0.0, np.ones(1), self._NO_TABLE, self._NO_TABLE)

    def count(self, weighed: Weighed, skips: Floats) -> Losses:
        return Losses(self._NO_TABLE, self._NO_TABLE, np.zeros(2))


def _accounts(masks: Ints, slots: Ints, no_slot: int, *, receipts: bool) -> Accounts:
    """List the accounts of each pattern. Each silent write of a skipper's was silenced by faults, or else kept back."""
    roles, patterns = slots.shape
    case, silenced, slot = np.arange(slots.size), np.tile(masks, roles), slots.ravel()
    own_bit, late_bit = 1 << case // patterns, 1 << roles
    late = np.where((case < patterns) & (silenced & late_bit == 0) & receipts, Late.WRITTEN, Late.MOOT)

    silent = silenced & own_bit > 0
    by_the_skipper = Accounts(case, silenced & ~own_bit, slot, late)
    by_faults = Accounts(case[silent], silenced[silent], np.full(silent.sum(), no_slot), late[silent])
    main = Accounts(*map(np.concatenate, zip(by_the_skipper, by_faults, strict=True)))

    missing = (main.case < patterns) & (main.silenced & late_bit > 0)
    kept_back = np.full(missing.sum(), Late.KEPT_BACK)
    late_kept_back = Accounts(main.case[missing], main.silenced[missing] & ~late_bit, main.slot[missing], kept_back)
    return Accounts(*map(np.concatenate, zip(main, late_kept_back, strict=True)))


def _shared_damage(heard: Bools, short: Bools, counts: Floats) -> float:
    """Say by how many standard errors roles lose part of a write in the same episodes more often than by chance.

    The model has no place for that, and withholding does not cause it, since only one role skips.
    """
    rates = (heard & short) @ counts / np.maximum(heard @ counts, 1)
    surprises = heard * (short - rates[:, None])
    of_pairs = surprises.sum(axis=0) ** 2 - (surprises**2).sum(axis=0)
    return float(counts @ of_pairs / math.sqrt(counts @ of_pairs**2 + 1))
