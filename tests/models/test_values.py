"""UUIDs, sets, tuples and timedeltas, where a schema has a place for them."""

import copy
import importlib
import json
import pickle
from collections import deque
from datetime import timedelta
from uuid import UUID

import pytest

from tests.models.support import INTEGER, STRING, array, content, obj, ref
from tests.support.checkers import flagged_lines
from tests.support.server import reply

NUMBER = {"type": "number"}
ID = STRING | {"format": "uuid"}
DURATION = STRING | {"format": "duration"}
TEXT = "0f8fad5b-d9cb-469f-a165-70867728950e"
JOB = obj(
    id=ID,
    owners=array(ID),
    legacy=ID | {"example": "job_17"},
    tags=array(STRING),
    sizes=array(INTEGER),
    point={"type": "array", "prefixItems": [INTEGER, INTEGER]},
    pair=array(NUMBER) | {"minItems": 2, "maxItems": 2},
    weights=array(NUMBER),
    every=DURATION | {"pattern": "^-?P"},
    timeout=STRING | {"format": "google-duration"},
    name=STRING,
    retries=INTEGER,
)
PARAMETERS = [
    {"name": "id", "in": "path", "required": True, "schema": ID},
    {"name": "tag", "in": "query", "schema": array(STRING)},
    {"name": "state", "in": "query", "schema": array({"enum": ["new", "done"]})},
    {"name": "within", "in": "query", "schema": DURATION},
]
SAVE = {
    "operationId": "save",
    "tags": ["jobs"],
    "parameters": PARAMETERS,
    "requestBody": content(ref("Job")),
    "responses": {"200": {"description": "", **content(ref("Job"))}},
}
SPEC = {"paths": {"/jobs/{id}": {"put": SAVE}}, "components": {"schemas": {"Job": JOB}}}


@pytest.fixture(scope="module")
def first(generate):
    return generate(SPEC)


@pytest.fixture(scope="module")
def second(generate):
    return generate(SPEC, "--edition", "2")


@pytest.fixture(params=["first", "second"])
def package(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def save(package, server):
    server.answer(reply({}))
    return package.Client(base_url=server.url).jobs.save


def test_a_uuid_is_text_without_the_edition(first):
    assert first.models.Job.from_dict({"id": TEXT}).id == TEXT


@pytest.mark.parametrize(
    "text",
    [TEXT, TEXT.upper(), TEXT.replace("-", ""), f"{{{TEXT}}}", f"urn:uuid:{TEXT}"],
)
def test_a_uuid_keeps_the_servers_spelling(second, mode, server, text):
    data = {"id": text, "owners": [text]}
    server.answer(reply(data))
    jobs = mode.client(second, base_url=server.url, validation="strict").jobs
    job = jobs.save(TEXT)
    assert job.id == job.owners[0] == UUID(TEXT)
    assert hash(job.id) == hash(UUID(TEXT))
    for each in job, copy.deepcopy(job), pickle.loads(pickle.dumps(job)):
        assert each.to_dict() == data
        assert json.loads(each.model_dump_json(exclude_unset=True)) == data
    jobs.save(job.id, body=job, tag=[job.id])
    assert (server.last.json, server.last.query) == (data, {"tag": text})


@pytest.mark.parametrize("text", ["job_17", f" {TEXT}", TEXT.replace("0f", "0_"), ""])
def test_text_that_is_no_uuid_is_drift_and_can_go_back(second, server, text):
    drifts = []
    server.answer(reply({"id": text}))
    jobs = second.Client(base_url=server.url, on_drift=drifts.append).jobs
    job = jobs.save("me")
    assert job.id == text
    assert [drift.path for drift in drifts] == ["$.id"]
    for body in job, {"id": job.id}:
        jobs.save("me", body=body)
        assert server.last.json == {"id": text}


def test_a_string_whose_example_is_no_uuid_stays_text(second):
    assert second.models.Job.from_dict({"legacy": TEXT}, strict=True).legacy == TEXT


def test_a_constructor_takes_a_uuid_or_its_text(second):
    assert (
        second.models.Job(id=TEXT).id
        == second.models.Job(id=UUID(TEXT)).id
        == UUID(TEXT)
    )


def test_the_fake_makes_a_uuid(second):
    fake = importlib.import_module(f"{second.__name__}.testing").Fake()
    assert isinstance(fake.client(validation="strict").jobs.save(TEXT).id, UUID)


@pytest.mark.parametrize(
    "make", [set, frozenset, tuple, deque, lambda v: dict.fromkeys(v).keys()]
)
def test_any_collection_is_sent_as_an_array(package, save, server, make):
    data = {"tags": ["a", "b", "c"], "sizes": [9, 10, 200]}
    given = {key: make(items) for key, items in data.items()}
    for body in given, package.models.Job(**given):
        save(TEXT, body=body, tag=given["tags"])
        assert server.last.json == data
        assert server.last.pairs == [("tag", "a"), ("tag", "b"), ("tag", "c")]


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ({"point": {1, 2}}, "point: expected a list or a tuple, got set"),
        ({"tags": "abc"}, "tags: expected an array or null, got a string"),
        ({"sizes": b"abc"}, "sizes: expected an array or null, got bytes"),
        ({"sizes": {"a"}}, r"sizes\[0\]: expected an integer"),
        ({"name": timedelta(1)}, "name: expected a string or null, got timedelta"),
        (
            {"retries": timedelta(1)},
            "retries: expected an integer or null, got timedelta",
        ),
    ],
)
def test_a_value_is_refused_where_its_schema_does_not_fit(package, save, body, problem):
    with pytest.raises(package.ArgumentError, match=problem):
        save(TEXT, body=body)


@pytest.mark.parametrize(
    ("length", "iso", "seconds"),
    [
        (timedelta(), "PT0S", "0s"),
        (timedelta(minutes=90), "PT1H30M", "5400s"),
        (timedelta(hours=1, seconds=5), "PT1H0M5S", "3605s"),
        (timedelta(days=400), "P400D", "34560000s"),
        (timedelta(days=1, milliseconds=500), "P1DT0.5S", "86400.5s"),
        (timedelta(seconds=-10, microseconds=-10), "-PT10.00001S", "-10.00001s"),
    ],
)
def test_a_timedelta_is_written_in_its_schemas_format(
    package, save, server, length, iso, seconds
):
    given = {"every": length, "timeout": length}
    for body in given, package.models.Job(**given):
        save(TEXT, body=body, within=length)
        assert server.last.json == {"every": iso, "timeout": seconds}
        assert server.last.query == {"within": iso}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edition", "checker"), [("first", "mypy"), ("second", "pyright")]
)
def test_checkers_take_these_values_as_arguments(request, edition, checker):
    program = """
        from datetime import timedelta
        from api import Client

        save = Client().jobs.save
        save("a", tag={"a"}, state={"new"}, within=timedelta(1))
        save("a", tag=("a",), state=("new",), within="P1D")
        save("a", tag=["a"], state=["new"])
        save("a", tag="abc")  # wrong
        save("a", tag={"a": 1})  # wrong
        save("a", state="new")  # wrong
        save("a", state=["old"])  # wrong
        save("a", within=5)  # wrong
    """
    flagged, wrong = flagged_lines(checker, request.getfixturevalue(edition), program)
    assert flagged == wrong


def test_a_set_is_sorted_but_fills_no_fixed_places(package, save, server):
    save(TEXT, body={"weights": {10.5, 9.5, 2, -1.5}, "pair": (52.5, 13.4)})
    assert server.last.json == {"weights": [-1.5, 2, 9.5, 10.5], "pair": [52.5, 13.4]}
    with pytest.raises(package.ArgumentError, match="pair: expected a list or a tuple"):
        save(TEXT, body={"pair": {52.5, 13.4}})


def test_the_fake_makes_a_cursor_that_is_a_uuid(generate):
    page = obj(items=array(INTEGER), next_cursor=ID)
    operation = {
        "parameters": [{"name": "cursor", "in": "query", "schema": ID}],
        "responses": {"200": {"description": "", **content(page)}},
    }
    package = generate({"paths": {"/jobs": {"get": operation}}}, "--edition", "2")
    fake = importlib.import_module(f"{package.__name__}.testing").Fake()
    jobs = fake.client(validation="strict").jobs
    fake.on(jobs.list).pages([1], [2], [3])
    assert isinstance(jobs.list().next_cursor, UUID)
    assert list(jobs.list.paginate()) == [1, 2, 3]
