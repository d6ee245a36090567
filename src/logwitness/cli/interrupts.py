"""Ctrl-C: the first one stops the command, and no later one disturbs its cleaning up."""

import _thread
import os
import signal
import sys
import time
from collections.abc import Callable

from logwitness.cli.status import INTERRUPTED

_CLEAN_UP_S = 10.0
_AGAIN_S = 0.01


class _Interrupt(KeyboardInterrupt):
    """If a plain KeyboardInterrupt passes through `exec`, Python dies of the signal even though it was caught."""


class Interrupts:
    """A context in which Ctrl-C raises once. After it, Ctrl-C is ignored: the process is about to end."""

    def __init__(self) -> None:
        self.heard = False
        self._may_raise = True

    def __enter__(self) -> None:
        sys.unraisablehook = self._on_unraisable
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # A shell keeps Ctrl-C from its background jobs.
            signal.signal(signal.SIGINT, self._on_signal)

    def __exit__(self, *_: object) -> None:
        self._may_raise = False
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    def _on_signal(self, *_: object) -> None:
        if self._may_raise:
            self.heard, self._may_raise = True, False
            _after(_CLEAN_UP_S, lambda: os._exit(INTERRUPTED))  # A driver may hang, or swallow the interrupt.
            raise _Interrupt

    def _on_unraisable(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """An interrupt that lands in a finalizer goes no further, so it is sent again."""
        if isinstance(unraisable.exc_value, _Interrupt):
            _after(_AGAIN_S, _thread.interrupt_main)
            self._may_raise = True
        elif not self.heard:  # An interrupt leaves half-made objects, whose finalizers fail.
            sys.__unraisablehook__(unraisable)


def _after(delay_s: float, action: Callable[[], object]) -> None:
    """Unlike `threading.Timer`, this takes no lock, which the interrupted code might hold."""

    def wait_and_act() -> None:
        time.sleep(delay_s)
        action()

    _thread.start_new_thread(wait_and_act, ())
