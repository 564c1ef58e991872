import time


def wait_until(condition, timeout_s=60.0, what=None):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout_s:g} s for {what or condition}")
        time.sleep(0.02)
    return value
