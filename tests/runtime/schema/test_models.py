import datetime as dt
import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, PrivateAttr, field_validator, model_validator
from pydantic_core import PydanticCustomError

from clientsmith_runtime import ArgumentError, DriftError, DriftWarning, Model

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
SPEC = """
paths:
  /pet:
    put:
      operationId: put
      tags: [t]
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}}
      responses: {'204': {description: ''}}
components:
  schemas:
    Pet:
      type: object
      properties:
        roomName: {type: string, maxLength: 5}
        age: {type: integer, minimum: 0, default: 1}
        weight: {type: number}
        tame: {type: boolean}
        born: {type: string, format: date-time}
        level: {enum: [0, 1]}
        size: {type: [string, integer], minimum: 1, maxLength: 2}
        counts: {type: object, additionalProperties: {type: integer}}
        owner: {$ref: '#/components/schemas/Owner'}
        tagged:
          oneOf: &animals [{$ref: '#/components/schemas/Cat'}, {$ref: '#/components/schemas/Dog'}]
          discriminator: {propertyName: kind}
        plain: {oneOf: *animals}
        many:
          oneOf:
            - {type: string}
            - {type: array, items: {$ref: '#/components/schemas/Cat'}}
            - {type: array, items: {$ref: '#/components/schemas/Dog'}}
    Owner:
      type: object
      required: [id, name, password]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string}
        password: {type: string, writeOnly: true}
    Cat: {type: object, properties: {kind: {type: string}, lives: {type: integer}}}
    Dog: {type: object, properties: {kind: {type: string}, tricks: {type: integer}}}
    Scores:
      type: object
      properties: {total: {type: integer}}
      additionalProperties: {type: integer}
"""


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC)


@pytest.fixture(scope="module")
def models(package):
    return package.models


@pytest.fixture
def client(package, server, mode):
    return mode.client(package, base_url=server.url)


@pytest.mark.parametrize(
    "data",
    [
        {"age": "007"},
        {"age": True},
        {"age": 1.5},
        {"age": -1},
        {"tame": "no"},
        {"tame": 1},
        {"weight": "1.5"},
        {"weight": False},
        {"level": True},
        {"born": "20240101"},
        {"born": 20240101},
        {"born": "2024-02-30T00:00:00Z"},
        {"roomName": 5},
        {"counts": {"a": "1"}},
    ],
    ids=str,
)
def test_values_are_never_coerced(models, data):
    with pytest.warns(DriftWarning):
        pet = models.Pet.from_dict(data)
    for dumped in (pet.to_dict(), pet.model_dump(exclude_unset=True)):
        assert json.dumps(dumped) == json.dumps(data)
    assert pet.model_dump_json(exclude_unset=True) == json.dumps(data).replace(" ", "")
    with pytest.raises(ArgumentError):
        models.Pet(**data)


ANIMAL = st.fixed_dictionaries({"kind": st.sampled_from(["Cat", "Dog"])})
PET = st.fixed_dictionaries(
    {},
    optional={
        "roomName": st.text(max_size=5),
        "room_name": st.text(),
        "age": st.integers(min_value=0) | st.just(2.0),
        "weight": st.integers() | st.floats(allow_nan=False) | st.just(2**53 + 1),
        "born": st.datetimes().map(lambda at: f"{at.isoformat(timespec='seconds')}Z"),
        "size": st.integers(min_value=1) | st.text(max_size=2),
        "counts": st.dictionaries(st.text(), st.integers()),
        "tagged": ANIMAL,
        "many": st.text() | st.lists(ANIMAL),
        "model_dump": st.none() | st.lists(st.booleans()),
    },
)


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None)
@given(data=PET)
def test_valid_data_survives_a_round_trip(models, data):
    pet = models.Pet.from_dict(data, strict=True)
    for dumped in (pet.to_dict(), json.loads(pet.model_dump_json(exclude_unset=True))):
        assert json.dumps(dumped, sort_keys=True) == json.dumps(data, sort_keys=True)


def test_an_unknown_key_that_looks_like_a_field_stays_unknown(models):
    pet = models.Pet.from_dict({"room_name": "a"})
    assert (pet.room_name, pet.model_extra) == (None, {"room_name": "a"})


def test_nanoseconds_are_dropped(models):
    pet = models.Pet.from_dict({"born": "2024-01-02T03:04:05.123456789+02:00"})
    assert pet.to_dict() == {"born": "2024-01-02T03:04:05.123456+02:00"}


def test_only_what_was_set_is_sent(client, models, server):
    pet = models.Pet(room_name=None, tame=True, born="2024-01-02T03:04:05Z")
    assert pet.born == dt.datetime(2024, 1, 2, 3, 4, 5, tzinfo=dt.UTC)
    pet.weight = Decimal("1.5")
    del pet.tame, pet.born
    client.t.put(body=pet)
    assert (server.last.json, pet.tame) == ({"roomName": None, "weight": 1.5}, None)


def test_typos_are_refused_wherever_a_field_is_named(client, models):
    for slip in (
        lambda: models.Pet(wieght=1),
        lambda: setattr(models.Pet(), "wieght", 1),
        lambda: models.Pet().model_copy(update={"wieght": 1}),
        lambda: client.t.put(body={"wieght": 1}),
    ):
        with pytest.raises(ArgumentError, match="did you mean 'weight'"):
            slip()


@pytest.mark.parametrize(
    "key", ["room_name", "roomname", "room-name", "roomNames", "romName", "roomNmae"]
)
def test_a_slip_is_refused_with_the_ways_round(client, models, server, key):
    with pytest.raises(ArgumentError, match=r"Pet\.from_dict.*check_requests=False"):
        client.t.put(body={key: "a"})
    client.t.put(body=models.Pet.from_dict({key: "a"}))
    client.with_options(check_requests=False).t.put(body={key: "a"})
    assert [seen.json for seen in server.requests] == [{key: "a"}] * 2


@pytest.mark.parametrize(
    "body", [{"weight_g": 1}, {"ago": 1}, {"TAME": 1}, {"weight": 1, "weights": [1]}]
)
def test_other_undeclared_keys_are_sent(client, server, body):
    client.t.put(body=body)
    assert server.last.json == body


def test_a_constructor_names_the_way_round(models):
    with pytest.raises(ArgumentError, match=r"no field 'colour'.*Pet\.from_dict"):
        models.Pet(colour="red")


def test_declared_additional_properties_are_typed(models):
    assert models.Scores(total=1, other=2).to_dict() == {"total": 1, "other": 2}
    with pytest.raises(ArgumentError, match="other: expected an integer"):
        models.Scores(other="2")


def test_assignments_are_checked_when_sent_unless_switched_off(client, models, server):
    pet = models.Pet(counts={"a": 1})
    pet.counts["b"] = "two"
    with pytest.raises(ArgumentError, match=r"body\.counts\.b: expected an integer"):
        client.t.put(body=pet)
    client.with_options(check_requests=False).t.put(body=pet)
    assert [seen.json for seen in server.requests] == [{"counts": {"a": 1, "b": "two"}}]


def test_read_only_and_write_only(models):
    assert models.Pet(owner={"name": "a", "password": "hunter2"}).owner.id is None
    assert "hunter2" not in repr(models.Owner(name="a", password="hunter2"))
    assert models.Owner.from_dict({"id": 1, "name": "a"}, strict=True).password is None
    with pytest.raises(ArgumentError, match="password: is required"):
        models.Owner(name="a")
    with pytest.raises(DriftError, match=r"owner\.id: is required"):
        models.Pet.from_dict({"owner": {"name": "a"}}, strict=True)


def test_unions_follow_the_tag_or_else_the_best_fit(models):
    data = {
        "tagged": {"kind": "Dog", "lives": 9},
        "plain": {"tricks": 1},
        "many": [{}, {"tricks": 1}],
    }
    pet = models.Pet.from_dict(data, strict=True)
    assert {type(each) for each in (pet.tagged, pet.plain, *pet.many)} == {models.Dog}
    assert pet.to_dict() == data
    built = models.Pet(many=(models.Dog(), {"tricks": 1}))
    assert built.many == [models.Dog(), models.Dog(tricks=1)]


def test_a_new_tag_is_drift_in_a_response_and_an_error_in_a_request(models):
    data = {"tagged": {"kind": "Fox", "tricks": 1}}
    with pytest.warns(DriftWarning, match=r"tagged\.kind"):
        assert models.Pet.from_dict(data).tagged.tricks == 1
    with pytest.raises(ArgumentError, match="'Fox' is not one of 'Cat', 'Dog'"):
        models.Pet(**data)


def test_a_model_may_stand_for_a_map(client, models, server):
    assert models.Pet(counts=models.Scores(total=1)).counts == {"total": 1}
    client.t.put(body={"counts": models.Scores(total=1)})
    assert server.last.json == {"counts": {"total": 1}}


@pytest.fixture(scope="module")
def careful(models):
    class Careful(models.Pet):
        fee: Decimal | None = None
        _notes: list = PrivateAttr(default_factory=list)

        def notes(self):
            return self._notes

        @field_validator("age", mode="before")
        @classmethod
        def from_digits(cls, value):
            return int(value)

        @field_validator("born")
        @classmethod
        def in_utc(cls, value):
            return value.astimezone(dt.UTC)

        @model_validator(mode="after")
        def small_if_tame(self):
            if self.tame and (self.weight or 0) > 99:
                raise ValueError("too heavy to be tame")
            return self

    return Careful


def test_a_subclass_runs_its_validators(careful, client, server):
    data = {"age": "3", "born": "2024-01-02T03:00:00+02:00", "fee": 2}
    for pet in (careful(**data), careful.from_dict(data)):
        client.t.put(body=pet)
        assert server.last.json == {"age": 3, "born": "2024-01-02T01:00:00Z", "fee": 2}
    with pytest.raises(ArgumentError, match="tame"):
        careful(tame="yes")


def test_what_a_subclass_refuses_is_an_error_or_drift(careful):
    with pytest.raises(ArgumentError, match="too heavy"):
        careful(tame=True, weight=100)
    with pytest.warns(DriftWarning, match="too heavy"):
        assert careful.from_dict({"tame": True, "weight": 100}).notes() == []


@pytest.mark.parametrize("message", ["expected a later end", "ends too early"])
def test_a_union_reports_a_members_refusal_whatever_its_wording(message):
    class Span(BaseModel):
        @model_validator(mode="after")
        def refuse(self):
            raise PydanticCustomError("span", message)

    class Booking(Model):
        when: Span | dict[str, int]

    with pytest.raises(ArgumentError, match=f"^Booking.when: {message}$"):
        Booking(when={"end": "noon"})


def test_a_union_names_all_its_types_when_a_value_has_none_of_them(models):
    with pytest.raises(ArgumentError, match="size: expected a string or an integer"):
        models.Pet(size=True)
