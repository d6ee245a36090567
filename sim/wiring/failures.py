"""A topology's fault trees: which failures of its components leave a writer's records nowhere."""

from dataclasses import dataclass
from functools import cached_property

from logwitness.sim.wiring.queues import Queues
from logwitness.stores.component import Component, Writer
from logwitness.stores.fault_tree import NEVER, Event, Failures, Losing, Refusing, Unless, all_of, any_of
from logwitness.stores.routes.route import Route


@dataclass(frozen=True)
class HopInstance:
    component: Component
    onward: Failures
    """The ways in which the route that it sends to can fail."""


def _own_failures(component: Component) -> Failures:
    refused, silent = Refusing(component), Losing(component)
    return Failures(lost=any_of([refused, silent]), refused=refused, silent=silent)


class Wiring:
    def __init__(self, queues: Queues, *, settled: bool = False) -> None:
        """A route counts as avoiding members that are down if its sender waits for that, or if it is `settled`."""
        self.queues, self.layout, self.workflow, self.settled = queues, queues.layout, queues.setup.workflow, settled
        self._links = {part for cause in queues.causes for part in cause.members if part.sort == "link"}
        self.hops: list[HopInstance] = []
        """Each hop, once for each writer whose records reach it."""
        self._known: dict[tuple[str, Writer], Failures] = {}
        self.silent = {writer: self._silences(writer) for writer in self.layout.writers}
        """For each writer, the event that none of its records reach a store."""

    @cached_property
    def dark(self) -> Event:
        """The event that some episodes have a duty of which nothing is stored."""
        return any_of(self.dark_duties)

    @cached_property
    def dark_duties(self) -> list[Event]:
        """The same for each duty."""
        roles = [
            any_of(event for writer, event in self.silent.items() if writer.role == role) for role in self.layout.roles
        ]
        return [all_of(roles[role] for role in self.workflow.sources(duty)) for duty in range(len(roles))]

    def _silences(self, writer: Writer) -> Event:
        route = self.layout.topology.routes[writer.role]
        return any_of([_own_failures(writer.component).lost, self._of_route(route, writer, writer.component).lost])

    def _of_route(self, route: Route, writer: Writer, sender: Component) -> Failures:
        if not isinstance(route, str):
            members = [self._of_route(member, writer, sender) for member in route.members]
            patience_s = self.queues.loads[sender.name].patience_s if sender.sort == "hop" else 0.0
            is_settled = self.settled or route.avoids_after_s <= patience_s
            return route.settled_failures(members) if is_settled else route.failures(members)
        component = self.layout.instance(route, writer)
        if (route, writer) not in self._known:
            is_hop = component.sort == "hop"
            self._known[route, writer] = self._of_hop(component, writer) if is_hop else _own_failures(component)
        onward = self._known[route, writer]
        if (link := component.link_from(sender)) not in self._links:
            return onward
        cut = Refusing(link)
        return Failures(
            any_of([cut, onward.lost]), any_of([cut, onward.refused]), Unless(onward.silent, cut), onward.blocked
        )

    def _of_hop(self, component: Component, writer: Writer) -> Failures:
        """Say how a hop fails once trouble behind it has lasted for long enough to fill its queue."""
        hop, own = self.layout.topology.hops[component.name], _own_failures(component)
        onward = self._of_route(hop.to, writer, component)
        self.hops.append(HopInstance(component, onward))
        backs_up = self.queues.loads[component.name].backs_up
        lost_onward = any_of([onward.lost, onward.refused]) if backs_up else onward.lost
        pushes_back = hop.ack == "delivered" or (backs_up and hop.queue.pushes_back)
        # A hop that is itself down acknowledges nothing, whatever lies behind it.
        hidden = NEVER if pushes_back else Unless(lost_onward, own.refused)
        return Failures(
            lost=any_of([own.lost, lost_onward]),
            refused=any_of([own.refused, onward.refused]) if pushes_back else own.refused,
            silent=any_of([own.silent, onward.silent, hidden]),
            blocked=onward.refused if backs_up and hop.queue.when_full == "block" else NEVER,
        )
