"""What each built-in credential tells the client through the methods of `Auth`."""

import pytest

from clientsmith_runtime import Scheme, auth
from tests.support.server import Reply, reply

SCHEMES = {
    "basic": Scheme("basic"),
    "digest": Scheme("digest"),
    "bearer": Scheme("bearer"),
    "oauth2": Scheme("oauth2"),
    "openid": Scheme("openIdConnect"),
    "other": Scheme("other"),
    "header": Scheme("apiKey", header="X-Key"),
    "authorization": Scheme("apiKey", header="Authorization"),
    "query": Scheme("apiKey", query="key"),
    "cookie": Scheme("apiKey", cookie="key"),
}
BEARERS = {"bearer", "oauth2", "openid", "authorization"}
KEYS = {"header", "authorization", "query", "cookie"}
LEGS = ("request_token_url", "authorization_url", "access_token_url")
THREE_LEGGED = auth.OAuth1ThreeLegged(
    "k", "s", **dict.fromkeys(LEGS, "http://127.0.0.1")
)
FLOWS = [
    auth.OAuth2ClientCredentials("i", "s"),
    auth.OAuth2Password("u", "p"),
    auth.OAuth2Token("t"),
    auth.OAuth2AuthorizationCode("i"),
    auth.OAuth2Implicit("i"),
    auth.OAuth2DeviceCode("i"),
]


def login(**options):
    return auth.Login("/login", token_path="token", **options)


def authorization(prefix):
    return auth.Placement(header="Authorization", prefix=prefix)


@pytest.mark.parametrize(
    ("credential", "supported", "signs_last"),
    [
        (auth.Basic("u", "p"), {"basic"}, False),
        (auth.Digest("u", "p"), {"digest"}, True),
        (auth.BasicOrDigest("u", "p"), {"basic", "digest"}, True),
        (auth.Bearer("t"), BEARERS, False),
        (auth.ApiKey("k"), KEYS, False),
        (auth.ApiKey("k", header="x-key"), {"header"}, False),
        (auth.ApiKey("k", cookie="key"), {"cookie"}, False),
        (auth.ApiKey("k", query="another"), set(), False),
        (auth.OAuth1("k", "s"), set(), True),
        (THREE_LEGGED, set(), True),
        (login(), set(), False),
        *[(flow, BEARERS, False) for flow in FLOWS],
    ],
    ids=lambda value: repr(value) if isinstance(value, auth.Auth) else "",
)
def test_its_schemes_and_its_turn_to_sign(credential, supported, signs_last):
    names = {name for name, scheme in SCHEMES.items() if credential.supports(scheme)}
    assert (names, credential.signs_last) == (supported, signs_last)


@pytest.mark.parametrize(
    ("credential", "placement"),
    [
        (auth.Basic("u", "p"), authorization("Basic ")),
        (auth.Digest("u", "p"), authorization("Digest ")),
        (auth.BasicOrDigest("u", "p"), authorization("")),
        (auth.Bearer("t"), authorization("Bearer ")),
        (auth.ApiKey("k"), auth.Placement(query="key")),
        (auth.ApiKey("k", prefix="id="), auth.Placement(query="key", prefix="id=")),
        (auth.ApiKey("k", header="Authorization", prefix="a"), authorization("a ")),
        (auth.ApiKey("k", cookie="c"), auth.Placement(cookie="c")),
        (auth.OAuth1("k", "s"), authorization("OAuth ")),
        (THREE_LEGGED, authorization("OAuth ")),
        (auth.OAuth2Token("t", token_in="query"), auth.Placement(query="access_token")),
        (login(), authorization("Bearer ")),
        (login(send_header="X-T"), auth.Placement(header="X-T")),
        (login(send_query="t"), auth.Placement(query="t")),
        (login(send_cookie="t"), auth.Placement(cookie="t")),
        (login(send_body="t", send_prefix="a"), auth.Placement(prefix="a ")),
        *[(flow, authorization("Bearer ")) for flow in FLOWS],
    ],
    ids=lambda value: repr(value) if isinstance(value, auth.Auth) else "",
)
def test_its_placement(credential, placement):
    assert credential.placement(SCHEMES["query"]) == placement


def test_a_subclass_can_add_to_what_a_built_in_signs(server, mode):
    class WithTenant(auth.OAuth2ClientCredentials):
        async def sign(self, request, context):
            await super().sign(request, context)
            request.headers["X-Tenant"] = "acme"

    first, second = (reply({"access_token": token}) for token in "ab")
    server.answer(first, Reply(401), second, Reply())
    credential = WithTenant("i", "s", token_url="/token")
    assert mode.client(base_url=server.url, auth=credential).request("GET", "/").ok
    headers = server.last.headers
    assert (headers["Authorization"], headers["X-Tenant"]) == ("Bearer b", "acme")
