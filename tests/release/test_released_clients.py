"""Clients from a released generator work with today's runtime and commands."""

import itertools
import json
import shutil

import pytest

import clientsmith_runtime
from tests.extract.support import SPEC, column, lines, paged, tables, write_lines
from tests.support.clients import cli, import_from, write_spec
from tests.support.releases import only_early_releases, python
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

PETS = [{"id": number, "name": f"pet {number}"} for number in range(1, 8)]
PROJECT = """
format: 1
out: .
runtime: clientsmith_runtime
apis:
  {name}:
    spec: spec.yaml
    retry: {{retries: 2, delays: [0]}}
    rate_limit: {{rates: 1000/s, concurrency: 4}}
    routes: {{404: SKIP}}
"""


def pets(seen):
    if seen.path == "/pets":
        return paged(PETS)(seen) if seen.method == "GET" else Reply(204)
    if seen.path == "/photos":
        return Reply(204)
    number = int(seen.path.removeprefix("/pets/"))
    if number > len(PETS):
        return reply({"why": f"not for {seen.headers['Authorization']}"}, 404)
    return reply(PETS[number - 1])


@pytest.fixture(scope="session")
def on_todays_runtime(release, tmp_path_factory):
    """The imported package, which shares the installed runtime."""
    folder = tmp_path_factory.mktemp("shared")
    name = f"shared_{release.folder.name}"
    write_spec(folder, SPEC)
    (folder / "clientsmith.yaml").write_text(PROJECT.format(name=name))
    release.cli("generate", cwd=folder)
    package = import_from(folder, name)
    assert package.ApiError is clientsmith_runtime.ApiError
    return package


@pytest.fixture(scope="session")
def with_its_own_runtime(release, tmp_path_factory):
    """The folder of a client that carries the released runtime."""
    folder = tmp_path_factory.mktemp("own") / f"own_{release.folder.name}"
    release.cli("generate", write_spec(folder.parent, SPEC), "--out", folder)
    carried, released = (
        folder / "_runtime",
        release.folder / "runtime/clientsmith_runtime",
    )
    assert (carried / "client.py").read_text() == (released / "client.py").read_text()
    return folder


@pytest.fixture
def run(with_its_own_runtime, server, tmp_path, monkeypatch):
    """Today's command line on that client, with a token in the environment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(f"{with_its_own_runtime.name.upper()}_TOKEN", "hunter2")
    server.answer(pets)

    def run(command, *arguments, code=0):
        result = cli(
            command, with_its_own_runtime, *arguments, "--base-url", server.url
        )
        assert result.exit_code == code, result.output
        assert "hunter2" not in result.output
        return result

    return run


def test_a_released_client_on_todays_runtime(on_todays_runtime, mode, server):
    package = on_todays_runtime
    client = mode.client(package, base_url=server.url, auth=package.auth.Bearer("t"))
    server.answer(Reply(503), pets)
    assert client.pets.get_pet(2) == package.models.Pet(id=2, name="pet 2")
    assert server.last.headers["Authorization"] == "Bearer t"
    assert [pet.to_dict() for pet in client.pets.list_pets.paginate()] == PETS
    assert json.loads(b"".join(client.pets.get_pet.stream(1))) == PETS[0]

    client.pets.create_pet(body=package.models.Pet(name=None))
    assert server.last.json == {"name": None}
    client.pets.add_photo(body={"file": package.File(b"png", name="a.png")})
    assert b'filename="a.png"' in server.last.body

    with pytest.raises(package.NotFoundError):
        client.pets.get_pet(99)
    get_pet = package.api.pets.get_pet.get_pet
    assert [pet.id for pet in client.map(map(get_pet, [1, 99, 3]))] == [1, 3]


def test_a_released_fake_on_todays_runtime(on_todays_runtime):
    name = on_todays_runtime.__name__
    fake = __import__(f"{name}.testing").testing.Fake()
    client = fake.client()
    fake.on(client.pets.list_pets).fails(503).pages(PETS[:2], PETS[2:])
    assert [pet.to_dict() for pet in client.pets.list_pets.paginate()] == PETS


def test_a_model_is_read_by_a_runtime_of_another_version(with_its_own_runtime, server):
    released = import_from(with_its_own_runtime.parent, with_its_own_runtime.name)
    server.answer(reply({"name": "Rex"}))
    for owner, reader in itertools.permutations([released, clientsmith_runtime]):

        class Pet(owner.Model):
            name: str

        client = reader.Client(base_url=server.url, routes={200: reader.ReadAs(Pet)})
        assert client.request("GET", "/").data == Pet(name="Rex")


def test_call_on_a_released_runtime(run):
    assert (
        json.loads(run("call", "pets.get_pet", "--param", "petId=2").stdout) == PETS[1]
    )
    assert "404" in run("call", "pets.get_pet", "--param", "petId=99", code=1).stderr


def test_a_dry_run_on_a_released_runtime(run, server):
    shown = run("call", "pets.get_pet", "--param", "petId=2", "--dry-run").stdout
    assert f"GET {server.url}/pets/2" in shown
    assert "Authorization: Bearer ***" in shown
    assert server.requests == []


def test_a_bad_record_is_named_on_a_released_runtime(run, server, tmp_path):
    write_lines(tmp_path / "in.jsonl", [{"id": 1}, {"id": "x"}])
    result = run("call", "pets.create_pet", "--each", "in.jsonl", "--as-body", code=2)
    assert "line 2" in result.stderr
    assert server.requests == []


@pytest.mark.parametrize("bad_line", [1, 2, 3, 5])
def test_a_bad_member_of_a_batch_is_named_on_a_released_runtime(
    run, server, tmp_path, bad_line
):
    # The bad value is in a list of its own, whose index must not be taken for the line.
    tags = [{"votes": [1, 2, "x" if n == bad_line else 3]} for n in range(1, 6)]
    write_lines(tmp_path / "in.jsonl", tags)
    flags = ["--each", "in.jsonl", "--batch", 3, "--batch-into", "tags"]
    result = run("call", "pets.create_pet", *flags, code=2)
    assert f"in.jsonl, line {bad_line}: " in result.stderr
    assert server.requests == []


@pytest.mark.parametrize("command", [["call"], ["extract", "--to", "out.jsonl"]])
def test_a_missing_base_url_names_the_flag_on_a_released_runtime(
    with_its_own_runtime, tmp_path, monkeypatch, command
):
    monkeypatch.chdir(tmp_path)
    result = cli(*command, with_its_own_runtime, "pets.list_pets")
    assert result.exit_code == 2
    assert result.stderr.endswith("; pass --base-url\n")
    assert "base_url" not in result.stderr


def test_extract_on_a_released_runtime(run, tmp_path):
    write_lines(tmp_path / "in.jsonl", [{"petId": number} for number in (1, 99, 3)])
    skipping = ["--on-failure", "ignore", "--errors", "errors.jsonl"]
    run("extract", "pets.get_pet", "--each", "in.jsonl", "--to", "out.jsonl", *skipping)
    assert column(lines(tmp_path / "out.jsonl"), "id") == [1, 3]
    [failure] = lines(tmp_path / "errors.jsonl")
    assert (failure["line"], failure["body"]) == (2, '{"why": "not for Bearer ***"}')


@pytest.mark.parametrize("ending", ["jsonl", "sqlite"])
def test_an_extract_that_a_release_began_is_resumed(
    release, with_its_own_runtime, run, server, tmp_path, ending
):
    job = ["pets.list_pets", "--to", f"pets.{ending}"]
    release.cli(
        "extract", with_its_own_runtime, *job, "--base-url", server.url, "--limit", 3
    )
    run("extract", *job, "--resume")
    rows = tables(tmp_path / f"pets.{ending}")["pets"]
    assert column(rows, "id") == column(PETS, "id")


@only_early_releases
@pytest.mark.parametrize(
    ("flags", "feature"),
    [
        (["--pagination", "auto"], "the style auto"),
        (["--pagination", "{style: link, key: id}"], "the pagination setting key"),
        (["--items", "data.*"], "paging with the path data.*"),
        (["--prefetch", "2"], "prefetching"),
    ],
)
def test_a_released_runtime_is_too_old_for_a_new_setting(run, server, flags, feature):
    result = run("extract", "pets.list_pets", "--to", "x.jsonl", *flags, code=2)
    assert f"too old for {feature}. Generate it again" in result.stderr
    assert server.requests == []


def test_a_cut_page_is_found_again_on_a_released_runtime(
    release, run, server, tmp_path
):
    job = ["extract", "pets.list_pets", "--to", "pets.jsonl", "--resume"]
    run(*job, "--limit", 3)
    server.answer(paged([{"id": 0}, *PETS]))
    warnings = [line for line in run(*job).stderr.splitlines() if "warning" in line]
    # Only the later runtimes notice that the rows have moved.
    assert len(warnings) == (not release.is_early)
    assert all("rows come again" in line for line in warnings)
    assert lines(tmp_path / "pets.jsonl") == PETS


def test_regenerating_leaves_nothing_of_the_released_runtime(
    with_its_own_runtime, tmp_path
):
    old = shutil.copytree(with_its_own_runtime.parent, tmp_path / "old")
    name = with_its_own_runtime.name
    python("-c", f"import {name}.testing", cwd=old)  # this leaves bytecode behind
    listings = []
    for folder in (old / name, tmp_path / name):
        assert cli("generate", old / "spec.yaml", "--out", folder).exit_code == 0
        paths = (path.relative_to(folder) for path in folder.rglob("*"))
        listings.append({path for path in paths if "__pycache__" not in path.parts})
    assert listings[0] == listings[1]
