"""Conditions and tuples refuse nothing that JSON Schema allows."""

import jsonschema_rs
import pytest

from clientsmith_runtime import ArgumentError, DriftError
from tests.models.support import INTEGER, STRING, content, obj, read, ref

pytestmark = pytest.mark.slow


def when(kind, **properties):
    return {"if": obj(["kind"], kind={"const": kind}), "then": obj(**properties)}


KIND, POINT = obj(kind=STRING), obj(["x"], x=INTEGER)
TUPLE = {"type": "array", "prefixItems": [STRING]}
# Each case has a schema, values that are valid, and values that are not.
CASES = {
    "two": (
        KIND | {"allOf": [when("n", v=INTEGER), when("s", v=STRING)]},
        [{"kind": "n", "v": 1}, {"kind": "s", "v": "a"}, {"kind": "z", "v": [1]}],
        [{"kind": "n", "v": [1]}],
    ),
    "unmet": (
        KIND | when("p", v=POINT),
        [{"kind": "p", "v": {"x": 1}}, {"kind": "q", "v": {"y": 1}}, {"v": "a"}],
        [{"kind": "p", "v": {"y": 1}}],
    ),
    "both": (
        KIND | when("n", v=INTEGER) | {"else": obj(v=STRING)},
        [{"kind": "n", "v": 1}, {"v": "a"}],
        [{"v": True}],
    ),
    "chain": (
        KIND | when("n", v=INTEGER) | {"else": when("s", v=STRING, w=STRING)},
        [{"kind": "s", "v": "a", "w": "b"}, {"kind": "z", "v": True, "w": 1}],
        [{"kind": "n", "v": True}],
    ),
    "intricate": (
        KIND | {"if": obj(kind={"minLength": 2}), "then": obj(v={"const": 1})},
        [{"kind": "a", "v": "b"}],
        [],
    ),
    "dependent": (KIND | {"dependentSchemas": {"kind": POINT}}, [{"x": "a"}], []),
    "child": (
        {"allOf": [ref("unmet"), obj(v={"type": "object", "required": ["x"]} | POINT)]},
        [{"v": {"x": 1}}],
        [{"v": "a"}],
    ),
    "open": (TUPLE, [[], ["a"], ["a", 1, {"b": None}]], [[1], "a"]),
    "limited": (TUPLE | {"items": True, "maxItems": 2}, [["a", 1]], [["a", 1, 2]]),
    "closed": (TUPLE | {"items": False}, [["a"]], [["a", 1]]),
    "counted": (TUPLE | {"maxItems": 1}, [["a"]], [["a", 1]]),
    "typed": (TUPLE | {"unevaluatedItems": INTEGER}, [["a", 1]], [["a", True]]),
    "models": (TUPLE | {"prefixItems": [POINT]}, [[{"x": 1}, {}]], [[{}]]),
}
SCHEMAS = {name: case[0] for name, case in CASES.items()}
COMPONENTS = {"schemas": SCHEMAS | {"Box": obj(**{name: ref(name) for name in CASES})}}


@pytest.fixture(scope="module")
def package(generate):
    put = {"operationId": "put", "tags": ["t"], "requestBody": content(ref("Box"))}
    return generate({"paths": {"/": {"put": put}}, "components": COMPONENTS})


@pytest.mark.parametrize("name", CASES)
def test_valid_values_pass_and_others_do_not(package, server, name):
    schema, box = ref("Box") | {"components": COMPONENTS}, package.models.Box
    _, valid, invalid = CASES[name]
    with package.Client(base_url=server.url) as client:
        for data in ({name: value} for value in valid):
            assert jsonschema_rs.is_valid(schema, data)
            for body in (data, box(**data), read(box, data)):
                client.t.put(body=body)
                assert server.last.json == data
        for data in ({name: value} for value in invalid):
            assert not jsonschema_rs.is_valid(schema, data)
            with pytest.raises(ArgumentError, match=name):
                client.t.put(body=data)
            with pytest.raises(DriftError, match=name):
                read(box, data)


def test_a_conditional_field_is_a_model_where_it_fits(package):
    unmet = package.models.Unmet
    assert unmet(kind="p", v={"x": 1}).v.x == read(unmet, {"v": {"x": 1}}).v.x == 1
    assert unmet(kind="q", v="a").to_dict() == {"kind": "q", "v": "a"}
    with pytest.raises(ArgumentError, match="v: expected an object"):
        unmet(kind="p", v="a")
