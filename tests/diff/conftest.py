import pytest

from tests.diff.versions import FIRST, generated, report, version


@pytest.fixture(scope="session")
def first(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("first"), version({}))


@pytest.fixture
def changes(first, tmp_path):
    """The report on some edits, from the first version or from one with `before`."""

    def changes(edits, before=None):
        base = version(before) if before else FIRST
        client = generated(tmp_path, base) if before else first
        return report(client, tmp_path, version(edits, base))

    return changes
