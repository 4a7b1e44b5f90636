"""Data that is valid for a schema survives its model."""

import json

import jsonschema_rs
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.models.support import array, obj, ref, with_schemas

pytestmark = pytest.mark.slow

KEYS = st.sampled_from(["id", "_id", "Id", "roomName", "room_name", "copy", "1", ""])
TEXT = st.text(max_size=4)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=2)
    | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=3,
)
NUMBERS = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
# Each case is a schema and a strategy for its data.
LEAVES = [
    ({}, JSON),
    ({"type": "string"}, TEXT),
    ({"type": "string", "minLength": 1}, st.text(min_size=1, max_size=4)),
    ({"type": "string", "format": "date"}, st.dates().map(str)),
    ({"type": "integer"}, st.integers()),
    ({"type": "integer", "minimum": 0}, st.integers(0)),
    ({"type": "number"}, NUMBERS),
    ({"type": "boolean"}, st.booleans()),
    ({"type": "null"}, st.none()),
    ({"type": ["string", "integer", "null"]}, TEXT | st.integers() | st.none()),
    ({"enum": ["a", 1, True, None]}, st.sampled_from(["a", 1, True, None])),
    ({"enum": [0.5, 2]}, st.sampled_from([0.5, 2])),
    ({"const": "b"}, st.just("b")),
    (ref("Link"), st.sampled_from([{}, {"next": {"next": {}}}])),
]


def as_array(case):
    return array(case[0]), st.lists(case[1], max_size=2)


def as_map(case):
    schema = {"type": "object", "additionalProperties": case[0]}
    return schema, st.dictionaries(KEYS, case[1], max_size=2)


def as_union(cases):
    return {"anyOf": [c[0] for c in cases]}, st.one_of([c[1] for c in cases])


@st.composite
def objects(draw, inner):
    cases = draw(st.dictionaries(KEYS, inner, min_size=1, max_size=3))
    required = [key for key in cases if draw(st.booleans())]
    values = st.fixed_dictionaries(
        {key: cases[key][1] for key in required},
        optional={k: c[1] for k, c in cases.items() if k not in required}
        | {"undeclared": JSON},
    )
    if draw(st.booleans()):
        parts = [obj(**{key: case[0]}) for key, case in cases.items()]
        return {"allOf": parts, "required": required}, values
    return obj(required, **{key: case[0] for key, case in cases.items()}), values


CASES = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: inner.map(as_array)
    | inner.map(as_map)
    | st.lists(inner, min_size=2, max_size=3).map(as_union)
    | objects(inner),
    max_leaves=8,
)


@settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(CASES, min_size=4, max_size=4), st.data())
def test_valid_data_survives(generate, cases, data):
    boxes = {f"Box{n}": obj(["value"], value=c[0]) for n, c in enumerate(cases)}
    spec = with_schemas(**boxes, Link=obj(next=ref("Link")))
    models = generate(spec).models
    for name, (_, values) in zip(boxes, cases, strict=True):
        for value in data.draw(st.lists(values, min_size=3, max_size=3)):
            box = {"value": value}
            assert jsonschema_rs.is_valid(ref(name) | spec, box)
            kept = getattr(models, name).from_dict(box, strict=True).to_dict()
            # As text, in which 1, 1.0 and true differ.
            assert json.dumps(kept, sort_keys=True) == json.dumps(box, sort_keys=True)
