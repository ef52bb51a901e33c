"""A pytest plugin that spares each test the cost of the others: of their objects, and of compiling Python afresh."""

import gc
import itertools
import os

import pytest

_TESTS_BETWEEN_FULL_COLLECTIONS = 2500
_started = itertools.count(1)


def pytest_configure():
    """Hundreds of tests start Python, which would compile the package each time if it could keep no bytecode."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its other threads spin, on cores that other tests need.


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol():
    """A collection within a test looks only at what that test has made. One of the whole heap takes seconds."""
    if next(_started) % _TESTS_BETWEEN_FULL_COLLECTIONS == 0:
        gc.unfreeze()
    gc.collect()
    gc.freeze()
