"""One store, hop instance, agent replica or link between two of those: the smallest thing that a fault can target."""

from typing import Literal, NamedTuple

Sort = Literal["store", "hop", "agent", "link"]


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
    """Its store, stage of a hop, or role. A link has this and the next three fields from the part that it leads to."""
    role: str | None = None
    """The role that owns this instance, if it is a hop for each role or replica."""
    replica: int | None = None
    """The number of its replica, its node, or its place in a pool."""
    hop: str | None = None
    """The hop, as it is written, that this is a stage of."""
    sender: "Component | None" = None
    """The part that a link leads from."""

    @property
    def family(self) -> str:
        """Its label without the instance."""
        name = self.hop or self.name
        return f"{self.sender.family} to {name}" if self.sender else name

    @property
    def label(self) -> str:
        """The name that scenarios and the ledger use, such as `sdk/executor/0`. A hop's stages share theirs."""
        own = "/".join(str(part) for part in (self.hop or self.name, self.role, self.replica) if part is not None)
        return f"{self.sender.label} to {own}" if self.sender else own

    def answers_to(self, selector: str) -> bool:
        name = self.family
        return selector in (name, self.label) or (self.role is not None and selector == f"{name}/{self.role}")

    def link_from(self, sender: "Component") -> "Component":
        return self._replace(sort="link", sender=sender)
