import math

import httpx
import pytest

from clientsmith_runtime import (
    ACCEPT,
    SKIP,
    Client,
    ConfigError,
    Hooks,
    RateLimit,
    ReadAs,
    Retry,
    Timeout,
)
from tests.support.calls import SECRET, get, whole_story


async def later(_):
    return None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"retries": 3}, "no option 'retries'; did you mean 'retry'"),
        ({"retry": 3}, "retry must be a Retry"),
        ({"rate_limit": "10/s"}, "rate_limit must be a RateLimit"),
        ({"hooks": {"request": print}}, "hooks must be a Hooks"),
        ({"hooks": Hooks(error=later)}, "hooks: an async function needs AsyncClient"),
        ({"routes": {404: later}}, "routes: an async function needs AsyncClient"),
        ({"routes": [404]}, "routes must be a dict"),
        ({"routes": {"40X": SKIP}}, "routes: cannot read the key '40X'"),
        ({"routes": {"500-400": SKIP}}, "routes: cannot read"),
        ({"routes": {(): SKIP}}, "routes: cannot read"),
        ({"routes": {range(500, 400): SKIP}}, "routes: cannot read"),
        ({"routes": {404: "skip"}}, "routes: the value for 404"),
        ({"routes": {404: dict}}, "a ReadAs"),
        ({"routes": {"network": ACCEPT}}, "routes: a network error takes"),
        ({"debug": "false"}, "debug must be a bool"),
        ({"http2": "false"}, "http2 must be True or False"),
        ({"timeout": 0}, "timeout cannot be 0"),
        ({"timeout": math.inf}, "None means no limit"),
        ({"timeout": (3, 10)}, "timeout must be a number"),
        ({"pool_size": 0}, "pool_size must be"),
        ({"max_redirects": True}, "max_redirects must be"),
        ({"max_reply_size": "1MB"}, "max_reply_size must be"),
        ({"tls": "ca.pem"}, "tls must be a Tls"),
        ({"proxy": 3128}, "proxy must be"),
        ({"transport": httpx.BaseTransport(), "http2": True}, "transport replaces"),
        ({"trusted_origins": "https://a.test"}, "trusted_origins must be a list"),
        ({"alias_origins": ["a.test"]}, "alias_origins must be a list"),
        ({"alias_origins": True}, "alias_origins must be a list"),
        ({"base_url": "a.test"}, "base_url must be a URL"),
        ({"base_url": "https://a.test\n"}, "base_url must be a URL"),
        ({"base_url": f"https://me:{SECRET}@a.test"}, "base_url holds a password"),
        ({"headers": {"X-Key": f"{SECRET}\n"}}, "header X-Key has a line break"),
        ({"headers": {"X Key": "a"}}, "'X Key' cannot be the name"),
        ({"accept": "a\nb"}, "header Accept"),
        ({"charset": "utf-9"}, "charset"),
        ({"validation": "loose"}, "validation must be"),
    ],
)
def test_a_bad_option_fails_when_given(options, message):
    for make in (Client, Client().with_options):
        with pytest.raises(ConfigError, match=message) as caught:
            make(**options)
        assert SECRET not in whole_story(caught.value)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: RateLimit("10/fortnight"), "RateLimit: cannot read '10/fortnight'"),
        (lambda: RateLimit("0/s"), "RateLimit: cannot read"),
        (lambda: RateLimit("5/0s"), "RateLimit: cannot read"),
        (lambda: RateLimit("5/ms"), "RateLimit: cannot read"),
        (lambda: RateLimit(10), "RateLimit: cannot read 10"),
        (lambda: RateLimit(concurrency=0), "RateLimit: concurrency"),
        (lambda: Retry(-1), "Retry: retries"),
        (lambda: Retry(delays=[]), "Retry: delays"),
        (lambda: Retry(delays=5), "Retry: delays"),
        (lambda: Retry(delays=[1, "2"]), "Retry: each of delays"),
        (lambda: Retry(budget=math.nan), "Retry: budget"),
        (lambda: Retry(statuses=500), "Retry: statuses"),
        (lambda: Retry(statuses=[202]), "Retry: statuses.*use routes"),
        (lambda: Retry(statuses=["500"]), "Retry: statuses"),
        (lambda: Retry(repeat_writes="no"), "Retry: repeat_writes"),
        (lambda: Timeout(read=-1), "Timeout: read"),
        (lambda: Hooks(retry="log"), "Hooks: retry"),
        (lambda: ReadAs("Pet"), "ReadAs takes"),
        (lambda: ReadAs(httpx.Headers), "ReadAs takes"),
    ],
)
def test_a_bad_policy_fails_when_made(make, message):
    with pytest.raises(ConfigError, match=message):
        make()


def test_headers_merge_by_name_and_keep_their_spelling(mode, server):
    headers = {"SOAPAction": "a", "X-Old": "b", "X-Gone": "c"}
    client = mode.client(base_url=server.url, headers=headers)
    get(client.with_options(headers={"x-old": "new", "x-gone": None}))
    sent = [pair for pair in server.last.headers.items() if pair[0][0] in "SXx"]
    assert sent == [("SOAPAction", "a"), ("x-old", "new")]
