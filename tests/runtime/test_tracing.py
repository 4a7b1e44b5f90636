"""The `tracing` option, as OpenTelemetry's own SDK records it."""

import asyncio
import hmac
import importlib
import pickle
import sys
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pytest
from opentelemetry import baggage, context, trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

from clientsmith_runtime import (
    SKIP,
    ApiError,
    AsyncClient,
    Call,
    Client,
    ConfigError,
    Hooks,
    NetworkError,
    Response,
    Retry,
    auth,
    paging,
)
from tests.support.calls import SECRET, get
from tests.support.clients import generate_with
from tests.support.server import HANG_UP, Reply, reply

PET = reply({"name": "Rex"})


class Traces:
    def __init__(self):
        self.provider = TracerProvider(shutdown_on_exit=False)
        self._exporter = InMemorySpanExporter()
        self.provider.add_span_processor(SimpleSpanProcessor(self._exporter))
        self.span = self.provider.get_tracer("test").start_as_current_span

    @property
    def spans(self):
        return sorted(self._exporter.get_finished_spans(), key=lambda s: s.start_time)

    @property
    def requests(self):
        return [span for span in self.spans if span.kind is SpanKind.CLIENT]

    @property
    def text(self):
        return "".join(span.to_json() for span in self.spans)

    def tree(self, parent=None):
        """Each span's name and error, with the tree under it."""
        return [
            (span.name, span.attributes.get("error.type"), *self.tree(span))
            for span in self.spans
            if (span.parent and span.parent.span_id)
            == (parent and parent.context.span_id)
        ]

    def values(self, name):
        return [span.attributes.get(name) for span in self.requests]


@pytest.fixture
def traces():
    return Traces()


@pytest.fixture
def traced(mode, shop, server, traces):
    def make(**options):
        options = {"base_url": server.url, "tracing": traces.provider, **options}
        return mode.client(shop, **options)

    return make


def parent_in(seen):
    """The trace and the span that a request names."""
    _, trace_id, span_id, _ = seen.headers["traceparent"].split("-")
    return int(trace_id, 16), int(span_id, 16)


def ids_of(span):
    return span.context.trace_id, span.context.span_id


def redirect(url):
    return Reply(307, headers={"Location": url})


def test_a_call_has_a_span_and_its_request_one_under_it(traced, server, traces):
    server.answer(PET)
    assert traced().pets.get_pet(7).name == "Rex"
    assert traces.tree() == [("pets.get_pet", None, ("GET /pets/{id}", None))]
    call, request = traces.spans
    assert (call.kind, request.kind) == (SpanKind.INTERNAL, SpanKind.CLIENT)
    assert {span.status.status_code for span in traces.spans} == {StatusCode.UNSET}
    assert dict(request.attributes) == {
        "http.request.method": "GET",
        "http.response.status_code": 200,
        "server.address": "127.0.0.1",
        "server.port": server.server_port,
        "url.full": f"{server.url}/pets/7",
        "url.template": "/pets/{id}",
    }
    assert parent_in(server.last) == ids_of(request)


def test_retries_and_redirects_are_resends(traced, server, traces, clock):
    server.answer(HANG_UP, Reply(503), redirect("/moved"), PET)
    traced().pets.get_pet(7)
    name = "GET /pets/{id}"
    requests = (name, "NetworkError"), (name, "503"), (name, None), ("GET", None)
    assert traces.tree() == [("pets.get_pet", None, *requests)]
    assert traces.values("http.request.resend_count") == [None, 1, 2, 3]
    assert traces.values("http.response.status_code") == [None, 503, 307, 200]
    assert traces.requests[0].status.description == "transfer error"
    assert list(map(parent_in, server.requests)) == list(map(ids_of, traces.requests))


def test_a_call_fails_only_if_it_raises_and_is_not_skipped(traced, server, traces):
    server.answer(Reply(404))
    with pytest.raises(ApiError):
        traced().pets.get_pet(7)
    traced().pets.get_pet.raw(7)
    assert list(traced(routes={404: SKIP}).map([Call.to("GET", "/")])) == []
    assert [call[1] for call in traces.tree()] == ["NotFoundError", None, None]
    assert traces.values("error.type") == ["404"] * 3
    assert {span.status.status_code for span in traces.requests} == {StatusCode.ERROR}
    assert traces.spans[0].status.description == "status 404"


def test_only_what_middleware_sends_has_a_span(traced, traces):
    async def twice_or_never(request, send):
        if request.method == "POST":
            return Response(204)
        await send(request)
        return await send(request)

    client = traced().with_options(middleware=[twice_or_never])
    get(client), client.orders.create_order()
    get(client.with_options(tracing=False))
    assert traces.tree() == [
        ("request", None, ("GET", None), ("GET", None)),
        ("orders.create_order", None),
    ]


def test_an_unknown_method_is_other(traced, traces, monkeypatch):
    traced().request("PURGE", "/")
    monkeypatch.setenv("OTEL_INSTRUMENTATION_HTTP_KNOWN_METHODS", "GET,PURGE")
    traced().request("PURGE", "/")
    assert [span.name for span in traces.requests] == ["HTTP", "PURGE"]
    assert traces.values("http.request.method") == ["_OTHER", "PURGE"]
    assert traces.values("http.request.method_original") == ["PURGE", None]


def test_the_context_goes_only_where_the_credentials_do(
    traced, server, other_server, traces
):
    server.answer(redirect(other_server.url))
    token = context.attach(baggage.set_baggage("tenant", "7"))
    try:
        get(traced())
        get(traced(), other_server.url)
        get(traced(trusted_origins=[other_server.url]))
    finally:
        context.detach(token)
    assert server.last.headers["baggage"] == "tenant=7"
    names = [{"traceparent", "baggage"} & set(r.headers) for r in other_server.requests]
    assert names == [set(), set(), {"traceparent", "baggage"}]
    assert len(traces.requests) == 5


@pytest.mark.parametrize("deadline", [None, 30])
def test_a_login_has_spans_and_gets_no_context(traced, other_server, traces, deadline):
    other_server.answer(reply({"access_token": SECRET[::-1]}))
    url = f"{other_server.url}/token"
    login = auth.OAuth2ClientCredentials("id", SECRET, token_url=url)
    get(traced(auth=login, deadline=deadline))
    assert traces.tree() == [
        ("request", None, ("GET", None, ("login", None, ("POST", None))))
    ]
    assert "traceparent" not in other_server.last.headers
    assert SECRET not in traces.text and SECRET[::-1] not in traces.text


def test_a_signature_over_all_headers_holds(traced, server, clock):
    def sign(headers):
        return hmac.new(b"key", headers["traceparent"].encode(), "sha256").hexdigest()

    class Signer(auth.Auth):
        def sign(self, request, context):
            request.headers["X-Signature"] = sign(request.headers)

    server.answer(Reply(503), Reply(204))
    get(traced(auth=Signer()))
    first, second = (seen.headers for seen in server.requests)
    assert sign(first) == first["X-Signature"] != second["X-Signature"] == sign(second)


class KeyInPath(auth.Auth):
    def sign(self, request, context):
        request.url = request.url.replace("/KEY", f"/{SECRET}")
        request.secrets.add(SECRET)


@pytest.mark.parametrize("answer", [Reply(400, SECRET.encode()), HANG_UP])
@pytest.mark.parametrize(
    ("url", "options", "shown"),
    [
        ("/a", {"auth": auth.ApiKey(SECRET, query="k")}, "/a"),
        (f"/a?hdnts={SECRET}&n=1", {}, "/a?hdnts=REDACTED&n=REDACTED"),
        (f"/a?{SECRET}&{SECRET}==", {}, "/a?REDACTED&REDACTED"),
        (f"/a;jsessionid={SECRET}/b", {}, "/a;REDACTED/b"),
        ("/KEY/a", {"auth": KeyInPath()}, "/KEY/a"),
        (f"/{SECRET}/a", {"auth": KeyInPath()}, "/REDACTED/a"),
        ("/%733cr3t-Value/a", {"auth": KeyInPath()}, "/REDACTED"),
        (f"/{SECRET}/a", {"headers": {"X-Api-Key": SECRET}}, "/REDACTED/a"),
    ],
)
def test_no_secret_is_recorded(traced, server, traces, answer, url, options, shown):
    server.answer(answer)
    with pytest.raises((ApiError, NetworkError)):
        get(traced(retry=None, **options), url)
    assert traces.values("url.full") == [server.url + shown]
    assert "cr3t" not in traces.text


def test_a_path_stays_hidden_if_the_credentials_never_signed(traced, traces):
    class Failing(KeyInPath):
        def prepare(self, context):
            raise OSError(SECRET)

    with pytest.raises(OSError):
        get(traced(auth=Failing()), f"/{SECRET}")
    assert traces.tree() == [("request", "OSError", ("GET", "OSError"))]
    assert SECRET not in traces.text


def test_a_signed_link_is_not_recorded(traced, server, other_server, traces):
    link = f"{other_server.url}/{SECRET}?e={SECRET}"
    server.answer(redirect(f"/blobs/{SECRET}"), redirect(link))
    other_server.answer(Reply(403, link.encode()))
    for url in ("/", link.replace("//", f"//me:{SECRET}@")):
        with pytest.raises(ApiError):
            get(traced(), url)
    hidden = f"{other_server.url}/REDACTED?e=REDACTED"
    assert traces.values("url.full")[1:] == [f"{server.url}/REDACTED", hidden, hidden]
    assert SECRET not in traces.text


HOOKS_SPEC = """
paths:
  /hooks/{id}/{hook_token}:
    post:
      operationId: fire
      tags: [hooks]
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
        - {name: hook_token, in: path, required: true, schema: {type: string}}
      responses: {204: {description: ok}}
"""


@pytest.mark.slow
def test_a_path_parameter_that_is_named_like_a_key_is_hidden(generate, server, traces):
    with generate(HOOKS_SPEC).Client(base_url=server.url) as client:
        client.with_options(tracing=traces.provider).hooks.fire(7, f"{SECRET} /")
    assert traces.values("url.full") == [f"{server.url}/hooks/7/REDACTED"]


def test_each_page_and_each_call_of_a_map_is_under_the_callers_span(
    traced, server, traces
):
    def page(seen):
        is_last = "page" in seen.query
        link = {} if is_last else {"Link": f"<{seen.path}?page=2>; rel=next"}
        return reply([{"id": seen.target}], headers=link)

    server.answer(page)
    calls, style = [Call.to("GET", f"/{n}") for n in range(4)], paging.LinkHeader()
    with traces.span("job"):
        assert len(list(traced().paginate("/", style))) == 2
        assert len(list(traced().map(calls))) == 4
        assert len(list(traced().map_items(calls, style=style))) == 8
    assert traces.tree() == [("job", None, *[("request", None, ("GET", None))] * 14)]
    assert set(map(parent_in, server.requests)) == set(map(ids_of, traces.requests))


def test_a_streams_span_covers_its_reading_but_not_its_reader(traced, server, traces):
    server.answer(Reply(200, b"abcd", cut_after=2))
    with traces.span("job"), pytest.raises(NetworkError):
        for _ in traced().pets.get_pet.stream(7):
            with traces.span("write"):
                pass
    call = "pets.get_pet", "NetworkError", ("GET /pets/{id}", None)
    assert traces.tree() == [("job", None, call, ("write", None))]
    assert traces.spans[1].end_time > traces.spans[-1].end_time


def test_a_call_hook_runs_inside_the_span_and_cannot_hide_its_error(
    traced, server, traces
):
    @contextmanager
    def label(call):
        trace.get_current_span().set_attribute("pet", call.arguments["id"])
        with suppress(ApiError):
            yield

    server.answer(Reply(404))
    with pytest.raises(ApiError):
        traced(hooks=Hooks(call=label)).pets.get_pet(7)
    assert dict(traces.spans[0].attributes) == {"pet": 7, "error.type": "NotFoundError"}


@pytest.fixture
def stalled(server):
    """Set once the server holds a request, which it answers when the test is over."""
    has_request, is_over = threading.Event(), threading.Event()
    server.answer(lambda _: has_request.set() or (is_over.wait(10) and HANG_UP))
    yield has_request
    is_over.set()


def test_a_deadline_fails_the_call(traced, traces, stalled):
    with pytest.raises(NetworkError):
        get(traced(deadline=0.2))
    assert traces.tree() == [("request", "NetworkError", ("GET", None))]
    assert traces.spans[0].status.description == "timeout error"
    assert traces.values("clientsmith.cancelled") == [True]


def test_a_cancellation_is_no_error(server, traces, stalled):
    async def cancel():
        async with AsyncClient(base_url=server.url, tracing=traces.provider) as client:
            task = asyncio.create_task(get(client))
            await asyncio.to_thread(stalled.wait)
            task.cancel()
            await asyncio.wait([task])
            return task.cancelled()

    assert asyncio.run(cancel())
    assert traces.tree() == [("request", None, ("GET", None))]
    assert all(span.attributes["clientsmith.cancelled"] for span in traces.spans)


def test_a_pickled_client_uses_its_processs_provider(server, traces, monkeypatch):
    pickled = pickle.dumps(Client(base_url=server.url, tracing=True))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: traces.provider)
    get(pickle.loads(pickled))
    assert traces.tree() == [("request", None, ("GET", None))]
    with pytest.raises(ConfigError, match="does not pickle; use tracing=True"):
        pickle.dumps(Client(tracing=traces.provider))


def test_without_an_sdk_nothing_is_sent(traced, server):
    get(traced(tracing=True))
    assert "traceparent" not in server.last.headers


def test_the_fake_makes_spans(shop, traces):
    fake = importlib.import_module(f"{shop.__name__}.testing").Fake()
    client = fake.client(tracing=traces.provider, retry=Retry(1))
    fake.on(client.pets.get_pet).fails(503).returns({"name": "Rex"})
    client.pets.get_pet(7)
    requests = ("GET /pets/{id}", "503"), ("GET /pets/{id}", None)
    assert traces.tree() == [("pets.get_pet", None, *requests)]


def test_other_http_instrumentation_is_off_during_a_send(traced, server, monkeypatch):
    counts = []

    @contextmanager
    def suppress_http_instrumentation():
        counts.append(len(server.requests))
        yield
        counts.append(len(server.requests))

    utils = SimpleNamespace(suppress_http_instrumentation=suppress_http_instrumentation)
    monkeypatch.setitem(sys.modules, "opentelemetry.instrumentation.utils", utils)
    get(traced())
    assert counts == [0, 1]


def test_a_bad_value_and_a_missing_package_are_named(monkeypatch):
    with pytest.raises(ConfigError, match="True, False or a TracerProvider"):
        Client(tracing="on")
    monkeypatch.setitem(sys.modules, "opentelemetry.trace", None)
    with pytest.raises(ConfigError, match=r"pip install opentelemetry-api$"):
        Client(tracing=True)


def test_a_held_parameter_named_tracing_keeps_its_keyword(tmp_path, server):
    parameters = [{"name": "tracing", "in": "query", "schema": {"type": "string"}}]
    get = {"operationId": "get", "tags": ["a"], "parameters": parameters}
    spec = {"paths": {"/a": {"get": get | {"responses": {"204": {"description": ""}}}}}}
    api = generate_with(tmp_path, spec, client_parameters=["tracing"])
    with api.Client(base_url=server.url, tracing="verbose") as client:
        client.a.get()
    assert server.last.target == "/a?tracing=verbose"
