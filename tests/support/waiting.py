"""Waiting for conditions, so that no test depends on the speed of the machine."""

import time

PATIENCE = 30.0


def wait_for(condition, what, patience=PATIENCE):
    """Returns the first true result of condition(). An OSError counts as "not yet"."""
    deadline = time.monotonic() + patience
    pause = 0.005
    while True:
        is_last_look = time.monotonic() > deadline  # so that a pause after a look cannot fail it
        try:
            if outcome := condition():
                return outcome
        except OSError as error:
            outcome = error
        if is_last_look:
            raise AssertionError(f"waited {patience:g} s for {what}; last saw {outcome!r}")
        time.sleep(pause)
        pause = min(2 * pause, 0.1)
