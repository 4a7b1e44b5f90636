"""Bad settings fail when given; and no secret shows, whatever fails."""

import base64
import datetime as dt
import html
import json
import logging
import re
import traceback
from urllib.parse import parse_qsl, quote, quote_plus

import pytest

from clientsmith_runtime import ClientsmithError, ConfigError, Retry, auth
from tests.support.server import HANG_UP, Reply, reply

MARK = "hunter2"
SECRET, TOKEN = f"{MARK}+secret/=", f"{MARK}+token/="
BAD = f"{MARK}\n"
LEGS = dict.fromkeys(
    ["request_token_url", "authorization_url", "access_token_url"], "http://127.0.0.1/"
)


def everything_about(error):
    shown = "".join(traceback.format_exception(error))
    shown += repr(getattr(error, "response", None))
    while error:
        shown += repr(error)
        error = error.__cause__ or error.__context__
    return shown


def credentials(**options):
    return auth.OAuth2ClientCredentials("id", SECRET, **options)


def login(**options):
    return auth.Login(**{"url": "/login", "token_path": "access_token", **options})


@pytest.mark.parametrize(
    ("setting", "make"),
    [
        ("Bearer: token", lambda: auth.Bearer(BAD)),
        ("Bearer: token", lambda: auth.Bearer(f"\ufeff{MARK}")),
        ("Bearer: token", lambda: auth.Bearer(f"{MARK} ")),
        ("Bearer: token", lambda: auth.Bearer(None)),
        ("Bearer: token", lambda: auth.Bearer("")),
        ("Basic: password", lambda: auth.Basic("a", BAD)),
        ("Basic: user", lambda: auth.Basic(f"a:{MARK}", "")),
        ("Digest: password", lambda: auth.Digest("a", None)),
        ("ApiKey: key", lambda: auth.ApiKey(MARK.encode())),
        ("ApiKey: header", lambda: auth.ApiKey("k", header=f"X-Key: {MARK}")),
        ("ApiKey: query", lambda: auth.ApiKey("k", query="")),
        ("ApiKey: prefix", lambda: auth.ApiKey("k", prefix=BAD)),
        ("one of header", lambda: auth.ApiKey("k", header="a", query="b")),
        ("signature_method", lambda: auth.OAuth1("k", "s", signature_method="RSA")),
        ("token_secret", lambda: auth.OAuth1("k", "s", MARK)),
        ("OAuth1: token ", lambda: auth.OAuth1("k", "s", token_secret=MARK)),
        ("realm", lambda: auth.OAuth1("k", "s", realm=BAD)),
        (
            "access_token_url",
            lambda: auth.OAuth1ThreeLegged(
                "k", "s", **LEGS | {"access_token_url": "t"}
            ),
        ),
        ("client_secret", lambda: auth.OAuth2ClientCredentials("id", None)),
        ("client_id", lambda: auth.OAuth2ClientCredentials(None, MARK)),
        ("token_url", lambda: credentials(token_url="example.test/token")),
        ("token_url holds", lambda: credentials(token_url=f"http://a:{MARK}@a.test")),
        ("did you mean 'scopes'", lambda: credentials(scope="a")),
        ("scopes", lambda: credentials(scopes=1)),
        ("scope", lambda: credentials(scopes=[None])),
        ("parameters", lambda: credentials(parameters={"a": 1})),
        ("parameters", lambda: credentials(parameters="a=1")),
        ("secret_in", lambda: credentials(secret_in="query")),
        ("token_in", lambda: credentials(token_in="body")),
        ("store", lambda: credentials(store="tokens.json")),
        ("FileTokenStore", lambda: auth.FileTokenStore(None)),
        ("password", lambda: auth.OAuth2Password("ann", None)),
        ("access_token", lambda: auth.OAuth2Token()),
        ("refresh_token", lambda: auth.OAuth2Token(refresh_token=BAD)),
        ("expires_at", lambda: auth.OAuth2Token("t", expires_at=dt.datetime.now())),
        ("redirect_uri", lambda: auth.OAuth2Implicit("i", redirect_uri="localhost:80")),
        ("prompt", lambda: auth.OAuth2AuthorizationCode("i", prompt="yes")),
        ("prompt", lambda: auth.OAuth2DeviceCode("i", prompt="yes")),
        ("url", lambda: login(url=f"example.test?key={MARK}")),
        ("Login: url holds", lambda: login(url=f"http://a:{MARK}@a.test")),
        ("Login: method", lambda: login(method="GET /")),
        ("Login: headers", lambda: login(headers=[MARK])),
        ("Login: query", lambda: login(query=f"key={MARK}")),
        ("Login: content_type", lambda: login(content_type=BAD)),
        ("Login: send_body", lambda: login(send_body="$")),
        ("token_header", lambda: login(token_header="a")),
        ("token_path", lambda: login(token_path=1)),
        ("lifetime", lambda: login(lifetime=0)),
        ("lifetime", lambda: login(lifetime=dt.timedelta(hours=1))),
        ("send_header and send_query", lambda: login(send_header="a", send_query="b")),
        ("send_header", lambda: login(send_header="a b")),
        ("send_prefix", lambda: login(send_prefix=BAD)),
        ("X-Key", lambda: login(headers={"X-Key": BAD})),
    ],
)
def test_a_bad_setting_is_named(setting, make):
    with pytest.raises(ConfigError, match=setting) as caught:
        make()
    assert MARK not in everything_about(caught.value)


def sent_back(url):
    return f"/?code={MARK}-code&state={dict(parse_qsl(url))['state']}"


FIXED = {
    "basic": lambda: auth.Basic("ann", SECRET),
    "key as user": lambda: auth.Basic(SECRET, ""),
    "dummy password": lambda: auth.Basic(SECRET, "X"),
    "digest": lambda: auth.Digest("ann", SECRET),
    "bearer": lambda: auth.Bearer(lambda: SECRET),
    "header": lambda: auth.ApiKey(SECRET, header="X-Own", prefix="token"),
    "query": lambda: auth.ApiKey(SECRET, query="own"),
    "cookie": lambda: auth.ApiKey(SECRET, cookie="own"),
    "oauth1": lambda: auth.OAuth1("key", SECRET, TOKEN, SECRET),
}
LOGINS = {
    "secret in header": lambda: credentials(token_url="/login", token_in="query"),
    "secret in body": lambda: credentials(
        token_url="/login", secret_in="body", parameters={"assertion": f"{MARK}-jwt"}
    ),
    "password": lambda: auth.OAuth2Password("ann", SECRET, token_url="/login"),
    "refresh": lambda: auth.OAuth2Token(refresh_token=SECRET, token_url="/login"),
    "code": lambda: auth.OAuth2AuthorizationCode(
        "id", token_url="/login", authorization_url="/a", prompt=sent_back
    ),
    "login body": lambda: login(body={"own": SECRET}, send_body="own"),
    "login header": lambda: login(
        headers={"X-Own": f"Key {SECRET}"}, send_header="X-Own"
    ),
    "login url": lambda: login(url=f"/login?own={MARK}%2Bx", send_query="own"),
}


def echo(status):
    """Repeats what it got, as it came and as a server would read it."""

    def answer(seen):
        names = ("Authorization", "X-Own", "Cookie")
        words = [
            seen.headers[name].split()[-1] for name in names if name in seen.headers
        ]
        if seen.headers.get("Authorization", "").startswith("Basic "):
            words.append(base64.b64decode(words[0]).decode())
        elif seen.headers.get("Authorization", "").startswith("OAuth "):
            words.append(seen.headers["Authorization"].partition("oauth_token")[2][:40])
        form = parse_qsl(seen.body.decode())
        words += [value for _, value in [*seen.pairs, *form]]
        text = " ".join([*words, seen.target, seen.body.decode()])
        headers = {"X-Echo": text, "WWW-Authenticate": 'Digest realm="r", nonce="n"'}
        return reply({"message": text}, status, headers)

    return answer


FAILURES = {"401": echo(401), "500": echo(500), "200": echo(200), "hang up": HANG_UP}


@pytest.fixture
def shown(server, mode, clock, caplog, capsys):
    """All that a failing call lets out."""

    def shown(credential):
        caplog.set_level(logging.DEBUG)
        caplog.set_level(logging.DEBUG, "clientsmith")
        options = {"debug": True, "retry": Retry(retries=1)}
        client = mode.client(base_url=server.url, auth=credential, **options)
        with pytest.raises(ClientsmithError) as caught:
            client.request("POST", "/api", body={}).raise_for_status()
        assert "> POST" in caplog.text
        parts = [credential, client, caplog.text, capsys.readouterr()]
        text = everything_about(caught.value) + "".join(map(str, parts))
        encoded = (seen.headers.get("Authorization", "") for seen in server.requests)
        assert not any(h[6:] in text for h in encoded if h.startswith("Basic "))
        return text

    return shown


@pytest.mark.slow
@pytest.mark.parametrize("failure", ["401", "500", "hang up"])
@pytest.mark.parametrize("name", FIXED | LOGINS)
def test_a_failed_call_shows_no_secret(server, shown, name, failure):
    tokens = reply({"access_token": TOKEN, "refresh_token": f"{MARK}-refresh"})
    answer = FAILURES[failure]
    fail = answer if callable(answer) else lambda _: answer
    server.answer(lambda seen: tokens if seen.path == "/login" else fail(seen))
    assert MARK not in shown((FIXED | LOGINS)[name]())
    assert server.last.path == "/api"


@pytest.mark.slow
@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("name", LOGINS)
def test_a_failed_login_shows_no_secret(server, shown, name, failure):
    server.answer(FAILURES[failure])
    assert MARK not in shown(LOGINS[name]())


@pytest.mark.parametrize(
    "answer",
    [
        reply({"jwt_value": TOKEN}),
        reply({"a": TOKEN}, 302),
        reply(f"{MARK}=="),
        Reply(200, TOKEN.encode()),
        Reply(200, f"{MARK}==".encode()),
        Reply(200, f"<p>{MARK}</p><a href=x>".encode()),
    ],
)
def test_a_token_under_an_unknown_name_is_not_shown(server, shown, answer):
    server.answer(answer)
    assert MARK not in shown(credentials(token_url="/login"))


@pytest.mark.parametrize(
    "password", [f'{MARK}"\\', f"{MARK}é", f"{MARK}/x", f"{MARK}<&"]
)
def test_an_echo_that_is_escaped(server, shown, password):
    text = json.dumps({"got": password}).replace("/", "\\/").replace("<&", "&lt;&amp;")
    server.answer(Reply(400, text.encode()))
    assert MARK not in shown(login(body={"own": password}))


@pytest.mark.slow
@pytest.mark.parametrize(
    "escape",
    [
        json.dumps,
        html.escape,
        quote,
        quote_plus,
        lambda text: quote(quote_plus(text)),
        lambda text: html.escape(json.dumps(text)),
        lambda text: json.dumps(text, ensure_ascii=False).replace("<", "\\u003C"),
        lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
        lambda text: text.replace("é", "&eacute;").replace("/", "&#x2F;"),
    ],
)
def test_each_way_to_escape_an_echo(server, shown, escape):
    password = f"""é/<"a b'&\\😀{MARK}"""
    server.answer(Reply(400, f"before {escape(password)} after".encode()))
    text = shown(login(body={"own": password}))
    assert MARK not in text
    assert re.search(r"before \S*\*\*\*\S* after", text)


@pytest.mark.parametrize(
    "body",
    [
        {"pin": 918273},
        "user=ann&p=918273",
        b'{"p": "918273"}',
        "<login>\n  <p>918273</p>\n</login>",
    ],
)
def test_an_echo_of_one_value_in_a_body(server, shown, body):
    server.answer(Reply(400, b"wrong: 918273"))
    assert "wrong: ***" in shown(login(body=body))


def test_a_quoted_cookie_goes_back_as_it_came(mode, server):
    server.answer(Reply(204, headers={"Set-Cookie": 'id="a/b=="; Path=/'}))
    client = mode.client(base_url=server.url)
    client.with_options(cookies=client.request("GET", "/").cookies).request("GET", "/")
    assert server.last.headers["Cookie"] == 'id="a/b=="'


def test_tokens_and_their_files_are_not_shown(tmp_path):
    assert MARK not in repr(auth.Token(TOKEN, TOKEN, secret=TOKEN))
    (tmp_path / "t").write_bytes(b"\xff" + TOKEN.encode())
    with pytest.raises(ConfigError) as caught:
        auth.FileTokenStore(tmp_path / "t")
    assert MARK not in everything_about(caught.value)
