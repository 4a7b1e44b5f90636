"""An endpoint's own routes, retry and rate limit, from clientsmith.yaml or the spec."""

import itertools
import json
import re
from pathlib import Path

import pytest

from clientsmith_runtime import ApiError
from tests.project.support import api, get, obj, parameter, ref
from tests.render.support import assert_black_clean, assert_passes
from tests.support.clients import import_from, write_spec
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[2] / "docs"
ROUTES, RETRY, RATE_LIMIT = (
    f"x-clientsmith-{name}" for name in ("routes", "retry", "rate-limit")
)
EXTENSIONS = {
    ROUTES: {"409": "RETRY"},
    RETRY: {"retries": 2, "backoff": 1},
    RATE_LIMIT: "5/s",
}
CODE = {
    "routes": "{409: RETRY}",
    "retry": "Retry(2, backoff=1)",
    "rate_limit": 'RateLimit("5/s")',
}
_serial = itertools.count()


def pets(extensions=None):
    return api(
        {
            "/pets/top": get("top", tags=["pets"], **extensions or {}),
            "/pets/other": get("other", tags=["pets"]),
        }
    )


def configure(spec, *lines, name="pets"):
    """Write a project of one API, whose settings are `lines` from line 7 on."""
    write_spec(Path(), spec)
    head = "format: 1\nout: clients\nruntime: clientsmith_runtime\napis:\n"
    settings = "".join(f"    {line}\n" for line in ("spec: spec.yaml", *lines))
    Path("clientsmith.yaml").write_text(f"{head}  {name}:\n{settings}", "utf-8")


def policies(module="clients/pets/api/pets/top.py"):
    """Return the code of each policy in an endpoint's module."""
    text = Path(module).read_text("utf-8")
    pattern = r"\b(routes|retry|rate_limit)=(\{.*?\}|\w+\(.*?\))"
    return dict(re.findall(pattern, text))


@pytest.fixture
def package(home):
    def generate_and_import(spec, *lines):
        name = f"policies_{next(_serial)}"
        configure(spec, *lines, name=name)
        home.run("generate", "--strict")
        return import_from(Path("clients").absolute(), name)

    return generate_and_import


def test_the_project_file_and_the_spec_give_the_same_client(home):
    configure(pets(EXTENSIONS))
    home.run("generate", "--strict")
    assert policies() == CODE
    assert policies("clients/pets/api/pets/other.py") == {}
    settings = "rate_limit: 5/s, retry: {backoff: 1, retries: 2}, routes: {409: retry}"
    configure(pets(), f"operations: {{top: {{{settings}}}}}")
    home.run("generate", "--check")


def test_swagger_2_keeps_the_extensions(home):
    operation = {"operationId": "top", "responses": {"200": {"description": ""}}}
    paths = {"/pets/top": {"get": operation | EXTENSIONS}}
    info = {"title": "Pets", "version": "1"}
    home.generate({"swagger": "2.0", "info": info, "paths": paths}, "--strict")
    assert policies("pets/api/pets/top.py") == CODE


@pytest.mark.parametrize(
    ("setting", "changed"),
    [
        ("routes: {4XX: SKIP}", {"routes": '{"4XX": SKIP}'}),
        ("routes: false", {"routes": None}),
        ("retry: {delays: [1, 5]}", {"retry": "Retry(5, delays=[1, 5])"}),
        ("retry: false", {"retry": "Retry(0)"}),
        ("retry: null", {}),
        ("rate_limit: {concurrency: 2}", {"rate_limit": "RateLimit(concurrency=2)"}),
        ("rate_limit: [1/s, 9/h]", {"rate_limit": 'RateLimit("1/s", "9/h")'}),
        ("rate_limit: false", {"rate_limit": None}),
    ],
)
def test_a_setting_replaces_only_its_own_extension(home, setting, changed):
    configure(pets(EXTENSIONS))
    home.run("generate")
    configure(pets(EXTENSIONS), f"operations: {{top: {{{setting}}}}}")
    home.run("generate", "--check", exit_code=1 if changed else 0)
    home.run("generate")
    assert policies() == {key: code for key, code in (CODE | changed).items() if code}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("routes: {409: RETRY}", "routes: {409: SKIP}"),
        ("retry: {backoff: 1}", "retry: {backoff: 2}"),
        ("rate_limit: 1/s", "rate_limit: 2/s"),
        ("rate_limit: {concurrency: 1}", "rate_limit: {concurrency: 2}"),
    ],
)
def test_another_value_makes_the_client_stale(home, first, second):
    configure(pets(), f"operations: {{top: {{{first}}}}}")
    home.run("generate")
    configure(pets(), f"operations: {{top: {{{second}}}}}")
    assert "top.py" in home.run("generate", "--check", exit_code=1).stdout


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["routes:", "  409: RETRY", "  404: SKPI"], "did you mean 'SKIP'?"),
        (["routes:", "  409: RETRY", "  40: SKIP"], "cannot read the key 40"),
        (["retry:", "  retries: 1", "  backof: 1"], "did you mean 'backoff'?"),
        (["retry:", "  retries: 1", "  backoff: -1"], "must be a number, 0 or more"),
        (["rate_limit:", "  - 5/s", "  - 5"], "cannot read '5'"),
        (["name: best", "routes: false", "retry: true"], "retry must be a mapping"),
        (["name: best", "retry: false", "rate-limit: 5/s"], "mean 'rate_limit'?"),
    ],
)
def test_a_mistake_in_the_project_file_is_an_error_at_its_line(home, lines, message):
    configure(pets(), "operations:", "  top:", *(f"    {line}" for line in lines))
    said = home.run("generate", exit_code=2).stderr
    assert "clientsmith.yaml, line 11: " in said
    assert message in said
    assert not Path("clients").exists()


@pytest.mark.parametrize(
    ("extension", "value", "message"),
    [
        (ROUTES, {"409": "RETRY", "404": "SKPI"}, "did you mean 'SKIP'?"),
        (ROUTES, {"409": "RETRY", '"}); print(1) #': "SKIP"}, "cannot read the key"),
        (ROUTES, {"409": "print(1)"}, "is not an action"),
        (ROUTES, {"network": "ACCEPT"}, "takes RETRY, FAIL or SKIP"),
        (ROUTES, {"4" * 5000: "SKIP"}, "too large"),
        (ROUTES, ["409"], "x-clientsmith-routes must be a mapping"),
        (RETRY, {"retries": 2, "backoff": "print(1)"}, "must be a number"),
        (RETRY, {"backoff": 10**400}, "too large"),
        (RETRY, True, "must be a mapping"),
        (RATE_LIMIT, ["5/s", '5/s"), print(1) #'], "cannot read"),
        (RATE_LIMIT, {"rates": "5/s", "redis": "redis://x"}, "unknown key 'redis'"),
        (RATE_LIMIT, {"rates": "5/s", "concurrency": 0}, "1 or more"),
    ],
)
def test_a_bad_extension_is_ignored_whole(home, extension, value, message):
    configure(pets(EXTENSIONS | {extension: value}))
    said = home.run("generate").stderr
    assert "[policy-invalid] (1)" in said
    assert f"#/paths/~1pets~1top/get/{extension}: GET /pets/top has no " in said
    assert message in said
    key = extension.removeprefix("x-clientsmith-").replace("-", "_")
    assert policies() == {other: CODE[other] for other in CODE if other != key}


def test_a_bad_extension_that_is_not_used_gives_no_warning(home):
    for line in ("operations: {top: {retry: false}}", "exclude: {operations: top}"):
        configure(pets({RETRY: "often"}), line)
        assert "warning" not in home.run("generate", "--strict").stderr


def test_text_from_the_spec_stays_text(package):
    module = package(pets({RATE_LIMIT: "5\n/\u2028s"})).__name__ + ".api.pets.top"
    assert import_from("clients", module).OPERATION.rate_limit.rates == ("5\n/\u2028s",)


def test_diff_lists_a_change_as_not_breaking(home):
    configure(pets({RETRY: {"retries": 1}, RATE_LIMIT: "5/s"}))
    home.run("generate")
    assert "pets.top" not in home.run("diff", "clients/pets").stdout
    configure(pets(EXTENSIONS), "operations: {top: {rate_limit: false}}")
    said = home.run("diff", "clients/pets").stdout
    assert "pets.top: rate_limit: RateLimit('5/s') -> not set\n" in said
    assert "pets.top: retry: Retry(1) -> Retry(2, backoff=1)\n" in said
    assert "pets.top: routes: not set -> {409: RETRY}\n" in said


def test_diff_sees_through_an_import_that_gives_way_to_a_model(home):
    home.generate(pets(EXTENSIONS))
    top = get("top", ref("Retry"), tags=["pets"], **EXTENSIONS)
    write_spec(Path(), api(pets()["paths"] | {"/pets/top": top}, Retry=obj("a")))
    said = home.run("diff", "pets", "spec.yaml", exit_code=1).stdout
    assert "result: str -> Retry" in said
    assert "retry:" not in said


def test_inspect_and_the_readme_show_them(home):
    home.generate(pets(EXTENSIONS))
    readme = Path("pets/README.md").read_text("utf-8")
    assert readme.count("has its own") == 1
    assert "(has its own `routes`, `retry`, `rate_limit`)" in readme
    said = home.run("inspect", "spec.yaml", "--json").stdout
    other, top = json.loads(said)["operations"]
    assert {key: top[key] for key in top.keys() - other.keys()} == {
        "routes": {"409": "RETRY"},
        "retry": {"retries": 2, "backoff": 1},
        "rate_limit": {"rates": ["5/s"]},
    }
    table = home.run("inspect", "spec.yaml").stdout
    assert re.search(r'pets\.top +routes +\{"409": "RETRY"\}', table)


def test_the_hint_in_a_first_project_file_works(home):
    home.run("init", write_spec(Path(), pets()), "--name", "pets")
    file = Path("clientsmith.yaml")
    text = file.read_text().replace("# operations:", "operations:")
    file.write_text(text.replace("#   OTHER_ID", "  top"))
    home.run("generate")
    assert policies().keys() == CODE.keys()


def test_the_examples_in_the_manual(home):
    page = (DOCS / "openapi.md").read_text("utf-8")
    home.generate(re.findall(r"(?s)```yaml\n(.*?)```", page)[0], "--strict")
    assert policies("pets/api/reports/latest_report.py") == CODE
    page = (DOCS / "extending.md").read_text("utf-8")
    [excerpt] = re.findall(r"(?s)```text\n(OPERATION = .*?)```", page)
    sample = DOCS.parent / "samples/project/clients/parcels/api/parcels/track.py"
    assert excerpt in sample.read_text("utf-8")


def test_models_and_parameters_keep_names_that_the_policies_use(package, server, clock):
    names = ["Retry", "RateLimit", "RETRY"]
    top = get(
        "retry",
        {"oneOf": [ref(name) for name in names]},
        tags=["pets"],
        parameters=[parameter(name) for name in (*names, "routes")],
        **EXTENSIONS,
    )
    schemas = {
        name: obj(f"f{n}") | {"required": [f"f{n}"]} for n, name in enumerate(names)
    }
    client = package(api({"/pets": top}, **schemas))
    assert_black_clean(client)
    assert_passes("mypy", "--strict", client.__name__, cwd="clients")
    server.answer(Reply(409), reply({"f0": "a"}))
    with client.Client(base_url=server.url) as session:
        assert isinstance(session.pets.retry(routes="b"), client.models.Retry)
    assert [seen.query for seen in server.requests] == [{"routes": "b"}] * 2


def attempts(server, call, status):
    """Return how many requests `call` makes of a server that always answers `status`."""
    server.answer(Reply(status))
    before = len(server.requests)
    with pytest.raises(ApiError):
        call()
    return len(server.requests) - before


def test_routes_and_retry_apply_to_their_endpoint_only(package, server, mode, clock):
    generated = package(
        pets({ROUTES: {"409": "RETRY"}}),
        "operations: {top: {retry: {retries: 2, delays: [7]}}}",
        "routes: {409: FAIL, 418: RETRY}",
        "retry: {retries: 1, delays: [3]}",
    )
    client = mode.client(generated, base_url=server.url)
    assert attempts(server, client.pets.top, 409) == 3
    assert attempts(server, client.pets.top, 418) == 3
    assert attempts(server, client.pets.other, 409) == 1
    assert attempts(server, client.pets.other, 418) == 2
    assert clock.sleeps == [7, 7, 7, 7, 3]


def test_the_callers_options_go_over_the_endpoints(package, server, mode, clock):
    generated = package(pets(EXTENSIONS))
    patient = mode.client(generated, base_url=server.url, retry=generated.Retry(4))
    assert attempts(server, patient.pets.top, 409) == 5
    strict = mode.client(generated, base_url=server.url, routes={409: generated.FAIL})
    assert attempts(server, strict.pets.top, 409) == 1
    assert attempts(server, strict.pets.top, 503) == 3


def test_retry_false_makes_one_attempt(package, server, mode, clock):
    client = mode.client(package(pets({RETRY: False})), base_url=server.url)
    assert attempts(server, client.pets.top, 503) == 1
    assert attempts(server, client.pets.other, 503) == 6
    client = mode.client(package(pets(), "retry: false"), base_url=server.url)
    assert attempts(server, client.pets.other, 503) == 1


def test_an_endpoints_rate_limit_is_one_quota_beside_the_clients(
    package, server, mode, clock
):
    generated = package(pets({RATE_LIMIT: "1/m"}), "rate_limit: 3/h")
    first, second = (mode.client(generated, base_url=server.url) for _ in range(2))
    start, minutes = clock.now, []

    def answer(seen):
        minutes.append(round((clock.now - start) / 60))
        return reply("a pet")

    server.answer(answer)
    for call in (first.pets.top, first.pets.other, second.pets.top, first.pets.other):
        assert call() == "a pet"
    assert minutes == [0, 0, 1, 60]
