"""Waiting for another thread or process."""

import time


def wait_until(condition, seconds=60):
    """Return once `condition()` is true, or fail the test after `seconds`."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.005)
