"""Turns the runner's signals into one KeyboardInterrupt, wherever the main thread is waiting."""

import os
import signal
import threading
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def interrupt_on_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, _interrupt)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    threading.Thread(target=_wake_main_thread, args=(reading,), daemon=True).start()


def _wake_main_thread(pipe: int) -> None:
    """Handlers run on the main thread alone, and a signal that the kernel gave to another one leaves it asleep."""
    os.read(pipe, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _interrupt(_number: int, _frame: FrameType | None) -> None:
    # The runner follows SIGINT with SIGTERM, which must not cut the clean-up short.
    for number in _SIGNALS:
        signal.signal(number, lambda _number, _frame: None)
    raise KeyboardInterrupt
