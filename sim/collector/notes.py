"""What an import left out, and what it had to assume."""

import re
from collections import defaultdict

from logwitness.base.text import listing
from logwitness.sim.collector.section import Section
from logwitness.sim.scenario.keys import dotted

_OF_THE_CONNECTION = re.compile("header|auth|token|key$|password|secret|user|api|tls|insecure|endpoint|url|broker")


class ImportNotes:
    def __init__(self) -> None:
        self._ignored: dict[str, dict[str, None]] = defaultdict(dict)
        self._warnings: dict[str, None] = {}

    def ignore(self, why: str, *names: str) -> None:
        for name in names:
            self._ignored[why][name] = None

    def ignore_unread(self, component: Section) -> None:
        """Name the keys of a component that nothing has asked for, and those of its queue, batches and retries."""
        keys = [key for key in component.unread() if not _OF_THE_CONNECTION.search(key)]
        queue = component["sending_queue"]
        for part in (queue, queue["batch"], component["batch"], component["batcher"], component["retry_on_failure"]):
            keys += [dotted((*part.path[len(component.path) :], key)) for key in part.unread()]
        self.ignore(f"keys of {component.name}", *keys)

    def warn(self, warning: str) -> None:
        if warning:
            self._warnings[warning] = None

    @property
    def ignored(self) -> list[str]:
        lines = [f"{why}: {listing(list(names))}" for why, names in self._ignored.items()]
        return [*lines, "all addresses, credentials and TLS settings"]

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings)
