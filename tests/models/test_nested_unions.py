"""Unions inside unions. If the work doubled with each level, these would never end."""

import pytest

from clientsmith_runtime import ArgumentError, DriftWarning
from tests.models.support import INTEGER, STRING, array, content, obj, read, ref

pytestmark = pytest.mark.slow

LEVELS = 36
LAST = obj(z=STRING)


def chain(level, first=LAST):
    """Schemas that each use the one before. The last is `Top`."""
    schemas = {f"U{n + 1}": level(n, ref(f"U{n}")) for n in range(LEVELS)}
    return {"U0": first, **schemas, "Top": ref(f"U{LEVELS}")}


def in_lists(value, levels=LEVELS):
    return [in_lists(value, levels - 1)] if levels else value


def in_objects(value, levels=LEVELS):
    return {"n": in_objects(value, levels - 1)} if levels else value


def containers(item):
    return {"oneOf": [array(item), {"additionalProperties": item}]}


def two_lists(item, *others):
    wider = {"anyOf": [item, {"type": "boolean"}]}
    return {"anyOf": [array(item), array(wider), *others]}


def extended(n, inner):
    variants = [{"allOf": [inner, obj(**{f"{c}{n}": STRING})]} for c in "ab"]
    return obj(**{f"c{n}": STRING}) | {"oneOf": variants}


def diamond(n, inner):
    sides = [{"anyOf": [inner, obj([f"{c}{n}"], **{f"{c}{n}": STRING})]} for c in "ab"]
    return {"oneOf": sides}


def unnamed(n):
    return {"$ref": f"#/components/schemas/Holder/properties/p{n}"}


HOLDER = obj(p0=INTEGER, **{f"p{n + 1}": containers(unnamed(n)) for n in range(LEVELS)})
EITHER = {"anyOf": [{"const": "x"}, ref("Top")]}
CASES = {
    "all_of": (chain(extended), {"z": "a", "a0": "b", "b35": "c"}, {"a0": 1}),
    "containers": (
        chain(lambda _, u: containers(u), INTEGER),
        in_lists(1),
        in_lists(""),
    ),
    "two_lists": (chain(lambda _, u: two_lists(u), INTEGER), in_lists(1), in_lists("")),
    "cycle": ({"Top": two_lists(ref("Top"), INTEGER)}, in_lists(1), in_lists("")),
    "unnamed": ({"Holder": HOLDER, "Top": unnamed(LEVELS)}, in_lists(1), in_lists("")),
    "diamond": (chain(diamond), {"z": "a"}, {"z": 1}),
    "models": (
        {"Top": {"oneOf": [obj(n=EITHER, a=STRING), obj(n=EITHER), INTEGER]}},
        in_objects(1),
        in_objects(1.5),
    ),
    "scalars": (
        {"Top": {"allOf": [{"anyOf": [STRING, STRING | {"minLength": 1}]}] * LEVELS}},
        "a",
        None,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_nested_unions_are_generated_read_and_checked(generate, server, name):
    schemas, valid, invalid = CASES[name]
    body = content(ref("Top"))
    put = {"operationId": "put", "tags": ["t"], "requestBody": body}
    put["responses"] = {"200": {"description": "", **body}}
    components = {"schemas": schemas | {"Box": obj(v=ref("Top"))}}
    package = generate({"paths": {"/": {"put": put}}, "components": components})
    box = read(package.models.Box, {"v": valid})
    assert package.models.Box(v=valid) == box
    with package.Client(base_url=server.url) as client:
        for value in (valid, box.v):
            client.t.put(body=value)
            assert server.last.json == valid
        if invalid is not None:
            with pytest.raises(ArgumentError, match="expected"):
                client.t.put(body=invalid)
            with pytest.warns(DriftWarning):
                box = package.models.Box.from_dict({"v": invalid})
            assert box.to_dict() == {"v": invalid}
