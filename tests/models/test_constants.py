"""Filling in constants never changes valid data, and never sends invalid data."""

import random

import httpx
import jsonschema_rs
import pytest

from tests.models.support import INTEGER, array, content, obj


def random_schema(rng, depth):
    kind = rng.choice(["object", "union"] * 3 + ["array", "map"]) if depth else None
    if kind == "union":
        members = [random_object(rng, depth) for _ in range(2)]
        return {"anyOf": [m if rng.random() < 0.6 else array(m) for m in members]}
    if kind == "array":
        return array(random_schema(rng, depth - 1))
    if kind == "map":
        return {"type": "object", "additionalProperties": random_schema(rng, depth - 1)}
    return random_object(rng, depth) if kind else INTEGER


def random_object(rng, depth):
    keys = rng.sample(["alpha", "bravo", "charlie"], rng.choice([1, 2]))
    fields = {key: random_schema(rng, depth - 1) for key in keys}
    required = [key for key in keys if rng.random() < 0.3]
    if rng.random() < 0.7:
        required.append(rng.choice(["type", "kind"]))
        fields[required[-1]] = {"const": rng.choice("xyz")}
    return {"type": "object"} | obj(required, **fields)


def random_value(rng, schema):
    """A value that is valid, except that it may lack constants."""
    if "anyOf" in schema:
        return random_value(rng, rng.choice(schema["anyOf"]))
    if "items" in schema:
        return [random_value(rng, schema["items"]) for _ in range(2)]
    if "additionalProperties" in schema:
        return {"key": random_value(rng, schema["additionalProperties"])}
    if "properties" not in schema:
        return schema.get("const", 1)
    return {
        key: random_value(rng, field)
        for key, field in schema["properties"].items()
        if "const" not in field or rng.random() < 0.65
    }


@pytest.mark.slow
def test_random_bodies(generate):
    rng = random.Random(1)
    schemas = {f"send{number}": random_object(rng, 3) for number in range(60)}
    paths = {
        f"/{name}": {
            "post": {"tags": ["t"], "operationId": name, "requestBody": content(schema)}
        }
        for name, schema in schemas.items()
    }
    package = generate({"paths": paths})
    echo = httpx.MockTransport(lambda sent: httpx.Response(200, content=sent.read()))
    group = package.Client(base_url="http://127.0.0.1", transport=echo).t
    filled = 0
    for name, schema in schemas.items():
        is_valid = jsonschema_rs.Draft202012Validator(schema).is_valid
        for given in (random_value(rng, schema) for _ in range(20)):
            try:
                sent = getattr(group, name).raw(body=given).json()
            except package.ArgumentError:
                assert not is_valid(given), schema
                continue
            assert sent == given if is_valid(given) else is_valid(sent), (schema, given)
            filled += sent != given
    assert filled > 100
