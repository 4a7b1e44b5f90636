"""Which of several media types a body is sent as."""

from decimal import Decimal

import pytest

JSON, FORM = "application/json", "application/x-www-form-urlencoded"
PATCH, MERGE = "application/json-patch+json", "application/merge-patch+json"
CAT, DOG = "application/vnd.cat+json", "application/vnd.dog+json"
LINES = "application/x-ndjson"
TEXT = {"type": "string"}
SCHEMAS = {
    "Cat": {"type": "object", "properties": {"name": TEXT, "purr": TEXT}},
    "Dog": {"type": "object", "properties": {"name": TEXT, "bark": TEXT}},
    "Step": {"type": "object", "required": ["op"], "properties": {"op": TEXT}},
}
A_CAT, A_DOG, A_STEP = ({"$ref": f"#/components/schemas/{name}"} for name in SCHEMAS)
STEPS = [{"op": "remove", "path": "/a"}]


def array(items):
    return {"type": "array", "items": items}


def priced(price):
    return {"type": "object", "properties": {"price": price}}


BODIES = {
    "patch": {PATCH: array(A_STEP), MERGE: A_CAT},
    "any_object": {PATCH: {"type": "object"}, MERGE: {"type": "object"}},
    "untyped": {JSON: {}, PATCH: {}},
    "alike": {PATCH: array(A_CAT), JSON: array(A_CAT)},
    "pet": {CAT: A_CAT, DOG: A_DOG},
    "pets": {CAT: array(A_CAT), DOG: array(A_DOG)},
    "price": {CAT: priced(TEXT), DOG: priced({"type": "number"})},
    "plain": {JSON: A_CAT, CAT: TEXT, DOG: {"type": "integer"}},
    "mixed": {JSON: A_CAT, FORM: A_STEP, LINES: array(A_CAT)},
}


@pytest.fixture(scope="module")
def package(generate):
    paths = {}
    for name, schemas in BODIES.items():
        content = {key: {"schema": schema} for key, schema in schemas.items()}
        operation = {"operationId": name, "tags": ["t"], "responses": {"204": {}}}
        paths[f"/{name}"] = {"patch": operation | {"requestBody": {"content": content}}}
    return generate({"paths": paths, "components": {"schemas": SCHEMAS}})


@pytest.fixture
def send(package, server):
    def send(name, body, **options):
        with package.Client(base_url=server.url, **options) as client:
            getattr(client.t, name)(body=body)
        return server.last.headers["Content-Type"]

    return send


@pytest.mark.parametrize(
    ("name", "body", "media_type"),
    [
        ("patch", STEPS, PATCH),
        ("patch", [], PATCH),
        ("patch", {}, MERGE),
        ("any_object", STEPS, PATCH),
        ("any_object", {"op": "x"}, MERGE),
        ("untyped", STEPS, PATCH),
        ("untyped", [1], JSON),
        ("alike", [], JSON),
        ("pet", {"name": "a"}, CAT),
        ("pet", {"name": "a", "bark": "b"}, DOG),
        ("pets", [{"bark": "b"}], DOG),
        ("price", {"price": "1.50"}, CAT),
        ("price", {"price": Decimal("1.50")}, DOG),
        ("plain", "a", CAT),
        ("plain", 1, DOG),
        ("mixed", {"name": "a"}, JSON),
        ("mixed", {"op": "a"}, FORM),
        ("mixed", [{"name": "a"}], LINES),
    ],
)
def test_the_body_decides(send, name, body, media_type):
    assert send(name, body) == media_type


def test_a_model_goes_as_its_own_media_type(send, package):
    dog = package.models.Dog(name="a")
    assert (send("pet", dog), send("pets", [dog])) == (DOG, DOG)


def test_the_option_wins(send):
    assert send("pet", {"bark": "b"}, content_type=CAT) == CAT
