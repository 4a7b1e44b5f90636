"""The environment of a test, and of the processes that it starts."""

import logging
import os

import pytest


def python_path(*folders):
    """Return a PYTHONPATH setting that has `folders` ahead of this process's own.

    Without ours, a subprocess could import another copy of Clientsmith than the tests do.
    """
    entries = [*map(str, folders), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, entries))}


@pytest.fixture(autouse=True)
def plain_surroundings(monkeypatch):
    """Keep the machine's proxies, and an earlier test's log level, out of a test."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    yield
    logging.getLogger("clientsmith").setLevel(logging.NOTSET)  # debug=True sets it
