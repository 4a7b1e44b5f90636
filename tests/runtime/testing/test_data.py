"""Default answers and pages, under strict validation."""

import datetime as dt
import importlib
import uuid

import pytest

from clientsmith_runtime import Model

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
JSON = "application/json"


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def obj(**properties):
    return {"type": "object", "required": [*properties], "properties": properties}


def array(items, **more):
    return {"type": "array", "items": items, **more}


SCHEMAS = {
    "Row": obj(id=INTEGER),
    "Named": obj(name=STRING) | {"example": {"name": "from the schema"}},
    "Tree": obj(kids=array(ref("Tree")), up={"oneOf": [ref("Tree"), {"type": "null"}]}),
    "Animal": obj(kind=STRING) | {"discriminator": {"propertyName": "kind"}},
    "Cat": {"allOf": [ref("Animal"), obj(lives=INTEGER)]},
}
TAGGED = {"oneOf": [ref("Row"), ref("Named")], "discriminator": {"propertyName": "t"}}
ROW, ROWS = {"id": 1}, array(ref("Row"))
# By name: the media type, the schema, an example, and the answer.
CASES = {
    "example": (JSON, ref("Named"), {"name": "a", "x": 1}, {"name": "a", "x": 1}),
    "broken": (JSON, ref("Named"), {"name": 5}, {"name": "from the schema"}),
    "mended": (JSON, obj(a=STRING, b=INTEGER), {"a": "k", "b": ""}, {"a": "k", "b": 1}),
    "as_text": (JSON, ref("Row"), '{"id": 9}', {"id": 9}),
    "own": (JSON, obj(a=STRING | {"examples": ["mine"]}), None, {"a": "mine"}),
    "enum": (JSON, {"enum": [None, "on"]}, None, "on"),
    "above": (JSON, INTEGER | {"exclusiveMinimum": 9}, None, 10),
    "between": (
        JSON,
        {"exclusiveMinimum": 0, "exclusiveMaximum": 1, "type": "number"},
        None,
        0.5,
    ),
    "long": (JSON, STRING | {"minLength": 8}, None, "stringxx"),
    "short": (JSON, STRING | {"maxLength": 2}, None, "st"),
    "pattern": (JSON, STRING | {"pattern": r"^(ab|c)-[A-Z]{2}\d+$"}, None, "ab-AA1"),
    "padded": (JSON, STRING | {"pattern": "^[0-9]+$", "minLength": 3}, None, "111"),
    "day": (JSON, STRING | {"format": "date"}, "soon", dt.date(2030, 1, 31)),
    "uuid": (JSON, STRING | {"format": "uuid"}, None, str(uuid.UUID(int=1, version=4))),
    "many": (JSON, ROWS | {"minItems": 2}, None, [ROW, ROW]),
    "keyed": (JSON, {"additionalProperties": INTEGER}, None, {"key1": 1}),
    "tagged": (JSON, TAGGED, None, {"name": "from the schema", "t": "Named"}),
    "family": (JSON, ref("Animal"), None, {"kind": "Cat", "lives": 1}),
    "one_way": (
        JSON,
        obj(a=INTEGER | {"readOnly": True}, b=STRING | {"writeOnly": True}),
        None,
        {"a": 1},
    ),
    "text": ("text/csv", STRING, "a,é\n", "a,é\n"),
    "binary": ("image/png", STRING | {"format": "binary"}, None, b"example"),
    "xml": ("application/xml", ref("Row"), None, ROW),
    "xml_deep": (
        "application/xml",
        obj(a=obj(b={"properties": {"c": ref("Row"), "d": array(STRING)}})),
        None,
        {"a": {"b": {"c": ROW}}},
    ),
    "xml_lists_of_one_item_name": (
        "application/xml",
        obj(
            a=array(STRING | {"xml": {"name": "item"}}),
            b=array(INTEGER | {"xml": {"name": "item"}}),
        ),
        None,
        {"a": ["string"], "b": [1]},
    ),
    "xml_object_as_attribute": (
        "application/xml",
        obj(a=obj(id=INTEGER) | {"xml": {"attribute": True}}),
        None,
        {"a": ROW},
    ),
    "xml_text": ("application/xml", ref("Row"), "<r><id>4</id></r>", {"id": 4}),
    "events": ("text/event-stream", ref("Row"), {"id": 3}, [{"id": 3}]),
    "lines": ("application/x-ndjson", ref("Row"), None, [ROW]),
}
ENVELOPE = obj(rows=ROWS, total=INTEGER)
ENVELOPE["properties"] |= {"errors": array(STRING), "back": STRING}
ENVELOPE["properties"] |= {"next": STRING, "n": INTEGER, "more": {"type": "boolean"}}
BACK = {"previous_param": "before"}
STYLES = {
    "offset": {"style": "offset", "param": "at", "total": "total"},
    "page": {"style": "page", "param": "at"},
    "page_zero": {"style": "page", "param": "at", "first": 0, "total_pages": "n"},
    "last_id": {"style": "last_id", "param": "at", "has_more": "more"} | BACK,
    "cursor": {"style": "cursor", "param": "at", "cursor": "next", "previous": "back"}
    | BACK,
    "number": {"style": "cursor", "param": "at", "cursor": "n"},
    "header": {"style": "cursor", "param": "at", "cursor": "header:X-Next"},
    "next_url": {"style": "next_url", "url": "next"},
    "link": {"style": "link"},
    "auto": {"style": "auto", "otherwise": {"style": "page", "param": "at"}},
    "listed_link": {"style": "next_url", "url": 'links[?(@.rel=="next")].href'},
}


def operation(name, media_type, schema, example=None):
    media = {"schema": schema} | ({} if example is None else {"example": example})
    responses = {"200": {"description": "", "content": {media_type: media}}}
    return {"operationId": name, "tags": ["all"], "responses": responses}


def without_models(value):
    if isinstance(value, list):
        return [without_models(item) for item in value]
    return value.to_dict() if isinstance(value, Model) else value


@pytest.fixture(scope="module")
def package(generate):
    found = {name: operation(name, *case[:3]) for name, case in CASES.items()}
    found["tree"] = operation("tree", JSON, ref("Tree"))
    linked = obj(rows=ROWS)
    linked["properties"]["links"] = obj(first=STRING)
    found["no_links"] = operation("no_links", JSON, linked, {"rows": []}) | {
        "x-clientsmith-pagination": {"style": "next_url", "url": "links.next"}
        | {"items": "rows"}
    }
    for name, schema, items in [
        ("one_declared", ref("Row"), ""),
        ("edges", obj(edges=array(obj(node=ref("Row")))), "edges.*.node"),
        ("by_key", obj(data={"additionalProperties": ref("Row")}), "data.*"),
    ]:
        style = {"style": "auto", "items": items}
        found[name] = operation(name, JSON, schema) | {
            "x-clientsmith-pagination": style
        }
    for name, style in STYLES.items():
        found[name] = operation(name, JSON, ENVELOPE) | {
            "parameters": [
                {"name": "at", "in": "query", "schema": INTEGER},
                {"name": "before", "in": "query", "schema": STRING},
            ],
            "x-clientsmith-pagination": style | {"items": "rows"},
        }
    paths = {f"/{name}": {"get": each} for name, each in found.items()}
    return generate({"paths": paths, "components": {"schemas": SCHEMAS}})


@pytest.fixture
def fake(package):
    return importlib.import_module(f"{package.__name__}.testing").Fake()


@pytest.fixture
def group(fake):
    return fake.client(validation="strict").all


@pytest.mark.parametrize("name", CASES)
def test_a_default_answer_fits(group, name):
    assert without_models(getattr(group, name)()) == CASES[name][3]


def test_a_last_page_gains_no_empty_holder_of_links(group):
    assert group.no_links().to_dict() == {"rows": []}


def test_a_cycle_ends(group):
    assert group.tree().kids[0].kids == []


def test_events_stream(package, fake, group):
    fake.on(group.events).returns([package.models.Row(id=n) for n in (1, 2)])
    assert [event.data.id for event in group.events.stream().events()] == [1, 2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", STYLES)
def test_pages_end_and_can_be_read_again(package, fake, group, name):
    endpoint = getattr(group, name)
    assert without_models(list(endpoint.paginate())) == [ROW]
    rows = [package.models.Row(id=n) for n in range(5)]
    fake.on(endpoint).pages(rows[:2], rows[2:4], rows[4:])
    pages = [page for page in endpoint.paginate().pages() if page.items]
    assert [page.items for page in pages] == [rows[:2], rows[2:4], rows[4:]]
    assert list(endpoint.paginate().resume(pages[0].checkpoint)) == rows[2:]
    assert endpoint().rows == rows[:2]
    fake.on(endpoint).pages([])
    assert list(endpoint.paginate()) == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["one_declared", "edges", "by_key"])
def test_pages_whose_rows_are_in_no_plain_list(package, fake, group, name):
    endpoint = getattr(group, name)
    assert isinstance(endpoint(), Model)
    assert without_models(list(endpoint.paginate())) == [ROW]
    rows = [package.models.Row(id=n) for n in range(3)]
    fake.on(endpoint).pages(rows[:2], rows[2:])
    assert list(endpoint.paginate()) == rows


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["last_id", "cursor"])
def test_pages_come_as_given_under_a_backwards_bound(package, fake, group, name):
    rows = [package.models.Row(id=n) for n in range(5)]
    fake.on(getattr(group, name)).pages(rows[:2], rows[2:4], rows[4:])
    assert list(getattr(group, name).paginate(before="x")) == rows
