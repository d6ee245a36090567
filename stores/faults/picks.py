"""How a selective fault says, without a run, which records it would take."""

from typing import NamedTuple, Protocol

from numpy.typing import ArrayLike

from logwitness.base.streams import Floats


class Written(Protocol):
    """One record of each of many episodes. A figure that is the same for them all may be a single number."""

    @property
    def size(self) -> Floats: ...

    @property
    def youngest_s(self) -> Floats:
        """The least that its age can be when the stores are read."""

    @property
    def oldest_s(self) -> Floats: ...

    @property
    def least_stored(self) -> Floats:
        """The fewest bytes that a target would hold with this record, if the fault had refused none."""

    @property
    def most_stored(self) -> Floats: ...

    @property
    def transit_s(self) -> float:
        """The most that its age can be when it arrives, while no timed fault holds it up."""

    @property
    def most_batch_records(self) -> float:
        """The most records that the batch in which it arrives can have."""

    @property
    def most_batch_bytes(self) -> float: ...

    def episode_draw(self, name: str) -> Floats:
        """Give the draw for its episode from the stream of this name."""


class Picks(NamedTuple):
    """Each part has a flag for each episode, or one for all."""

    surely: ArrayLike
    possibly: ArrayLike
