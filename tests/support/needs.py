import os

import pytest


def need(is_there, what):
    """Skip for a missing prerequisite, except in CI, where that would hide a test for good."""
    if is_there:
        return
    if os.environ.get("CI") == "true":
        pytest.fail(f"missing in CI: {what}")
    pytest.skip(f"needs {what}", allow_module_level=True)
