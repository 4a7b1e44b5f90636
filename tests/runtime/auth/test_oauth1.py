import webbrowser
from urllib.parse import parse_qs

import pytest

from clientsmith_runtime import AuthError, Client, auth
from tests.support.oauth1 import KEY, SECRET, Provider
from tests.support.oauth2 import browse, paste, serving

FORM = "application/x-www-form-urlencoded"
METHODS = pytest.mark.parametrize("method", ["HMAC-SHA1", "HMAC-SHA256"])


@pytest.fixture
def provider():
    provider = Provider()
    with serving(provider.app) as provider.url:
        yield provider


def three_legged(provider, secret=SECRET, **options):
    return auth.OAuth1ThreeLegged(
        KEY,
        secret,
        request_token_url=f"{provider.url}/initiate",
        authorization_url=f"{provider.url}/authorize",
        access_token_url=f"{provider.url}/token",
        **options,
    )


@METHODS
@pytest.mark.parametrize("who", ["consumer", "user"])
def test_signatures(provider, mode, method, who):
    provider.issue({"oauth_token": "t/1", "oauth_token_secret": "t&s"})
    token = ("t/1", "t&s") if who == "user" else ()
    signer = auth.OAuth1(KEY, SECRET, *token, signature_method=method, realm="A_1")
    client = mode.client(base_url=f"{provider.url}/{who}", auth=signer)
    values = {"a": ["2", "10"], "f[x]": ["a|b [c]+~*é"], "empty": [""]}
    expected = {"realm": "A_1", "method": method, "token": token[0] if token else None}

    def seen(verb, path="/x", **parts):
        reply = client.request(verb, path, **parts).json()
        assert expected.items() <= reply.items()
        return reply["values"]

    assert seen("GET", query=values) == values
    assert seen("GET", "/a%20b?ids[]=1|2&b=c+d") == {"ids[]": ["1|2"], "b": ["c d"]}
    assert seen("POST", body=values, content_type=FORM) == values
    assert seen("POST", "/x?a=0", body="a=1", content_type=FORM) == {"a": ["0", "1"]}
    assert seen("POST", body={"json": "a=b"}) == {}
    wrong = client.with_options(auth=auth.OAuth1(KEY, "wrong", *token))
    assert wrong.request("GET", "/x").status == 401


@pytest.mark.parametrize("legs", ["none", "given", "login"])
def test_from_the_environment(provider, monkeypatch, legs):
    monkeypatch.setattr(webbrowser, "open", lambda url: browse(url) or True)
    provider.issue({"oauth_token": "t", "oauth_token_secret": "s"})
    values = {"CONSUMER_KEY": KEY, "CONSUMER_SECRET": SECRET, "BASE_URL": provider.url}
    values["SIGNATURE_METHOD"] = "HMAC-SHA256"
    if legs == "given":
        values |= {"TOKEN": "t", "TOKEN_SECRET": "s"}
    if legs == "login":
        values["REQUEST_TOKEN_URL"] = f"{provider.url}/initiate"
        values["AUTHORIZATION_URL"] = f"{provider.url}/authorize"
        values["ACCESS_TOKEN_URL"] = f"{provider.url}/token"
    for name, value in values.items():
        monkeypatch.setenv(f"CLIENTSMITH_{name}", value)
    with Client.from_env() as client:
        seen = client.request("GET", "/consumer/x" if legs == "none" else "/user/x")
    assert seen.json()["method"] == "HMAC-SHA256"
    assert bool(seen.json()["token"]) == (legs != "none")


@pytest.mark.parametrize("order", [1, -1])
def test_the_signature_covers_another_credential(provider, mode, order):
    both = [auth.ApiKey("k", query="key"), auth.OAuth1(KEY, SECRET)][::order]
    client = mode.client(base_url=provider.url, auth=both)
    assert client.request("GET", "/consumer/x").json()["values"] == {"key": ["k"]}


def pin(url):
    return parse_qs(paste(url))["oauth_verifier"][0] + "\n"


@METHODS
@pytest.mark.parametrize(
    "way",
    [{"prompt": browse}, {"prompt": paste}, {"prompt": pin, "redirect_uri": "oob"}],
)
def test_three_legs_are_walked_once(provider, mode, tmp_path, method, way):
    for _ in range(2):
        store = auth.FileTokenStore(tmp_path / "tokens")
        login = three_legged(provider, signature_method=method, store=store, **way)
        client = mode.client(base_url=provider.url, auth=login)
        seen = client.request("GET", "/user/x").json()
        assert ([seen["token"]], seen["method"]) == (list(provider.tokens), method)


def test_a_withdrawn_grant_is_asked_for_again(provider, mode):
    client = mode.client(
        base_url=provider.url, auth=three_legged(provider, prompt=paste)
    )
    client.request("GET", "/user/x")
    provider.tokens.clear()
    reply = client.request("GET", "/user/x")
    assert (reply.status, reply.attempts) == (200, 2)


def test_refusals(provider, mode):
    client = mode.client(base_url=provider.url)
    other = "/callback?oauth_token=other&oauth_verifier=v"
    provider.agrees = False
    for login, message in [
        (three_legged(provider, "wrong"), "invalid_signature"),
        (three_legged(provider, prompt=browse), "refused"),
        (three_legged(provider, prompt=lambda url: other), "another login"),
    ]:
        with pytest.raises(AuthError, match=message):
            client.with_options(auth=login).request("GET", "/user/x")
