import asyncio
import copy
import json
import pickle

import pytest

from clientsmith_runtime import ArgumentError, DriftError, DriftWarning
from tests.support.server import reply

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
SPEC = """
paths:
  /pet:
    get:
      operationId: get
      tags: [t]
      responses: &responses
        '200': {description: '', content: &pet {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}}
    put:
      operationId: put
      tags: [t]
      requestBody: {content: *pet}
      responses: *responses
components:
  schemas:
    Pet:
      type: object
      required: [name]
      properties:
        name: {type: string}
        code: {type: string, pattern: '^[a-z]+$'}
        age: {type: integer}
        status: {type: string, enum: [new, sold]}
        born: {type: string, format: date}
        tags: {type: array, items: {type: string}}
        counts: {type: object, additionalProperties: {type: integer}}
        kids: {type: array, items: {$ref: '#/components/schemas/Pet'}}
        next: &next {oneOf: [{$ref: '#/components/schemas/Left'}, {$ref: '#/components/schemas/Right'}]}
        tagged: {<<: *next, discriminator: {propertyName: kind}}
    Left: {type: object, properties: {n: {type: integer}, l: {type: string}, next: *next}}
    Right: {type: object, properties: {n: {type: integer}, r: {type: string}, next: *next}}
"""
DRIFTED = {
    "code": "UP",
    "age": True,
    "status": "lost",
    "born": "soon",
    "tags": "a",
    "counts": {"a": None, "b": 1},
    "kids": [{"name": None, "new": 1}, 7, {"name": {"first": "a"}, "kids": {}}],
    "next": {"n": "1"},
    "tagged": {"kind": "Up"},
    "new": [1.5],
}


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC)


@pytest.fixture
def drifts():
    return []


@pytest.fixture
def client(package, server, mode, drifts):
    return mode.client(package, base_url=server.url, on_drift=drifts.append)


def text(data):
    """Tells True from 1, as == does not."""
    return json.dumps(data, sort_keys=True)


def test_each_operation_and_field_is_reported_once(client, server, drifts):
    kids = [{"name": "a"}, {"name": 1}, {"name": 2}]
    server.answer(reply({"name": "a", "kids": kids, "counts": {"a": "x", "b": "y"}}))
    client.t.get()
    client.with_options(timeout=9).t.get()
    client.t.put()
    assert [(drift.operation, drift.path, drift.value) for drift in drifts] == [
        (operation, *found)
        for operation in ("t.get", "t.put")
        for found in [("$.kids[1].name", 1), ("$.counts.a", "x")]
    ]


def test_strict_raises_with_the_operation_and_path(client, server):
    server.answer(reply({"name": "a", "kids": [{"status": "lost"}]}))
    with pytest.raises(DriftError, match=r"'lost' is not one of.*and 1 more") as raised:
        client.with_options(validation="strict").t.get()
    assert (raised.value.operation, raised.value.path) == ("t.get", "$.kids[0].status")


def test_the_warning_points_at_the_callers_line(package, server):
    async def later():
        async with package.AsyncClient(base_url=server.url) as client:
            return await client.t.get()

    server.answer(reply({}))
    with (
        pytest.warns(DriftWarning, match="name: is required") as caught,
        package.Client(base_url=server.url) as client,
    ):
        client.t.get()
        assert client.t.put.raw().data.name is None
        asyncio.run(later())
    assert [w.filename for w in caught if w.category is DriftWarning] == [__file__] * 3


def test_a_drifted_model_is_read_and_dumped_without_loss(client, server):
    server.answer(reply(DRIFTED))
    pet = client.t.get()
    assert (pet.name, pet.status, pet.kids[0].new, pet.next.n) == (None, "lost", 1, "1")
    for dumped in (
        pet.to_dict(),
        pet.model_dump(exclude_unset=True),
        pet.model_dump(mode="json", exclude_unset=True),
        json.loads(pet.model_dump_json(exclude_unset=True)),
    ):
        assert text(dumped) == text(DRIFTED)
    assert json.loads(pet.model_dump_json())["kids"][0]["new"] == 1


def test_it_and_its_copies_are_sent_back_as_they_came(client, server):
    server.answer(reply(DRIFTED))
    pet = client.t.get()
    for same in (
        pet,
        copy.copy(pet),
        copy.deepcopy(pet),
        pet.model_copy(deep=True),
        pickle.loads(pickle.dumps(pet)),
    ):
        assert same == pet
        client.t.put(body=same)
        assert text(server.last.json) == text(DRIFTED)


@pytest.mark.parametrize(
    ("change", "path"),
    [
        (lambda pet: setattr(pet, "status", "typo"), "body.status"),
        (lambda pet: setattr(pet.kids[0], "age", "x"), "body.kids[0].age"),
        (lambda pet: pet.counts.update(c="x"), "body.counts.c"),
    ],
)
def test_what_the_caller_changes_in_it_is_still_checked(client, server, change, path):
    server.answer(reply(DRIFTED))
    pet = client.t.get()
    change(pet)
    with pytest.raises(ArgumentError) as raised:
        client.t.put(body=pet)
    assert str(raised.value).count("body.") == 1 and path in str(raised.value)


@pytest.mark.slow
@pytest.mark.parametrize("through", ["kids", "next"])
def test_deep_drift_is_not_exponential(client, server, drifts, through):
    data = {"name": "a", "age": "x", "n": "x"}
    for _ in range(60):
        data = {"name": "a", through: [data] if through == "kids" else data}
    server.answer(reply(data))
    pet = client.t.get()
    assert [drift.path.count(through) for drift in drifts] == [60]
    assert pet == client.t.get()
    client.t.put(body=pet.model_copy(deep=True))
    assert server.last.json == json.loads(pet.model_dump_json(exclude_unset=True))
    assert server.last.json == data
    with pytest.raises(ArgumentError):
        client.t.put(body=data)


def test_lone_surrogates_are_kept_wherever_they_are(client, server):
    data = dict.fromkeys(["name", "code", "status", "born", "\ud800"], "\ud800")
    server.answer(reply(data | {"counts": {"\ud800": 1}}))
    client.t.put(body=client.t.get())
    assert server.last.json == data | {"counts": {"\ud800": 1}}
