"""Load: threads that repeat actions and tally what came of them."""

import collections
import threading
import time

from support.files import outcome, read_bytes
from support.waiting import PATIENCE, wait_for


def read_in_pieces(path):
    """Many requests for one table, so that a disturbance can fall in the middle of it."""
    return read_bytes(path, piece=4096)


def expecting(path, contents):
    return lambda: "right" if (seen := read_in_pieces(path)) == contents else f"{path} gave {seen[-200:]!r}"


class Crowd:
    """Repeats each action in a thread of its own until the block ends; a thread that does not end has hung.

    An action returns "right" or a complaint. `tally` counts those, and errors by the name of their errno.
    """

    def __init__(self, *actions):
        self._tallies = [collections.Counter() for _ in actions]
        self._ending = threading.Event()
        self._threads = [
            threading.Thread(target=self._repeat, args=pair, daemon=True)
            for pair in zip(actions, self._tallies, strict=True)
        ]

    def _repeat(self, action, tally):
        while not self._ending.is_set():
            try:
                tally[outcome(action)] += 1
            except Exception as error:
                tally[repr(error)] += 1
            time.sleep(0.001)

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *failure):
        self._ending.set()
        wait_for(lambda: not any(thread.is_alive() for thread in self._threads), "every reader to return")

    @property
    def tally(self):
        return sum((collections.Counter(dict(tally)) for tally in self._tallies), collections.Counter())

    def wait_for_progress(self, patience=PATIENCE):
        """Until every action has come out right once more."""
        marks = [(tally, tally["right"]) for tally in self._tallies]
        try:
            wait_for(lambda: all(tally["right"] > mark for tally, mark in marks), "every reader", patience)
        except AssertionError as error:
            raise AssertionError(f"{error}; so far: {self._tallies}") from None
