"""Others' signers, and the sample's cache, against httpbin."""

from pathlib import Path

import httpx
import pytest

from clientsmith_runtime import Call, RateLimit
from tests.support.clients import import_from
from tests.support.httpbin import running_httpbin

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture(scope="module")
def url():
    with running_httpbin() as url:
        yield url


@pytest.mark.parametrize("algorithm", ["MD5", "SHA-256"])
def test_httpxs_digest_answers_the_challenge_behind_a_redirect(mode, url, algorithm):
    credential, limit = httpx.DigestAuth("ann", "pw"), RateLimit("100/s", concurrency=1)
    client = mode.client(base_url=url, auth=credential, rate_limit=limit)
    target = {"url": f"/digest-auth/auth/ann/pw/{algorithm}", "status_code": 307}
    for _ in range(2):
        answer = client.execute(Call.to("GET", "/redirect-to", query=target))
        assert answer == {"authenticated": True, "user": "ann"}


def test_a_wrong_password_ends_as_a_401(mode, url):
    client = mode.client(base_url=url, auth=httpx.DigestAuth("ann", "wrong"))
    assert client.request("GET", "/digest-auth/auth/ann/pw").status == 401
    assert client.call_counts.requests == 2


def test_the_samples_cache_serves_a_304_from_memory(mode, url):
    cache = import_from(SAMPLES, "bookshop_cache").EtagCache()
    client = mode.client(base_url=url, middleware=[cache])
    call = Call.to("GET", "/etag/abc")
    first = client.execute(call)
    assert "If-None-Match" not in first["headers"]
    assert (client.execute(call), cache.hits) == (first, 1)
    assert b"/etag/abc" in b"".join(client.open_stream(call))
    client.with_options(auth=httpx.BasicAuth("other", "user")).execute(call)
    assert cache.hits == 2
