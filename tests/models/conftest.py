import pytest

from tests.models.support import with_schemas


@pytest.fixture
def models_of(generate):
    return lambda **schemas: generate(with_schemas(**schemas)).models
