"""Named random streams in which a draw depends on the seed, the name and a key, never on earlier draws.

The draw for key k is output k of SplitMix64, started from a digest of the seed and the name. numpy's generators
cannot be read at arbitrary positions in one vectorised call, which keying by episode or record needs.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_MASK = 2**64 - 1
_FEW_KEYS = 16  # Below this, Python's integers beat numpy's cost per call.


def _top_bits(start: int, key: Any) -> Any:
    """Mix the bits. This works alike on one integer and on an array of uint64."""
    mixed = (key * 0x9E3779B97F4A7C15 + start) & _MASK
    mixed = ((mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
    mixed = ((mixed ^ (mixed >> 27)) * 0x94D049BB133111EB) & _MASK
    return (mixed ^ (mixed >> 31)) >> 12


class Stream:
    def __init__(self, seed: int, *name: object) -> None:
        self._start = int.from_bytes(hashlib.blake2b(repr((seed, *name)).encode(), digest_size=8).digest())

    def uniform(self, keys: ArrayLike) -> Floats:
        """Draw a number strictly between 0 and 1 for each key."""
        return np.asarray((_top_bits(self._start, np.asarray(keys, dtype=np.uint64)) + 0.5) / 2.0**52)

    def one(self, key: int) -> float:
        return float(_top_bits(self._start, key) + 0.5) / 2.0**52

    def below(self, probability: float, keys: Sequence[int]) -> list[bool]:
        """Draw, for each key, whether an event of this probability happens."""
        if len(keys) < _FEW_KEYS:
            return [self.one(key) < probability for key in keys]
        hits: list[bool] = (self.uniform(keys) < probability).tolist()
        return hits
