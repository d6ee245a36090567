"""One store, hop instance or agent replica: the smallest thing that a fault can target."""

from typing import Literal, NamedTuple

Sort = Literal["store", "hop", "agent"]


class Writer(NamedTuple):
    """One replica of one role."""

    role: str
    replica: int

    @property
    def component(self) -> "Component":
        return Component("agent", self.role, replica=self.replica)


class Component(NamedTuple):
    sort: Sort
    name: str
    role: str | None = None
    """The role that owns this instance, if it is a hop that is not shared."""
    replica: int | None = None

    @property
    def label(self) -> str:
        """The name that scenarios and the ledger use, such as `sdk/executor/0`."""
        return "/".join(str(part) for part in (self.name, self.role, self.replica) if part is not None)

    def answers_to(self, selector: str) -> bool:
        return selector in (self.name, self.label) or (self.role is not None and selector == f"{self.name}/{self.role}")
