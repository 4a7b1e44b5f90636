import pytest

from tests.polling.jobs import SPEC


@pytest.fixture(scope="session")
def api(generate):
    return generate(SPEC)


@pytest.fixture
def poll(api, mode, server, clock):
    """Makes a poller whose methods block, in either mode."""

    def poll(call, rules=None, **options):
        client = mode.bare_client(api, **{"base_url": server.url, **options})
        return Blocking(client.poll(call, rules), mode)

    return poll


class Blocking:
    def __init__(self, poller, mode):
        self._poller, self._mode = poller, mode

    def resume(self, checkpoint):
        return Blocking(self._poller.resume(checkpoint), self._mode)

    def __getattr__(self, name):
        return self._mode.blocking(getattr(self._poller, name))
