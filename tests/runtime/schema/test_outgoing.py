"""What is sent for a union's member and for a Decimal."""

import copy
import json
import pickle
from decimal import Decimal
from urllib.parse import parse_qsl

import pytest

from clientsmith_runtime import ArgumentError
from clientsmith_runtime.paging.checkpoints import digest
from clientsmith_runtime.schema.json_data import to_json_data
from tests.models.support import INTEGER, STRING, array, obj, ref

NUMBER = {"type": "number"}
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
LONG = "12345678901234567890.123456789"


def one_of(*names, key=None, **mapping):
    union = {"oneOf": [ref(name) for name in names]}
    mapping = {tag: ref(name)["$ref"] for tag, name in mapping.items()}
    tags = {"propertyName": key, "mapping": mapping}
    return union | ({"discriminator": tags} if key else {})


SCHEMAS = {
    "Card": obj(kind={"const": "card", "default": "card"}, sum=NUMBER),
    "Bank": obj(kind={"enum": ["bank"]}, sum=STRING, close={"const": True}),
    "Cash": obj(kind={"enum": ["coin", "note"], "default": "note"}),
    "Gift": obj(kind={"enum": ["paper", "code"]}),
    "Barter": obj(goods=STRING),
    "Loan": obj(kind=STRING | {"default": "loan"}),
    "Receipt": obj(["kind"], kind={"const": "card"}, sums=array(NUMBER)),
    "V1": obj(v={"const": 1}),
    "V2": obj(v={"const": 2}),
    "Pet": obj(type=STRING) | {"discriminator": {"propertyName": "type"}},
    "Cat": {"allOf": [ref("Pet"), obj(lives=INTEGER)]},
    "Way": one_of("Card", "Bank", "Cash", "Gift", "Barter", "Loan", key="kind"),
    "Order": obj(
        way=ref("Way"),
        ways={"additionalProperties": array(ref("Way"))},
        bare=one_of("Card", "Bank"),
        nested={"anyOf": [ref("Way"), ref("Pet"), STRING]},
        version=one_of("V1", "V2", key="v"),
        card=ref("Card"),
        pet=ref("Pet"),
        number=NUMBER | {"minimum": 0},
        numbers=array(NUMBER),
        count=INTEGER,
        level={"enum": [1, 2]},
        text=STRING | {"pattern": "^[0-9.]+$"},
        either={"anyOf": [STRING, NUMBER]},
        blank={"anyOf": [NUMBER, {"enum": [""]}]},
        free={},
    ),
}


@pytest.fixture(scope="module")
def package(generate):
    types = ["application/json", FORM, MULTIPART]
    body = {"content": {each: {"schema": ref("Order")} for each in types}}
    parameters = [
        {"name": "a", "in": "path", "required": True, "schema": NUMBER},
        {"name": "b", "in": "query", "schema": array(STRING)},
        {"name": "c", "in": "header", "schema": NUMBER},
        {"name": "d", "in": "cookie", "schema": NUMBER},
        {"name": "e", "in": "query", "schema": ref("Way"), "style": "deepObject"},
    ]
    post = {"operationId": "post", "tags": ["t"], "requestBody": body}
    get = {"operationId": "get", "tags": ["t"], "parameters": parameters}
    paths = {"/": {"post": post}, "/{a}": {"get": get}}
    return generate({"paths": paths, "components": {"schemas": SCHEMAS}})


@pytest.fixture
def models(package):
    return package.models


@pytest.fixture
def client(package, server):
    with package.Client(base_url=server.url) as client:
        yield client


@pytest.fixture
def send(client, server):
    def send(body, **options):
        client.with_options(**options).t.post(body=body)
        return server.last.body.decode()

    return send


@pytest.mark.parametrize(
    ("place", "member", "sent"),
    [
        ("way", "Card", {"kind": "card"}),
        ("way", "Bank", {"kind": "bank"}),
        ("way", "Cash", {"kind": "note"}),
        ("way", "Gift", {}),
        ("way", "Barter", {"kind": "Barter"}),
        ("way", "Loan", {"kind": "loan"}),
        ("bare", "Card", {"kind": "card"}),
        ("bare", "Bank", {"kind": "bank"}),
        ("nested", "Cash", {"kind": "note"}),
        ("nested", "Cat", {"type": "Cat"}),
        ("version", "V2", {"v": 2}),
        ("pet", "Cat", {"type": "Cat"}),
        ("card", "Card", {}),
    ],
)
def test_a_member_is_sent_with_its_tag(send, models, place, member, sent):
    value = getattr(models, member)()
    for body in ({place: value}, models.Order(**{place: value})):
        assert json.loads(send(body)) == {place: sent}
        assert json.loads(send(body, check_requests=False)) == {place: sent}
    assert value.to_dict() == {}


def test_tags_are_sent_in_every_encoding(send, client, models, server):
    class Mine(models.Card):
        pass

    assert send({"ways": {"a": [Mine()]}}) == '{"ways":{"a":[{"kind":"card"}]}}'
    body = {"way": Mine()}
    assert parse_qsl(send(body, content_type=FORM)) == [("way[kind]", "card")]
    assert '{"kind":"card"}' in send(body, content_type=MULTIPART)
    client.t.get(1, e=Mine())
    assert server.last.query == {"e[kind]": "card"}


def test_a_given_tag_and_a_dict_are_sent_as_they_are(send, models):
    assert send({"way": models.Cash(kind="coin")}) == '{"way":{"kind":"coin"}}'
    assert send({"bare": {"sum": 1}}) == '{"bare":{"sum":1}}'


@pytest.mark.parametrize("place", ["way", "bare", "nested"])
def test_a_member_that_came_without_a_tag_is_given_none(send, models, place):
    data = {place: {"sum": 1}}
    for order in (models.Order(**data), models.Order.from_dict(data)):
        assert getattr(order, place) == models.Card(sum=1)
        copies = [copy.deepcopy(order), pickle.loads(pickle.dumps(order))]
        for body in (order, {place: getattr(order, place).model_copy()}, *copies):
            assert json.loads(send(body)) == data
        assert order.model_dump(exclude_unset=True) == data


def test_an_unknown_tag_is_the_only_problem_named(send):
    with pytest.raises(ArgumentError, match=r"way\.kind: 'crad' is not one of [^;]*$"):
        send({"way": {"kind": "crad"}})


def test_a_constructor_fills_in_a_required_constant(models):
    assert models.Receipt().to_dict() == {"kind": "card"}


@pytest.mark.parametrize("place", ["way", "bare", "nested", "card"])
def test_another_model_is_sent_as_the_member_that_it_fits(send, models, place):
    # As the key of a dict, "sums" would be taken for a misspelled "sum".
    data = {"kind": "card", "sums": [1]}
    receipt = models.Receipt.from_dict(data)
    for body in ({place: receipt}, models.Order(**{place: receipt})):
        assert json.loads(send(body)) == {place: data}


@pytest.mark.parametrize("place", ["way", "bare", "nested"])
def test_the_nearest_member_is_named(send, place):
    message = rf"body\.{place}\.sum: expected a string.* nearest member .* is Bank\.$"
    with pytest.raises(ArgumentError, match=message):
        # Without the wrong "type", this would be a valid Pet.
        send({place: {"kind": "bank", "sum": 1, "type": 1}})


@pytest.mark.parametrize("digits", ["9.10", "10.00", "0.00000001", "7", "1.5", LONG])
def test_a_decimal_keeps_its_digits(send, client, models, server, digits):
    value = Decimal(digits)
    for key, given, sent in [
        ("number", value, digits),
        ("numbers", [value], f"[{digits}]"),
        ("text", value, f'"{digits}"'),
        ("either", value, f'"{digits}"' if digits == LONG else digits),
        ("blank", value, digits),
        ("free", {"a": value}, f'{{"a":{digits}}}'),
        ("card", {"sum": value}, f'{{"sum":{digits}}}'),
        ("way", {"kind": "bank", "sum": value}, f'{{"kind":"bank","sum":"{digits}"}}'),
    ]:
        built, assigned = models.Order(**{key: given}), models.Order()
        setattr(assigned, key, given)
        copies = [built.to_dict(), pickle.loads(pickle.dumps(built))]
        for body in ({key: given}, built, assigned, *copies):
            assert send(body) == f'{{"{key}":{sent}}}'
    data = {"number": value}
    for read in (models.Order.from_dict, models.Order.model_validate):
        assert send(read(data)) == f'{{"number":{digits}}}'
    assert send(data, content_type=FORM) == f"number={digits}"
    assert f"\r\n{digits}\r\n" in send(data, content_type=MULTIPART)

    client.t.get(value, b=[value], c=value, d=value)
    assert server.last.target == f"/{digits}?b={digits}"
    assert (server.last.headers["c"], server.last.headers["Cookie"][2:]) == (
        digits,
    ) * 2
    defaults = client.with_options(query={"q": value}, headers={"h": value})
    defaults.request("POST", "/", body=[value])
    seen = server.last
    assert (seen.query["q"], seen.headers["h"]) == (digits, digits)
    assert seen.body.decode() == f"[{digits}]"


def test_a_decimal_is_checked(send, models):
    whole = {"count": Decimal("2.00"), "level": Decimal("2.0")}
    assert send(whole) == send(models.Order(**whole)) == '{"count":2,"level":2}'
    for key, digits in [
        ("count", "2.5"),
        ("number", "-0.10"),
        ("number", f"-{LONG}"),
        ("text", "-1"),
        ("free", "NaN"),
        ("number", "1e999999999"),
    ]:
        with pytest.raises(ArgumentError):
            send({key: Decimal(digits)})


def test_a_decimal_is_still_a_plain_number_to_other_code(models):
    order = models.Order(number=Decimal("9.10"))
    assert order.number * 2.0 == 18.2
    assert json.dumps(order.to_dict()) == '{"number": 9.1}'
    # Stored checkpoints hold the digest of a call's arguments.
    assert digest(to_json_data([Decimal("9.10"), Decimal("10.00")])) == digest(
        [9.1, 10]
    )
