"""Ends a command promptly on Ctrl-C or a request to terminate, leaving no unfinished output."""

import os
import signal
import socket
import sys
import threading
import time

from texgeo.io.atomic import remove_drafts

_GRACE_SECONDS = 0.5
_SHOW_CURSOR = b"\x1b[?25h\n"


def stop_on_signals() -> None:
    """Unwind on a signal, and exit by force if a decoder or a solver holds that up."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    threading.Thread(target=_watch, args=[reader], daemon=True).start()


def _watch(signals: socket.socket) -> None:
    while (number := signals.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
        pass
    time.sleep(_GRACE_SECONDS)
    try:
        remove_drafts()
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
    finally:
        os._exit(128 + number)
