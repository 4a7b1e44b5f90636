import warnings

import pytest

from clientsmith_runtime import PaginationWarning


@pytest.fixture
def client(server, mode):
    return mode.client(base_url=server.url)


@pytest.fixture(autouse=True)
def no_unexpected_warning():
    """A warning is the pager's verdict on a server, so each test must expect its own."""
    with warnings.catch_warnings(action="error", category=PaginationWarning):
        yield
