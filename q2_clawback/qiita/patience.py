"""Waits out a server's rate limit, on every connection at once."""

from __future__ import annotations

import math
import threading
import time
from email.utils import mktime_tz, parsedate_tz

from ..progress import Progress

# In seconds. Where the server names no wait, each is twice the last.
SHORTEST_WAIT, LONGEST_UNASKED_WAIT = 1.0, 60.0
MOST_WAITING = 600.0
WAITING = "Seconds to wait, as the server limits requests"


def wait_after(retry_after: str | None, waited: float) -> float:
    """The seconds to wait, given the header (seconds or a date) and the waiting done so far."""
    header = (retry_after or "").strip()
    if header.isdecimal():
        return max(float(header), SHORTEST_WAIT)
    if date := parsedate_tz(header):
        return max(mktime_tz(date) - time.time(), SHORTEST_WAIT)
    return min(waited + SHORTEST_WAIT, LONGEST_UNASKED_WAIT)


class Gate:
    """Holds requests back until a time has passed, or until `cancelled` is set."""

    def __init__(self, cancelled: threading.Event, progress: Progress) -> None:
        self._cancelled, self._progress = cancelled, progress
        self._opens = time.monotonic()
        self._setting, self._counting = threading.Lock(), threading.Lock()

    def shut_for(self, seconds: float) -> None:
        with self._setting:
            self._opens = max(self._opens, time.monotonic() + seconds)

    def wait(self) -> None:
        """One thread counts the seconds, and the others queue behind it."""
        with self._counting:
            start = time.monotonic()
            while (now := time.monotonic()) < self._opens and not self._cancelled.is_set():
                self._progress(WAITING, int(now - start), math.ceil(self._opens - start))
                self._cancelled.wait(min(self._opens - now, 1))
