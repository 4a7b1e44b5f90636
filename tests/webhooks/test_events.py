"""A delivery is read as the event that its evidence names, or else is kept as JSON."""

import importlib
import json
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest

from clientsmith_runtime import ArgumentError, ConfigError, DriftError, DriftWarning
from clientsmith_runtime.webhooks import UNVERIFIED, Hmac, UnknownEvent, WebhookError
from tests.support.clients import cli, import_from, write_project, write_spec

pytestmark = pytest.mark.slow

TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
FORM = "application/x-www-form-urlencoded"
SIGNER = Hmac("secret", header="X-Signature")


def obj(**properties):
    return {"type": "object", "required": [*properties], "properties": properties}


def const(value):
    return {"const": value}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def hook(schema, header=None, media_type="application/json", **more):
    parameters = [{"name": "X-Event", "in": "header", **header}] if header else []
    body = {"content": {media_type: {"schema": schema}}}
    return {"post": {"requestBody": body, "parameters": parameters, **more}}


def parse(package, data, event_header=None, **options):
    headers = {"x-event": event_header} if event_header else {}
    body = json.dumps(data)
    return package.webhooks.parse(body, headers, verify=UNVERIFIED, **options)


def name_of(package, data, event_header=None):
    headers = {"x-event": event_header} if event_header else {}
    return package.webhooks.identify(json.dumps(data), headers)


def fake_of(package):
    return importlib.import_module(f"{package.__name__}.testing").Fake()


# As in some real specs, the header allows any text and has one example for all events.
OPEN = {"schema": TEXT, "example": "issues"}
WIDE = obj(**dict.fromkeys("abcde", INTEGER))
NAMED = {
    "issues-opened": hook(obj(action=const("opened"), number=INTEGER), OPEN),
    "issues-closed": hook(obj(action=const("closed"), number=INTEGER), OPEN),
    "pull-request-opened": hook(obj(action=const("opened"), number=INTEGER), OPEN),
    "push": hook(WIDE, OPEN),
    "ping": hook(WIDE, OPEN),
    "pet": hook(obj(kind={"enum": ["cat", "dog"]}), {"schema": const("animal")}),
    "batch": hook({"type": "array", "items": obj(id=INTEGER)}, OPEN),
    "sms": hook(obj(to=TEXT, parts=INTEGER), OPEN, FORM),
    "fax": hook(obj(pages=INTEGER), OPEN, "application/xml"),
    "bare": hook({}, OPEN),
}
TYPES = {"enum": ["shop.item.sold", "shop.line_item.sold", "shop.item.lost"]}
STATED = {
    "ItemSold": hook(ref("Envelope")),
    "LineItemSold": hook(ref("Envelope")),
    "born": hook(obj(type=const("pet.born"), id=INTEGER)),
    "open": hook(obj(type=TEXT | {"examples": ["pet.fed"]}, id=INTEGER)),
    "plain": hook(obj(id=INTEGER)),
    "either": hook({"oneOf": [obj(op=const("add")), obj(op=const("drop"))]}),
}
SHAPED = {
    "order": hook(obj(id=INTEGER, data=obj(total=INTEGER))),
    "user": hook(obj(id=INTEGER, data=obj(email=TEXT))),
    "ok": hook(obj(job=INTEGER, status=const("ok"))),
    "failed": hook(obj(job=INTEGER, status=const("failed"))),
    "left": hook(obj(side=TEXT)),
    "right": hook(obj(side=TEXT)),
    "short": hook(obj(key=TEXT)),
    "long": hook(obj(key=TEXT, size=INTEGER, note=TEXT)),
    "made": hook(ref("Event")),
    "gone": hook(ref("Event")),
}


@pytest.fixture(scope="module")
def named(generate):
    return generate({"webhooks": NAMED})


@pytest.fixture(scope="module")
def stated(generate):
    schemas = {"Envelope": obj(data=obj(event_type=TYPES))}
    return generate({"x-webhooks": STATED, "components": {"schemas": schemas}})


@pytest.fixture(scope="module")
def shaped(generate):
    schemas = {"Event": obj(title=TEXT)}
    return generate({"webhooks": SHAPED, "components": {"schemas": schemas}})


def test_a_header_and_an_action_name_the_event(named):
    body, models = {"action": "opened", "number": 1}, named.models
    assert type(parse(named, body, "issues")) is models.IssuesOpenedPayload
    assert type(parse(named, body, "pull_request")) is models.PullRequestOpenedPayload
    assert parse(named, body).candidates == ("issues-opened", "pull-request-opened")
    for data, header in (body, "milestone"), (body | {"action": "pinned"}, "issues"):
        event = parse(named, data, header, validation="strict")
        assert (type(event), event.data, event.candidates) == (UnknownEvent, data, ())


def test_alike_payloads_of_two_events_are_two_classes(named):
    event = parse(named, dict.fromkeys("abcde", 1), "ping")
    assert isinstance(event, named.models.PingPayload)
    assert not isinstance(event, named.models.PushPayload)


def test_a_known_event_that_drifts_is_kept_and_reported_once(named):
    with pytest.warns(DriftWarning, match=r"webhook pet: \$\.kind") as caught:
        events = [parse(named, {"kind": "owl", "age": 2}, "animal") for _ in range(2)]
    assert [each.filename for each in caught] == [__file__]
    assert events[1].to_dict() == {"kind": "owl", "age": 2}
    drifts, body = [], {"action": "closed", "number": "007"}
    assert parse(named, body, "issues", on_drift=drifts.append).number == "007"
    assert [drift.path for drift in drifts] == ["$.number"]
    with pytest.raises(DriftError):
        parse(named, body, "issues", validation="strict")


def test_what_has_no_model_stays_json(named):
    assert parse(named, [{"id": 1}], "batch")[0].id == 1
    assert parse(named, {"a": 1}, "bare").candidates == ("bare",)
    with pytest.warns(DriftWarning, match="expected an object"):
        assert parse(named, [1], "push").data == [1]


@pytest.mark.parametrize("body", [b'{"a": ', b"\xff\xfe{", b"<html>", b"[" * 10**5])
def test_a_body_that_is_not_json_is_an_error(named, body):
    with pytest.raises(WebhookError, match="cannot be read"):
        named.webhooks.parse(body, {"X-Event": "push"}, verify=UNVERIFIED)


def test_forms_and_xml(named):
    def read(body, event, media_type=FORM):
        headers = {"Content-Type": media_type, "X-Event": event}
        return named.webhooks.parse(body, headers, verify=UNVERIFIED).to_dict()

    assert read("to=%2B007&parts=2", "sms") == {"to": "+007", "parts": 2}
    assert read("<fax><pages>3</pages></fax>", "fax", "text/xml") == {"pages": 3}
    data = {"action": "opened", "number": 1}
    assert read(urlencode({"payload": json.dumps(data)}), "issues") == data
    assert read(json.dumps(data), "issues") == data


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ({"data": {"event_type": "shop.item.sold"}}, "ItemSold"),
        ({"data": {"event_type": "shop.line_item.sold"}}, "LineItemSold"),
        ({"data": {"event_type": "shop.item.lost"}}, None),
        ({"type": "pet.born"}, "born"),
        ({"type": "pet.fed", "id": 1}, "open"),
        ({"type": "pet.died", "id": 1}, None),
        ({"id": 1}, "plain"),
        ({"op": "drop"}, "either"),
        ({"op": "move"}, None),
    ],
)
def test_constants_name_the_event(stated, data, name):
    assert name_of(stated, data) == name


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ({"id": 1, "data": {"total": 5}, "new": 1}, "order"),
        ({"id": "1", "data": {"email": "a"}}, "user"),
        ({"id": 1, "data": {"other": 1}}, None),
        ({"id": 1, "data": {"total": 5, "email": "a"}}, None),
        ({"job": 1, "status": "failed"}, "failed"),
        ({"job": 1, "status": "paused"}, None),
        ({"key": "a"}, "short"),
        ({"key": "a", "size": 1}, None),
        ({}, None),
        (None, None),
    ],
)
def test_the_shape_names_the_event(shaped, data, name):
    assert name_of(shaped, data) == name


def test_events_that_cannot_be_told_apart(shaped):
    assert parse(shaped, {"side": "a"}).candidates == ("left", "right")
    chosen = parse(shaped, {"side": "a"}, event="right")
    assert type(chosen) is shaped.models.RightPayload
    assert type(parse(shaped, {"title": "a"})) is shaped.models.Event
    assert name_of(shaped, {"title": "a"}) is None
    with pytest.raises(ConfigError, match="did you mean 'right'"):
        parse(shaped, {}, event="rigth")


def test_a_filtered_event_does_not_pass_for_a_kept_one(generate):
    events = {"small": hook(obj(id=INTEGER)), "large": hook(obj(id=INTEGER, x=TEXT))}
    package = generate({"webhooks": events}, "--include-path", "small")
    assert type(parse(package, {"id": 1})) is package.models.SmallPayload
    assert parse(package, {"id": 1, "x": "a"}).candidates == ("large",)
    assert not hasattr(package.models, "LargePayload")


def test_callbacks_and_a_group_named_webhooks(generate):
    def path(schema):
        callbacks = {'on"Done\n': {"{$request.body#/url}": hook(schema)}}
        return {"post": {"tags": ["webhooks"], "callbacks": callbacks}}

    same, other = obj(id=INTEGER), obj(url=TEXT)
    package = generate(
        {"paths": {"/a": path(same), "/b": path(same), "/c": path(other)}}
    )
    assert name_of(package, {"id": 1}) == 'on"Done\n'
    assert name_of(package, {"url": "a"}) == 'on"Done\n 2'
    assert fake_of(package).client().webhooks.post_a.raw().ok
    pages = Path(package.__file__).parent.glob("docs/*")
    assert {page.name for page in pages} == {"webhooks.md", "webhook-events.md"}


def test_an_only_event_may_drift_but_is_not_just_anything(generate):
    package = generate({"webhooks": {"done": hook(obj(id=INTEGER, url=TEXT))}})
    with pytest.warns(DriftWarning, match="url: is required"):
        assert parse(package, {"id": 1}).id == 1
    assert parse(package, {"challenge": "a"}).data == {"challenge": "a"}


def test_a_common_envelope_is_no_evidence(generate):
    inner = {"properties": {"id": INTEGER, "total": INTEGER, "note": TEXT}}
    package = generate({"webhooks": {"order": hook(obj(data=inner))}})
    assert name_of(package, {"data": {"id": 1, "total": 2, "new": 3}}) == "order"
    assert name_of(package, {"data": {"id": 1, "fax": "a", "pages": 3}}) is None


def test_a_client_without_events_verifies(shop):
    webhooks = importlib.import_module(f"{shop.__name__}.webhooks")
    body, headers = fake_of(shop).webhook(payload={"id": 1}, sign=SIGNER)
    assert webhooks.parse(body, headers, verify=SIGNER).data == {"id": 1}


def test_a_projects_client_loads_only_the_models_of_the_delivery(tmp_path):
    project = write_project(tmp_path, {"webhooks": NAMED}, "hooked", {})
    text = project.read_text().replace("runtime: clientsmith_runtime\n", "")
    project.write_text(text.replace("out: .", "out: hooked_clients"))
    assert cli("generate", "--project", project).exit_code == 0
    package = import_from(tmp_path, "hooked_clients.hooked")
    assert not [n for n in sys.modules if n.startswith("hooked") and "webhooks" in n]
    webhooks, body = package.webhooks, '{"action": "closed", "number": 1}'
    webhooks.parse(body, {"X-Event": "issues"}, verify=webhooks.UNVERIFIED)
    prefix = "hooked_clients.hooked.models."
    loaded = [name for name in sys.modules if name.startswith(prefix)]
    assert loaded == [f"{prefix}issues_closed_payload"]


@pytest.mark.filterwarnings("error")
def test_the_fake_signs_an_example_of_each_event(named, stated):
    for package, names in (named, NAMED.keys() - {"bare"}), (stated, STATED):
        for name in names:
            delivery = fake_of(package).webhook(name, sign=SIGNER)
            event = package.webhooks.parse(*delivery, verify=SIGNER)
            assert not isinstance(event, UnknownEvent)
            assert package.webhooks.identify(*delivery) == name


def test_the_fake_signs_a_payload_of_ones_own(named):
    fake = fake_of(named)
    model = named.models.IssuesOpenedPayload(action="opened", number=7)
    body, headers = fake.webhook(
        "issues-opened", model, sign=SIGNER, headers={"A": "b"}
    )
    assert named.webhooks.parse(body, headers, verify=SIGNER) == model
    assert (headers["X-Event"], headers["A"]) == ("issues", "b")
    assert fake.webhook("push", b"{", sign=SIGNER).body == b"{"
    for event, message in ("pushh", "did you mean"), ("bare", "needs a payload"):
        with pytest.raises(ConfigError, match=message):
            fake.webhook(event, sign=SIGNER)


def test_diff_reports_events(generate, tmp_path):
    schemas = {"A": obj(type=const("a")), "B": obj(type=const("b"), id=INTEGER)}
    spec = {"components": {"schemas": schemas}}
    old = generate(spec | {"webhooks": {"x": hook(ref("A")), "y": hook(ref("B"))}})
    new = spec | {"webhooks": {"x": hook(ref("B")), "z": hook(ref("A"))}}
    folder = Path(old.__file__).parent
    result = cli("diff", folder, write_spec(tmp_path, new), "--format", "json")
    found = [
        (each["subject"], each["message"].split()[0], each["breaking"])
        for each in json.loads(result.stdout)["changes"]
        if each["scope"] == "webhook"
    ]
    assert found == [
        ("x", "payload:", True),
        ("y", "removed;", True),
        ("x", "recognized", False),
        ("z", "new", False),
    ]


def test_a_users_own_module_in_an_earlier_client_is_kept(tmp_path):
    spec, out = write_spec(tmp_path, {"paths": {}}), tmp_path / "earlier"
    cli("generate", spec, "--out", out)
    manifest = json.loads((out / "clientsmith.json").read_text())
    del manifest["files"]["webhooks.py"]
    (out / "clientsmith.json").write_text(json.dumps(manifest))
    (out / "webhooks.py").write_text("mine = True\n")
    assert cli("generate", spec, "--out", out).exit_code == 0
    assert cli("diff", out, spec).exit_code == 0
    (out / "webhooks.py").rename(out / "receiving.py")
    assert (out / "receiving.py").read_text() == "mine = True\n"
    cli("generate", spec, "--out", out)
    assert "EVENTS" in (out / "webhooks.py").read_text()


def test_webhooks_in_the_form_of_a_callback(tmp_path):
    receipt = {"receipt": {"{$url}": hook(obj(to=TEXT))}}
    spec = {
        "paths": {"/sms": {"post": {"callbacks": receipt}}},
        "components": {"schemas": {"Sms": obj(to=TEXT, text=TEXT)}},
        "x-webhooks": {
            "sms": {"{$request.body#/a}": hook(ref("Sms")), "{$b}": hook(obj(n=TEXT))},
            "bare": hook(ref("Sms"))["post"],
            "odd": hook(obj(odd=TEXT)) | {"send": {}},
        },
    }
    options = "--out", tmp_path / "texts", "--runtime", "clientsmith_runtime"
    result = cli("generate", write_spec(tmp_path, spec), *options)
    assert "[invalid-webhook] (2)" in result.stderr
    assert "#/x-webhooks/bare: " in result.stderr
    assert "#/x-webhooks/odd/send: " in result.stderr
    package = import_from(tmp_path, "texts")
    assert type(parse(package, {"to": "a", "text": "b"})) is package.models.Sms
    assert name_of(package, {"to": "a"}) == "receipt"
    assert name_of(package, {"n": "a"}) == "sms 2"


def batch(item):
    return hook({"type": "array", "items": item})


@pytest.fixture(scope="module")
def alike(generate):
    names = "vote+1", "vote-1", "order.v1.1", "pet.fed", "pet_fed"
    events = {name: hook(obj(type=const(name))) for name in names}
    events["sent"] = batch(obj(event=const("sent"), id=TEXT))
    events["bounced"] = batch(obj(event=const("bounced"), id=TEXT, reason=TEXT))
    events["log"] = batch(obj(event={"enum": ["in", "out"]}))
    return generate({"webhooks": events})


@pytest.mark.parametrize(
    ("items", "name"),
    [
        (["bounced", "bounced"], "bounced"),
        (["in", "out"], "log"),
        (["opened"], None),
        (["sent", "opened"], None),
        (["sent", "bounced"], None),
    ],
)
def test_each_item_of_a_batch_names_its_event(alike, items, name):
    data = [{"event": each, "id": "1"} for each in items]
    assert name_of(alike, data) == name
    event = parse(alike, data, on_drift=lambda drift: None)
    assert isinstance(event, UnknownEvent) == (name is None)


def test_names_that_differ_only_in_punctuation(alike):
    for name in "vote+1", "vote-1", "order.v1.1", "pet.fed", "pet_fed", "bounced":
        delivery = fake_of(alike).webhook(name, sign=UNVERIFIED)
        assert alike.webhooks.identify(*delivery) == name
    assert name_of(alike, {"type": "ORDER_V1_1"}) == "order.v1.1"
    assert name_of(alike, {"type": "order.v11"}) is None


def test_an_only_event_is_not_one_that_the_delivery_names(generate):
    event = hook(obj(type=TEXT, id=TEXT), {"schema": TEXT})
    package = generate({"webhooks": {"payment.succeeded": event}})
    for own in (
        "PAYMENT_SUCCEEDED",
        "com.shop.payment.succeeded",
        "card",
        "fixed",
        "1.2",
    ):
        assert name_of(package, {"type": own, "id": "1"}) == "payment.succeeded"
    for other in "payment.failed", "invoice.paid", "PaymentFailed":
        assert type(parse(package, {"type": other, "id": "1"})) is UnknownEvent
        assert name_of(package, {"type": "card", "id": "1"}, other) is None


def test_an_example_shows_that_a_property_means_something_else(generate):
    kind = TEXT | {"examples": ["card.visa"]}
    package = generate({"webhooks": {"payment.made": batch(obj(type=kind))}})
    assert name_of(package, [{"type": "card.amex"}]) == "payment.made"


def test_the_union_of_events_is_not_for_isinstance(named):
    with pytest.raises(TypeError, match="isinstance"):
        isinstance(3, named.webhooks.Event)


def test_headers_may_be_pairs(named):
    body, headers = fake_of(named).webhook("ping", sign=SIGNER)
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    event = named.webhooks.parse(body, pairs, verify=SIGNER)
    assert type(event) is named.models.PingPayload
    for wrong in None, "X-Event: ping":
        with pytest.raises(ArgumentError, match="headers must be"):
            named.webhooks.parse(body, wrong, verify=SIGNER)


def test_the_webhooks_of_swagger_2(tmp_path):
    def sent(name):
        schema = {"$ref": f"#/definitions/{name}"}
        return {"post": {"parameters": [{"in": "body", "name": "b", "schema": schema}]}}

    spec = tmp_path / "spec.json"
    events = {"a": sent("A"), "b": {"{$url}": sent("B")}}
    schemas = {"A": obj(a=TEXT), "B": obj(b=TEXT)}
    data = {"swagger": "2.0", "definitions": schemas, "x-webhooks": events}
    spec.write_text(json.dumps(data))
    assert cli("generate", spec, "--out", tmp_path / "swagger_hooks").exit_code == 0
    webhooks = import_from(tmp_path, "swagger_hooks").webhooks
    assert [webhooks.identify(json.dumps({n: "x"}), {}) for n in "ab"] == ["a", "b"]
