"""A small quasi-Newton minimiser (L-BFGS), for costs that are scaled beforehand.

It stands in for SciPy's, which is slow to import and sets idle threads spinning on problems as small as these.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from logwitness.base.streams import Floats

_LEVEL = 0.03  # A search ends where no slope is steeper than this.
_MEMORY = 30
_MAX_STEPS = 500
_MAX_CUTS = 12


class Move(NamedTuple):
    step: Floats
    slope_change: Floats
    curvature: float


def descend(cost: Callable[[Floats], tuple[float, Floats]], place: Floats, curvature: float) -> Floats:
    """Minimise a cost that also gives its gradient. `curvature` is a guess at its second derivatives."""
    moves: deque[Move] = deque(maxlen=_MEMORY)
    height, slopes = cost(place)
    for _ in range(_MAX_STEPS):
        if np.abs(slopes).max() < _LEVEL:
            break
        step = _newton_step(slopes, moves, curvature)
        for _ in range(_MAX_CUTS):
            new_height, new_slopes = cost(place + step)
            if new_height <= height + 1e-4 * (slopes @ step):
                break
            step /= 4
        else:
            break
        change = new_slopes - slopes
        if step @ change > 0:
            moves.append(Move(step, change, float(step @ change)))
        place, height, slopes = place + step, new_height, new_slopes
    return place


def _newton_step(slopes: Floats, moves: Sequence[Move], curvature: float) -> Floats:
    """Give the step to the bottom, if the cost is curved as the latest moves found it. It is the two-loop recursion."""
    step, shares = -slopes, []
    for move in reversed(moves):
        shares.append(move.step @ step / move.curvature)
        step -= shares[-1] * move.slope_change
    step /= curvature
    for move, share in zip(moves, reversed(shares), strict=True):
        step += (share - move.slope_change @ step / move.curvature) * move.step
    return step
