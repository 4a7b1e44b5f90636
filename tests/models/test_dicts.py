"""In edition 2, a request takes a model or its TypedDict, and type checkers read both."""

import importlib
import subprocess
import sys
import typing

import pytest

from tests.benchmarks.corpus import load_everything
from tests.models.support import INTEGER, STRING, array, content, obj, ref
from tests.render.support import assert_black_clean, assert_passes, folder_of
from tests.support.checkers import flagged_lines
from tests.support.server import reply


def posting(**bodies):
    """The paths of a spec in which `client.shop.NAME` posts each of these bodies."""
    return {
        f"/{name}": {
            "post": {
                "x-fern-sdk-group-name": "shop",
                "x-fern-sdk-method-name": name,
                "operationId": name,
                "tags": ["shop"],
                "requestBody": {"required": True, **content(schema)},
                "responses": {"200": {"description": "", **content(ref("Receipt"))}},
            }
        }
        for name, schema in bodies.items()
    }


def constant(value):
    return {"const": value}


SCHEMAS = {
    "Address": obj(["city"], city=STRING, **{"zip-code": STRING, "from": STRING}),
    "Line": obj(["sku"], sku=STRING, unitCount=INTEGER | {"minimum": 1}),
    "Order": obj(
        ["id", "version", "lines"],
        id=STRING | {"readOnly": True},
        version=constant(2),
        lines=array(ref("Line")),
        shipTo=ref("Address"),
        byRoom={"additionalProperties": ref("Line")},
        labels=array({"oneOf": [STRING, INTEGER]}),
        colors=array({"enum": ["red", "blue"]}),
        note={"type": ["string", "null"]},
        due=STRING | {"format": "date"},
        parts=array(ref("Order")),
        pay=ref("Payment"),
        rule=ref("Rule"),
        lookup={"oneOf": [array(STRING), array(ref("Line"))]},
        titles=ref("Titles"),
        self=STRING,
    ),
    "Card": obj(["kind"], kind=constant("card"), number=STRING),
    "Cash": obj(["kind"], kind=constant("cash"), number=STRING),
    "Payment": {"oneOf": [ref("Card"), ref("Cash")]},
    "Rule": {
        "oneOf": [obj(["not"], **{"not": ref("Rule")}), array(ref("Rule")), STRING]
    },
    "Titles": obj(main=STRING) | {"additionalProperties": STRING},
    "Pet": obj(["type"], type=STRING, home=ref("Address"))
    | {"discriminator": {"propertyName": "type"}},
    "Cat": {"allOf": [ref("Pet"), obj(lives=INTEGER, friend=ref("Pet"))]},
    "Lines": array(ref("Line")),
    # Keys that would hide a type in a class's body, and a model with a twin's name.
    "Clash": obj(Line=ref("Line"), other=ref("LineDict"), str=STRING, Required=STRING),
    "LineDict": obj(line=ref("Line")),
    "Typed": obj(a=STRING),
    "Receipt": obj(total=INTEGER),
}
SPEC = {
    "paths": posting(
        order=ref("Order"),
        pay=ref("Payment"),
        adopt=ref("Pet"),
        restock=ref("Lines"),
        clash={"oneOf": [ref("Clash"), ref("LineDict"), ref("Line"), ref("Typed")]},
        retitle=ref("Titles"),
    ),
    "components": {"schemas": SCHEMAS},
}
SPEC["paths"]["/order"]["post"]["parameters"] = [
    {"name": "near", "in": "query", "style": "deepObject", "schema": ref("Address")}
]
PROGRAM = """
    from typing import Any, assert_type
    from api import Client, models
    from api.dicts import LineDict, OrderDict, PaymentDict

    shop = Client().shop
    names, mixed = ["a"], [models.Line(sku="a")]
    anything: dict[str, Any] = {}
    line: LineDict = {"sku": "a", "unitCount": 2}
    paid: list[PaymentDict] = [{"kind": "card"}, models.Cash()]
    order: OrderDict = {"lines": [line, {"sku": "b"}, models.Line(sku="c")]}

    shop.order(body=order, near={"city": "Oslo", "zip-code": "1", "from": "x"})
    shop.order(body={"lines": mixed, "labels": names, "colors": ["red"], "note": None})
    shop.order(body={"lines": (), "labels": {"a", 1}, "colors": {"red"}, "version": 2})
    shop.order(body={"lines": [], "byRoom": {"a": {"sku": "a"}}, "due": "2030-01-31"})
    shop.order(body={"lines": [], "parts": [{"lines": [], "pay": {"kind": "cash"}}]})
    shop.order(body={"lines": [], "rule": [{"not": ["a", {"not": "b"}]}]})
    shop.order(body={"lines": [], "lookup": [{"sku": "a"}], "titles": {"de": "x"}})
    shop.pay(body={"kind": "card", "number": "1"})
    shop.adopt(body={"type": "Cat", "lives": 9, "friend": {"type": "Cat", "lives": 1}})
    shop.restock(body=[{"sku": "a"}, *mixed])
    shop.clash(body={"Line": {"sku": "a"}, "other": {"line": line}, "str": "a"})
    shop.retitle(body={"main": "a", "de": "b"})
    built = models.Order(lines=[{"sku": "a"}], ship_to={"city": "a"}, labels=names)
    assert_type(built.lines, list[models.Line])
    models.Order(lines=[], note=None, ship_to=None, self="a")
    models.Cat(type="Cat", home={"city": "Oslo"})

    shop.order(body=anything)  # wrong
    shop.order(body={})  # wrong
    shop.order(body={"lines": [{"sku": "a", "unit_count": 2}]})  # wrong
    shop.order(body={"lines": [{"sku": 1}]})  # wrong
    shop.order(body={"lines": [], "shipTo": {}})  # wrong
    shop.order(body={"lines": [], "shipTo": None})  # wrong
    shop.order(body={"lines": [], "labels": "abc"})  # wrong
    shop.order(body={"lines": [], "colors": ["green"]})  # wrong
    shop.order(body={"lines": [], "byRoom": {"a": {"skew": "a"}}})  # wrong
    shop.order(body={"lines": [], "parts": [{"lines": [], "nope": 1}]})  # wrong
    shop.order(body={"lines": [], "rule": [{"not": [{"nor": "b"}]}]})  # wrong
    shop.order(body=order, near={"town": "Oslo"})  # wrong
    shop.pay(body={"number": "1"})  # wrong
    shop.adopt(body={"type": "Cat", "lifes": 9})  # wrong
    shop.restock(body=[{"skew": "a"}])  # wrong
    shop.clash(body={"Line": {"skew": "a"}})  # wrong
    shop.retitle(body={"de": 1})  # wrong
    models.Order(lines=[{"skew": "a"}])  # wrong
    models.Order(ship_to={"city": "a"})  # wrong
"""


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC, "--edition", "2")


@pytest.fixture(scope="module", params=["1", "2"])
def any_edition(generate, package, request):
    return package if request.param == "2" else generate(SPEC)


@pytest.mark.slow
@pytest.mark.parametrize("checker", ["mypy", "pyright"])
def test_checkers_take_right_dicts_and_flag_wrong_ones(package, checker):
    flagged, wrong = flagged_lines(checker, package, PROGRAM)
    assert flagged == wrong


@pytest.mark.slow
def test_the_client_is_clean(package):
    load_everything(package.__name__)
    assert_black_clean(package)
    assert_passes("ruff", "check", "--isolated", "--select=F,I", folder_of(package))


def test_dicts_and_models_mix_on_the_wire(package, mode, server):
    server.answer(reply({}))
    shop, models = mode.client(package, base_url=server.url).shop, package.models
    lines = [{"sku": "a", "unitCount": 2}, {"sku": "b"}]
    shop.order(body={"lines": [lines[0], models.Line(sku="b")]}, near={"city": "Oslo"})
    assert server.last.json == {"version": 2, "lines": lines}
    assert server.last.query == {"near[city]": "Oslo"}
    shop.order(body=models.Order(lines=lines))
    assert server.last.json == {"version": 2, "lines": lines}


def test_a_dict_is_still_checked_when_it_is_sent(package, server):
    shop = package.Client(base_url=server.url).shop
    with pytest.raises(package.ArgumentError, match=r"unitCount: must be at least 1"):
        shop.restock(body=[{"sku": "a", "unitCount": 0}])
    with pytest.raises(package.ArgumentError, match=r"body.de: expected a string"):
        shop.retitle(body={"de": 1})


def test_a_twin_is_a_real_typed_dict(package):
    dicts = importlib.import_module(f"{package.__name__}.dicts")
    assert typing.is_typeddict(dicts.OrderDict)
    assert dicts.OrderDict.__required_keys__ == {"lines"}
    assert dicts.CardDict.__required_keys__ == {"kind"}
    assert dicts.AddressDict.__optional_keys__ == {"zip-code", "from"}
    assert dicts.LineDict(sku="a") == {"sku": "a"}
    assert "parts" in typing.get_type_hints(dicts.OrderDict)
    assert "ReceiptDict" not in dir(dicts)


@pytest.mark.slow
def test_a_call_imports_no_twin(package, server):
    server.answer(reply({}))
    program = (
        f"import sys, {package.__name__} as api\n"
        "order = api.models.Order(lines=[{'sku': 'a'}])\n"
        "api.Client(base_url=sys.argv[1]).shop.order(body=order)\n"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", program, server.url]
    loaded = subprocess.check_output(command, cwd=folder_of(package).parent, text=True)
    assert f"{package.__name__}.models.order" in loaded
    assert f"{package.__name__}.dicts" not in loaded


def test_a_client_without_the_edition_has_no_twins(generate):
    assert not (folder_of(generate(SPEC)) / "dicts").exists()


def test_a_required_constant_is_filled_in_at_any_depth(any_edition, server):
    server.answer(reply({}))
    shop = any_edition.Client(base_url=server.url).shop
    body = {"lines": [], "parts": [{"lines": []}]}
    filled = {"version": 2, "lines": [], "parts": [{"version": 2, "lines": []}]}
    for given in body, any_edition.models.Order(**body):
        shop.order(body=given)
        assert server.last.json == filled
    assert body == {"lines": [], "parts": [{"lines": []}]}
    with pytest.raises(any_edition.ArgumentError, match="3 is not one of 2"):
        shop.order(body={"lines": [], "version": 3})


@pytest.mark.parametrize("payment", [{}, {"number": "1"}])
def test_a_constant_that_tells_members_apart_is_not_guessed(
    any_edition, server, payment
):
    shop = any_edition.Client(base_url=server.url).shop
    with pytest.raises(any_edition.ArgumentError, match="kind: is required"):
        shop.pay(body=payment)
    with pytest.raises(any_edition.ArgumentError, match="kind: is required"):
        any_edition.models.Order(lines=[], pay=payment)


NESTED = {
    "paths": posting(job=ref("Job")),
    "components": {
        "schemas": {
            "Receipt": obj(total=INTEGER),
            "Delete": obj(["op"], op=constant("delete"), id=INTEGER),
            "Keep": obj(["op"], op=constant("keep"), id=INTEGER),
            "Job": obj(
                versioned=obj(["apiVersion"], apiVersion=constant("v1")),
                loose={"anyOf": [obj(act=ref("Delete")), obj(act=obj(id=INTEGER))]},
                open={"anyOf": [obj(act=ref("Delete")), obj(other=STRING)]},
                lists={"anyOf": [array(ref("Delete")), array(ref("Keep"))]},
                lone={"anyOf": [STRING, array(ref("Delete"))]},
                tagged={
                    "anyOf": [
                        obj(["by"], by=constant("a"), act=ref("Delete")),
                        obj(["by"], by=constant("b"), act=ref("Keep")),
                    ]
                },
            ),
        }
    },
}


@pytest.mark.parametrize("as_model", [False, True])
def test_a_constant_inside_a_union_is_filled_in_only_for_a_settled_member(
    generate, server, as_model
):
    package = generate(NESTED)
    server.answer(reply({}))

    def sent(**body):
        job = package.Client(base_url=server.url).shop.job
        job(body=package.models.Job(**body) if as_model else body)
        return server.last.json

    for name in ("loose", "open"):
        assert sent(**{name: {"act": {"id": 1}}}) == {name: {"act": {"id": 1}}}
    assert sent(lone=({"id": 1},)) == {"lone": [{"op": "delete", "id": 1}]}
    assert sent(tagged={"by": "b", "act": {}})["tagged"]["act"] == {"op": "keep"}
    with pytest.raises(package.ArgumentError, match="op: is required"):
        sent(lists=[{"id": 1}])
    with pytest.raises(package.ArgumentError, match="did you mean 'apiVersion'"):
        sent(versioned={"api_version": "v2"})


@pytest.mark.slow
def test_checkers_let_a_constant_be_left_out_without_the_edition(generate):
    program = """
        from api import models

        models.Card(number="1")
        models.Card(kind="cash")  # wrong
        models.Order()  # wrong
    """
    flagged, wrong = flagged_lines("mypy", generate(SPEC), program)
    assert flagged == wrong
