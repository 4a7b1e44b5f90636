"""Generic and extended schemas, which are written with `$dynamicRef`."""

import pytest

from tests.spec.support import STRING, ref, with_schemas
from tests.support.server import reply


def schema(name):
    return ref(f"#/components/schemas/{name}")


def list_of(name):
    return {"type": "array", "items": {"$dynamicRef": f"#{name}"}}


def binding(**arguments):
    return {"$defs": {n: {"$dynamicAnchor": n, **a} for n, a in arguments.items()}}


def record(**properties):
    return {"type": "object", "properties": properties}


def getting(**schemas):
    """A spec that has an operation for each schema."""
    paths = {}
    for name in schemas:
        content = {"application/json": {"schema": schema(name)}}
        responses = {"200": {"description": "It.", "content": content}}
        operation = {"operationId": name, "tags": ["all"], "responses": responses}
        paths[f"/{name}"] = {"get": operation}
    return with_schemas(**schemas) | {"paths": paths}


PAGE = record(items=list_of("item")) | binding(item={})
TREE = record(children=list_of("node")) | {"$dynamicAnchor": "node"}


@pytest.fixture(scope="module")
def package(generate):
    return generate(
        getting(
            Pet=record(name=STRING),
            Shop=record(city=STRING),
            Page=PAGE,
            Pets=schema("Page") | binding(item=schema("Pet")),
            Shops={"allOf": [schema("Page")]} | binding(item=schema("Shop")),
            Tree=TREE,
            Menu={
                "$dynamicAnchor": "node",
                "allOf": [schema("Tree"), record(label=STRING)],
            },
        )
    )


@pytest.fixture
def api(package, server):
    return package.Client(base_url=server.url).all


def test_each_use_of_a_generic_has_its_own_items(package, api, server):
    server.answer(reply({"items": [{"name": "Rex"}]}))
    assert api.pets().items == [package.models.Pet(name="Rex")]
    assert api.page().items == [{"name": "Rex"}]
    server.answer(reply({"items": [{"city": "Oslo"}]}))
    assert api.shops().items == [package.models.Shop(city="Oslo")]
    assert package.stderr == ""


def test_an_extended_tree_is_extended_at_every_level(package, api, server):
    server.answer(reply({"children": [{"children": [{}]}]}))
    assert type(api.menu().children[0].children[0]) is package.models.Menu
    assert type(api.tree().children[0].children[0]) is package.models.Tree


def items_of(result, name):
    node = result.follow(result.schemas[name])
    while "properties" not in node:
        node = result.follow(node["allOf"][0])
    return result.follow(node["properties"]["items"]["items"])


def test_the_outermost_binding_counts_across_files(folder):
    folder.write("page.json", {"$id": "urn:page", **PAGE})
    texts = {"$id": "texts.json", "$ref": "page.json", **binding(item=STRING)}
    folder.write("texts.json", texts)
    codes = ref("texts.json") | binding(item=STRING | {"maxLength": 3})
    result = folder.load(with_schemas(Texts=ref("texts.json"), Codes=codes))
    assert items_of(result, "Texts") == STRING
    assert items_of(result, "Codes") == STRING | {"maxLength": 3}


def test_a_plain_anchor_is_not_overridden(folder):
    page = PAGE | {"$id": "urn:page", "$defs": {"i": {"$anchor": "item", **STRING}}}
    numbers = {"$id": "urn:n", "$ref": "urn:page", **binding(item={"type": "number"})}
    result = folder.load(with_schemas(Page=page, Numbers=numbers))
    assert items_of(result, "Numbers")["type"] == "string"


def test_a_generic_without_a_default_takes_no_others_argument(folder):
    page = record(items=list_of("item"))
    texts = schema("Page") | binding(item=STRING)
    result = folder.load(with_schemas(Page=page, Texts=texts))
    assert (items_of(result, "Page"), items_of(result, "Texts")) == ({}, STRING)


def test_a_missing_anchor_allows_any_value_with_a_warning(folder):
    result = folder.load(with_schemas(Page=record(items=list_of("item"))))
    assert (items_of(result, "Page"), result.codes) == ({}, {"dynamic-reference"})


def test_generics_cannot_multiply_without_bound(folder, monkeypatch):
    monkeypatch.setattr("clientsmith.spec.limits.MAX_EXPANSION", 2000)
    names = [f"t{level}" for level in range(30)]
    schemas = {"S30": record(**{name: list_of(name) for name in names})}
    for level, name in enumerate(names):
        one, other = (
            schema(f"S{level + 1}") | binding(**{name: {"type": kind}})
            for kind in ("string", "integer")
        )
        schemas[f"S{level}"] = record(one=one, other=other)
    assert "past the limit" in folder.refusal(with_schemas(**schemas))
