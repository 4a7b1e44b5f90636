import hashlib
from urllib.request import parse_http_list, parse_keqv_list

import pytest

from clientsmith_runtime import AuthError, ConfigError, auth
from tests.support.httpbin import running_httpbin
from tests.support.server import Reply


@pytest.fixture(scope="module")
def httpbin():
    with running_httpbin() as url:
        yield url


@pytest.mark.parametrize("kind", [auth.Basic, auth.BasicOrDigest])
def test_basic(httpbin, mode, kind):
    def status(password):
        client = mode.client(base_url=httpbin, auth=kind("zoë", password))
        return client.request("GET", "/basic-auth/zo%C3%AB/p:%C3%A4").status

    assert (status("p:ä"), status("wrong")) == (200, 401)


@pytest.mark.parametrize("algorithm", ["MD5", "SHA-256", "SHA-512"])
@pytest.mark.parametrize("quality", ["auth", "auth-int", "either"])
@pytest.mark.parametrize("kind", [auth.Digest, auth.BasicOrDigest])
def test_digest(httpbin, mode, kind, quality, algorithm):
    path = f"/digest-auth/{quality}/ann/pass/{algorithm}"
    client = mode.client(base_url=httpbin, auth=kind("ann", "pass"))
    replies = [client.request("GET", path) for _ in range(2)]
    assert [(r.status, r.attempts) for r in replies] == [(200, 2), (200, 1)]
    wrong = client.with_options(auth=kind("ann", "wrong")).request("GET", path)
    assert (wrong.status, wrong.attempts) == (401, 2)


def test_digest_for_many_callers(httpbin, crowd):
    digest = auth.Digest("ann", "pw")
    assert (
        crowd("/digest-auth/auth/ann/pw", base_url=httpbin, auth=digest) == [200] * 16
    )


def challenge(*texts, **headers):
    return Reply(401, headers={"WWW-Authenticate": list(texts), **headers})


def answer_in(seen):
    text = seen.headers["Authorization"].removeprefix("Digest ")
    return parse_keqv_list(parse_http_list(text))


def test_digest_takes_the_strongest_offer_and_a_new_nonce(server, mode):
    server.answer(
        challenge(
            'Basic realm="r", Negotiate',
            'Digest realm="a, b", nonce="weak", qop="auth"',
            'Digest realm="a, b", nonce="1", qop="auth", algorithm=SHA-256, opaque="o"',
            **{"Set-Cookie": "node=7; Path=/"},
        ),
        Reply(),
        Reply(),
        challenge('Digest realm="a, b", nonce="2", qop="auth", stale=true'),
        Reply(),
    )
    client = mode.client(base_url=server.url, auth=auth.BasicOrDigest("ann", "pw"))
    assert [client.request("GET", "/a?b=c").status for _ in range(3)] == [200] * 3
    answers = [answer_in(seen) for seen in server.requests[1:]]
    counts = [(each["nonce"], int(each["nc"])) for each in answers]
    assert counts == [("1", 1), ("1", 2), ("1", 3), ("2", 1)]
    expected = {"realm": "a, b", "opaque": "o", "uri": "/a?b=c"}
    assert expected.items() <= answers[0].items()
    assert server.requests[1].headers["Cookie"] == "node=7"


@pytest.mark.parametrize("algorithm", ["MD5", "MD5-sess", "SHA-512-256"])
def test_digest_variants_that_httpbin_lacks(server, mode, algorithm):
    def hashed(text):
        name = "md5" if "MD5" in algorithm else "sha512_256"
        return hashlib.new(name, text.encode()).hexdigest()

    quality = "" if algorithm == "MD5" else ', qop="auth-int"'
    offer = f'Digest realm="r", nonce="n", algorithm={algorithm}{quality}'
    server.answer(challenge(offer), Reply())
    client = mode.client(base_url=server.url, auth=auth.Digest("ann", "pw"))
    client.request("POST", "/a", body=b"text")
    sent, who = answer_in(server.last), hashed("ann:r:pw")
    if algorithm == "MD5-sess":
        who = hashed(f"{who}:n:{sent['cnonce']}")
    rest = hashed("POST:/a")
    if quality:
        what = hashed(f"POST:/a:{hashed('text')}")
        rest = f"00000001:{sent['cnonce']}:auth-int:{what}"
    assert sent["response"] == hashed(f"{who}:n:{rest}")
    assert server.last.body == b"text"


def test_digest_cannot_sign_a_file(server, mode, tmp_path):
    server.answer(challenge('Digest realm="r", nonce="n", qop="auth-int"'))
    (tmp_path / "a").write_text("text")
    client = mode.client(base_url=server.url, auth=auth.Digest("ann", "pw"))
    with pytest.raises(AuthError, match="as bytes"):
        client.request("POST", "/a", body=tmp_path / "a")


def test_digest_never_falls_back_to_basic(server, mode):
    server.answer(challenge('Basic realm="r"'))
    client = mode.client(base_url=server.url, auth=auth.Digest("ann", "pw"))
    assert client.request("GET", "/").status == 401
    assert [seen.headers["Authorization"] for seen in server.requests] == [None]


@pytest.mark.parametrize("token", ["abc", "Bearer abc", lambda: "abc"])
def test_bearer(httpbin, mode, token):
    client = mode.client(base_url=httpbin, auth=auth.Bearer(token))
    assert client.request("GET", "/bearer").json()["token"] == "abc"


def test_a_bearer_function_is_asked_again_after_a_401(server, mode):
    tokens = iter(["old", "new", "bad\n"])

    async def later():
        return next(tokens)

    server.answer(Reply(401), Reply())
    bearer = auth.Bearer(later if mode.is_async else tokens.__next__)
    client = mode.client(base_url=server.url, auth=bearer)
    assert client.request("GET", "/").status == 200
    assert server.last.headers["Authorization"] == "Bearer new"
    with pytest.raises(ConfigError, match="the function's token has a line break"):
        client.request("GET", "/")


@pytest.mark.parametrize(
    ("place", "part", "name", "value"),
    [
        ({"header": "X-Key"}, "headers", "X-Key", "k+/="),
        ({"header": "X-Key", "prefix": "token"}, "headers", "X-Key", "token k+/="),
        ({"header": "X-Key", "prefix": "token "}, "headers", "X-Key", "token k+/="),
        ({"header": "X-Key", "prefix": "key="}, "headers", "X-Key", "key=k+/="),
        ({"query": "api key"}, "args", "api key", "k+/="),
        ({"cookie": "key"}, "headers", "Cookie", "key=k+/="),
    ],
)
def test_api_key(httpbin, mode, place, part, name, value):
    client = mode.client(base_url=httpbin, auth=auth.ApiKey("k+/=", **place))
    seen = client.request("GET", "/get?a=1").json()
    assert (seen[part][name], seen["args"]["a"]) == (value, "1")


def test_a_fixed_credential_is_not_tried_twice(server, mode):
    server.answer(Reply(401))
    key = auth.ApiKey("k", query="k")
    for each in (auth.Basic("a", ""), auth.Bearer("t"), key, auth.OAuth2Token("t")):
        client = mode.client(base_url=server.url, auth=each)
        assert client.request("GET", "/").attempts == 1
