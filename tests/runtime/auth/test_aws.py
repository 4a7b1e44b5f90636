"""AWS signatures, held against what a server computes from the bytes that reach it."""

import datetime as dt
import hashlib
import hmac
import logging
import pickle
import re
import sys
import time
import tracemalloc
from base64 import b64decode
from types import SimpleNamespace
from urllib.parse import quote, unquote

import httpx
import pytest
from botocore.credentials import Credentials, RefreshableCredentials

from clientsmith_runtime import (
    Api,
    AuthError,
    Client,
    ConfigError,
    ForbiddenError,
    Scheme,
    Server,
    auth,
)
from clientsmith_runtime.auth.environment import options_from
from tests.support.server import Reply

KEY_ID, SECRET, TOKEN = "AKIDMADEUP", "made/up+secret", "made-up-session-token"
SIGNED = Scheme(
    "apiKey", header="Authorization", aws_service="sqs", aws_region="us-east-1"
)
REGIONAL = Server("https://sqs.{region}.example", variables={"region": "us-east-1"})
KEYS = {"T_AWS_ACCESS_KEY_ID": KEY_ID, "T_AWS_SECRET_ACCESS_KEY": SECRET}


def signer(service="execute-api", **options):
    return auth.AwsSigV4(KEY_ID, SECRET, service=service, region="eu-west-1", **options)


def verified(seen, secret=SECRET):
    """Check a request as the standard says, without botocore, and return its scope."""
    pattern = (
        r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
    )
    found = re.fullmatch(pattern, seen.headers["Authorization"])
    key_id, scope, names, signature = found.groups()
    _, region, service, _ = scope.split("/")
    path = quote(unquote(seen.path) if service == "s3" else seen.path)
    pairs = sorted((quote(k, safe=""), quote(v, safe="")) for k, v in seen.pairs)
    values = [" ".join(seen.headers[name].split()) for name in names.split(";")]
    lines = [f"{n}:{v}" for n, v in zip(names.split(";"), values, strict=True)]
    body_hash = hashlib.sha256(seen.body).hexdigest()
    query = "&".join(map("=".join, pairs))
    canonical = "\n".join([seen.method, path, query, *lines, "", names, body_hash])
    key = f"AWS4{secret}".encode()
    for part in scope.split("/"):
        key = hmac.digest(key, part.encode(), "sha256")
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    text = "\n".join(["AWS4-HMAC-SHA256", seen.headers["X-Amz-Date"], scope, digest])
    assert signature == hmac.new(key, text.encode(), "sha256").hexdigest()
    assert {"host", "x-amz-date"} <= set(names.split(";"))
    return key_id, region, service


@pytest.mark.parametrize("service", ["s3", "execute-api"])
def test_odd_paths_and_queries_are_signed_as_the_server_reads_them(server, service):
    with Client(base_url=server.url, auth=signer(service)) as client:
        client.request("GET", "/b/a b+ü(1):x?z=a,b&f[0]=x=y&flag&q=1+2%2B3&q=/")
    assert verified(server.last) == (KEY_ID, "eu-west-1", service)
    assert unquote(server.last.path) == "/b/a b+ü(1):x"
    assert server.last.pairs == [
        *[("z", "a,b"), ("f[0]", "x=y"), ("flag", "")],
        *[("q", "1 2+3"), ("q", "/")],
    ]


@pytest.mark.parametrize("kind", ["bytes", "path", "open", "stream"])
def test_each_attempt_signs_the_whole_body(server, mode, clock, tmp_path, kind):
    content, path = b"0123456789" * 20_000, tmp_path / "file"
    path.write_bytes(content)
    server.answer(Reply(503), Reply(204))
    client = mode.client(base_url=server.url, auth=signer("s3"))
    with path.open("rb") as file:
        stream = iter([content[:7], content[7:]])
        body = {"bytes": content, "path": path, "open": file, "stream": stream}[kind]
        assert client.request("PUT", "/b//k", body=body).ok
    assert [seen.body for seen in server.requests] == [content, content]
    for seen in server.requests:
        verified(seen)
        assert seen.headers["Content-Length"] == "200000"


@pytest.mark.parametrize("is_stream", [False, True])
def test_a_large_upload_is_not_held_in_memory(tmp_path, is_stream):
    class Sink(httpx.BaseTransport):
        def handle_request(self, request):
            size = sum(map(len, request.stream))
            return httpx.Response(200, json=size)

    path, size = tmp_path / "file", 16 * 2**20
    path.write_bytes(bytes(size))
    body = (bytes(2**16) for _ in range(256)) if is_stream else path
    with Client(base_url="http://127.0.0.1", auth=signer(), transport=Sink()) as client:
        client.request("GET", "/")
        tracemalloc.start()
        try:
            assert client.request("PUT", "/", body=body).json() == size
            assert tracemalloc.get_traced_memory()[1] < size / 4
        finally:
            tracemalloc.stop()


def test_a_stated_hash_spares_reading_the_body_twice(server):
    headers = {"x-amz-content-sha256": "UNSIGNED-PAYLOAD"}
    with Client(base_url=server.url, auth=signer("s3")) as client:
        client.request("PUT", "/b/k", body=iter([b"a"]), headers=headers)
    assert server.last.headers["X-Amz-Content-SHA256"] == "UNSIGNED-PAYLOAD"
    assert server.last.headers["Transfer-Encoding"] == "chunked"


def test_a_document_for_s3_gets_the_checksum_that_it_needs(server):
    with Client(base_url=server.url, auth=signer("s3")) as client:
        client.request("POST", "/b?delete", body=b"<Delete/>")
    expected = hashlib.md5(b"<Delete/>").digest()
    assert b64decode(server.last.headers["Content-MD5"]) == expected


def test_a_redirect_is_signed_anew_and_never_for_another_origin(server, other_server):
    moves = [Reply(307, headers={"Location": to}) for to in ("/new", other_server.url)]
    server.answer(*moves)
    with Client(base_url=server.url, auth=signer(session_token=TOKEN)) as client:
        client.request("PUT", "/old", body=iter([b"data"]))
    assert server.last.path == "/new" and verified(server.last)
    assert server.last.headers["X-Amz-Security-Token"] == TOKEN
    assert other_server.last.body == b"data"
    assert not re.search("(?i)x-amz|authorization", str(other_server.last.headers))


def test_no_secret_is_logged_or_quoted(server, caplog):
    caplog.set_level(logging.DEBUG)
    server.answer(lambda seen: Reply(403, str(seen.headers).encode()))
    login = signer(session_token=TOKEN)
    with Client(base_url=server.url, auth=login, debug=True) as client:
        response = client.request("GET", "/")
    with pytest.raises(ForbiddenError) as error:
        response.raise_for_status()
    shown = f"{caplog.text} {error.value} {login!r}"
    signature = server.last.headers["Authorization"][-64:]
    assert "403" in caplog.text
    assert not [each for each in (SECRET, TOKEN, signature) if each in shown]


def test_keys_that_expire_are_renewed_by_botocore(server, mode):
    def issue():
        issued.append(f"KEY{len(issued)}")
        expiry = dt.datetime.fromtimestamp(time.time() + 60, dt.UTC).isoformat()
        keys = {"access_key": issued[-1], "secret_key": SECRET, "token": TOKEN}
        return keys | {"expiry_time": expiry}

    issued = []
    keys = RefreshableCredentials.create_from_metadata(issue(), issue, "test")
    session = SimpleNamespace(get_credentials=lambda: keys)
    for source in (keys, session):
        login = auth.AwsSigV4(credentials=source, service="sqs", region="eu-west-1")
        mode.client(base_url=server.url, auth=login).request("GET", "/")
    assert [verified(seen)[0] for seen in server.requests] == ["KEY1", "KEY2"]
    with pytest.raises(ConfigError, match="in each worker"):
        pickle.dumps(auth.AwsSigV4(credentials=keys))


@pytest.mark.parametrize("find", [lambda: None, lambda: 1 / 0])
def test_a_session_without_keys_sends_nothing(server, find):
    session = SimpleNamespace(get_credentials=find)
    login = auth.AwsSigV4(credentials=session, service="sqs", region="eu-west-1")
    with Client(base_url=server.url, auth=login) as client, pytest.raises(AuthError):
        client.request("GET", "/")
    assert not server.requests


def test_a_pickled_signer_still_signs(server):
    with Client(base_url=server.url, auth=pickle.loads(pickle.dumps(signer()))) as c:
        c.request("GET", "/")
    assert verified(server.last)


@pytest.mark.parametrize(
    ("host", "given", "expected"),
    [
        ("sqs.eu-central-1.example", {}, "eu-central-1/sqs"),
        ("s3-us-gov-west-1.example", {}, "us-gov-west-1/sqs"),
        ("logs-eu-west-1.s3.example", {}, "us-east-1/sqs"),
        ("my-api-1.example", {}, "us-east-1/sqs"),
        ("sqs.eu-central-1.example", {"region": "auto", "service": "s3"}, "auto/s3"),
    ],
)
def test_the_scope_is_the_callers_or_the_hosts_or_the_specs(host, given, expected):
    class Signed(Client):
        _api = Api(schemes={"hmac": SIGNED})

    transport = httpx.MockTransport(lambda request: httpx.Response(204))
    login = auth.AwsSigV4(KEY_ID, SECRET, **given)
    with Signed(base_url=f"https://{host}", auth=login, transport=transport) as client:
        sent = client.request("GET", "/").request
    assert f"/{expected}/aws4_request" in sent.headers["Authorization"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: auth.AwsSigV4(), "access_key_id must be a string"),
        (lambda: auth.AwsSigV4(KEY_ID, ""), "secret_access_key is empty"),
        (lambda: auth.AwsSigV4(KEY_ID, credentials=Credentials("a", "b")), "not both"),
        (lambda: auth.AwsSigV4(credentials="etl"), "or a session"),
        (lambda: Client(auth=auth.AwsSigV4(KEY_ID, SECRET)), "pass service="),
    ],
)
def test_a_bad_setting_is_refused(make, message):
    with pytest.raises(ConfigError, match=message):
        make()


def test_a_missing_region_or_library_is_named(server, monkeypatch):
    login = auth.AwsSigV4(KEY_ID, SECRET, service="sqs")
    with pytest.raises(ConfigError, match="pass region="):
        Client(base_url=server.url, auth=login).request("GET", "/")
    monkeypatch.setitem(sys.modules, "botocore.credentials", None)
    with pytest.raises(ConfigError, match="pip install botocore"):
        signer()


def test_the_environment_gives_keys_and_a_region(server, monkeypatch):
    class Signed(Client):
        _api = Api(servers=[REGIONAL], schemes={"hmac": SIGNED}, env_prefix="T")

    more = {"T_AWS_REGION": "eu-west-3", "T_AWS_SESSION_TOKEN": TOKEN}
    for name, value in (KEYS | more).items():
        monkeypatch.setenv(name, value)
    assert Signed.from_env().base_url == "https://sqs.eu-west-3.example"
    with Signed.from_env(base_url=server.url) as client:
        client.request("GET", "/")
    assert verified(server.last) == (KEY_ID, "eu-west-3", "sqs")
    assert server.last.headers["X-Amz-Security-Token"] == TOKEN
    monkeypatch.delenv("T_AWS_SECRET_ACCESS_KEY")
    with pytest.raises(ConfigError, match="set both"):
        Signed.from_env()


def signed_client(servers, **options):
    """Return a client from the environment, whose requests reach no network."""

    class Signed(Client):
        _api = Api(servers=servers, schemes={"hmac": SIGNED}, env_prefix="T")

    transport = httpx.MockTransport(lambda request: httpx.Response(204))
    return Signed.from_env(transport=transport, **options)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"base_url": "https://route53.amazonaws.com"}, "us-east-1"),
        ({"base_url": "https://service.chime.aws.amazon.com"}, "us-east-1"),
        ({"base_url": "https://iam.us-gov.amazonaws.com"}, "us-gov-west-1"),
        ({"base_url": "https://route53.amazonaws.com.cn"}, "cn-northwest-1"),
        ({"base_url": "https://s3.us-west-2.amazonaws.com"}, "us-west-2"),
        ({"base_url": "https://bucket.s3.amazonaws.com"}, "eu-west-3"),
        ({"server_variables": {"region": "us-west-2"}}, "us-west-2"),
        ({"server_variables": {"dot": "-"}}, "eu-west-3"),
    ],
)
def test_the_environments_region_yields_to_the_hosts(monkeypatch, options, expected):
    for name, value in (KEYS | {"T_AWS_REGION": "eu-west-3"}).items():
        monkeypatch.setenv(name, value)
    variables = {"dot": ".", "region": "us-east-1"}
    servers = [Server("https://s3{dot}{region}.example", variables=variables)]
    with signed_client(servers, **options) as client:
        sent = client.request("GET", "/").request
    assert f"/{expected}/sqs/" in sent.headers["Authorization"]


def both_ways(host):
    variables = {"dot": ".", "region": "us-east-1"}
    return [Server(f"{s}://{host}", variables=variables) for s in ("http", "https")]


@pytest.mark.filterwarnings("error")
def test_plain_http_is_refused_where_aws_offers_https():
    servers, login = both_ways("s3{dot}{region}.amazonaws.com"), signer()
    client = signed_client(servers, auth=login, server_variables={"region": "x-1"})
    with client, pytest.raises(ConfigError, match=r"plain HTTP .* pass server=1"):
        client.request("GET", "/")
    own = ["http://127.0.0.1:9000", "http://s3-store.eu-west-1.elb.amazonaws.com"]
    for options in [{"server": 1}, *({"base_url": url} for url in own)]:
        with signed_client(servers, auth=login, **options) as client:
            assert client.request("GET", "/").ok


def test_plain_http_to_another_server_that_offers_https_warns():
    client = signed_client(both_ways("store.example:9000/v1"), auth=signer())
    with client, pytest.warns(UserWarning, match="plain HTTP to store.example"):
        assert client.request("GET", "/").ok


@pytest.mark.parametrize(
    ("api", "more", "expected"),
    [
        ({}, {}, []),
        ({}, {"T_AWS_SERVICE": "sqs"}, ["AwsSigV4"]),
        ({"schemes": {"hmac": SIGNED}}, {"T_TOKEN": "t"}, ["Bearer"]),
        ({"schemes": {"hmac": SIGNED}}, {"T_API_KEY": "k"}, ["AwsSigV4", "ApiKey"]),
    ],
)
def test_keys_in_the_environment_sign_only_where_that_is_called_for(
    api, more, expected
):
    options = options_from(KEYS | more, Api(env_prefix="T", **api))
    assert [type(each).__name__ for each in options.get("auth", [])] == expected


def test_a_parameter_keeps_its_variable_and_unprefixed_keys_are_not_read():
    held = {"aws_access_key_id": None}
    api = Api(schemes={"hmac": SIGNED}, env_prefix="T", client_parameters=held)
    unprefixed = {name[2:]: value for name, value in KEYS.items()}
    environment = {"T_AWS_ACCESS_KEY_ID": KEY_ID, **unprefixed}
    assert options_from(environment, api) == {"aws_access_key_id": KEY_ID}
