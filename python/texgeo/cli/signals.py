"""Ends a command promptly on Ctrl-C, SIGTERM or a hang-up, leaving no unfinished output."""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

from texgeo.io.atomic import remove_drafts

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_GRACE_SECONDS = 0.5
_SHOW_CURSOR = b"\x1b[?25h\n"
_announced = threading.Lock()


def stop_on_signals() -> None:
    """Unwind on a signal, and exit by force if a decoder or a solver holds that up.

    A signal that the parent ignores, as `nohup` and background jobs do, stays ignored.
    """
    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _unwind)
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    threading.Thread(target=_watch, args=[reader], daemon=True).start()


def _unwind(number: int, _: object) -> None:
    _announce(number)
    sys.exit(128 + number)


def _announce(number: int) -> None:
    if _announced.acquire(blocking=False):
        with suppress(OSError):  # The terminal may have hung up.
            os.write(2, f"error: stopped by {signal.Signals(number).name}\n".encode())


def _watch(signals: socket.socket) -> None:
    while (number := signals.recv(1)[0]) not in _STOPS:
        pass
    time.sleep(_GRACE_SECONDS)
    try:
        remove_drafts()
        _announce(number)
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
    finally:
        os._exit(128 + number)
