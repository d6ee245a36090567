"""Which writes fall silent together, as shared stores and common causes make them.

A set of silent writes is a bit mask. Its chance is a product with a factor for each write: the chance that this one
is silent, or is not, given which of a few earlier ones are.
"""

import numpy as np

from logwitness.base.streams import Floats, Ints

_NEIGHBOURS = 4  # So any five writes can fall silent in any way, and the table grows only in step with more.


def sum_by(keys: Ints, values: Floats, size: int = 0) -> Floats:
    """Add up the values that have each key, from 0 to at least `size` - 1."""
    return np.asarray(np.bincount(keys, values, size), np.float64)


class SilentSets:
    """Some sets of silent writes, and their places in a table of chances.

    The table has a row for each write and each state of its neighbours, which holds the chances of not silent and of
    silent. A write's neighbours are the earlier ones whose silence varies most with its own in the `seen` episodes.
    """

    def __init__(self, masks: Ints, seen: Floats, writes: int) -> None:
        self.seen = seen
        silent = masks >> np.arange(writes)[:, None] & 1
        centred = silent - (silent @ seen / seen.sum())[:, None]
        closeness = np.abs((centred * seen) @ centred.T).round(6)
        states = []
        for write in range(writes):
            neighbours = np.argsort(-closeness[write, :write], kind="stable")[:_NEIGHBOURS]
            states.append((write << _NEIGHBOURS) + (1 << np.arange(len(neighbours))) @ silent[neighbours])
        distinct, rows = np.unique(np.ravel(states), return_inverse=True)
        self._cells, self._size = 2 * rows.reshape(silent.shape) + silent, 2 * len(distinct)

    def log_chances(self, table: Floats) -> Floats:
        """Give the logarithm of each set's chance."""
        return np.asarray(np.log(table).take(self._cells).sum(axis=0))

    def tally(self, episodes: Floats) -> Floats:
        """Turn a number of episodes for each set into a table of counts."""
        return sum_by(self._cells.ravel(), np.tile(episodes, len(self._cells)), self._size).reshape(-1, 2)
