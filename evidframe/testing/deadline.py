"""Stop a trial that runs too long."""

import contextlib
import ctypes
import threading
from collections.abc import Iterator


class TooSlow(BaseException):
    """A check was stopped. It is no `Exception`, so that the method cannot swallow it."""


@contextlib.contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raise `TooSlow` in the block once the time is up. Unlike a signal, it works in any thread."""
    thread = ctypes.c_ulong(threading.get_ident())
    interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
    timer = threading.Timer(seconds, interrupt, (thread, ctypes.py_object(TooSlow)))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
