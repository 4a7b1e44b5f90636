from functools import partial

import pytest

from tests.discovery.support import Proposed


@pytest.fixture
def propose(tmp_path):
    return partial(Proposed, tmp_path)
