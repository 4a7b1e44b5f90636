"""After a change, files are taken from the folder only if a full run would write them."""

import copy
import os
import shutil
from pathlib import Path

import pytest

from clientsmith import stamp
from clientsmith.render import package
from tests.project.support import NUMBER, TEXT, api, get, obj, parameter, ref
from tests.support.server import reply

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error:.*being pickled")]

BODY = {"content": {"application/json": {"schema": ref("Pet")}}}
LIMITED = {"x-clientsmith-rate-limit": "5/s"}
SPEC = api(
    {
        "/pets": get("listPets", obj(pet=ref("Pet")), parameters=[], **LIMITED),
        "/owners": {"post": get("addOwner", requestBody=BODY)["get"]},
        "/shops": get("listShops", ref("Shop")),
    },
    Pet=obj("name", tags=ref("Tags"), home=ref("Shop")),
    Tags={"type": "array", "items": TEXT},
    Shop=obj("city"),
    Dog={"allOf": [ref("Pet"), obj("breed")]},
) | {"webhooks": {"born": {"post": {"requestBody": BODY}}}}
PETS = "paths", "/pets", "get"
SCHEMAS = "components", "schemas"
RESULT = *PETS, "responses", "200", "content", "application/json", "schema"


def changed(*keys, to):
    node = spec = copy.deepcopy(SPEC)
    for key in keys[:-1]:
        node = node[key]
    node[keys[-1]] = to
    return spec


@pytest.fixture
def rendered(home, monkeypatch):
    """The paths of the reusable files that are rendered after a first run."""
    home.generate(SPEC, "--edition", "2")
    paths, make = [], package.make

    def noting(part):
        def write(*given):
            paths.append(part.path)
            return part.write(*given)

        return part if part.subject is None else part._replace(write=write)

    monkeypatch.setattr(
        package, "make", lambda parts, *rest: make([*map(noting, parts)], *rest)
    )
    return paths


def assert_as_without_a_cache(home, cache, *flags):
    shutil.rmtree(cache)
    home.generate(None, "--edition", "2", "--check", *flags)


def test_only_the_files_of_a_changed_operation_are_rendered(home, rendered):
    home.generate(changed(*PETS, "description", to="New."), "--edition", "2")
    assert sorted(rendered) == ["api/pets/list.py", "docs/pets.md"]


@pytest.mark.parametrize(
    "spec",
    [
        changed(*PETS, "parameters", to=[parameter("kind")]),
        changed(*PETS, "x-clientsmith-rate-limit", to="6/s"),
        changed(*RESULT, to=obj("next", pet=ref("Pet"))),
        changed("paths", "/cats", to=get("listCats", ref("Dog"))),
        changed("paths", "/owners", to={}),
        changed("webhooks", "died", to={"post": {"requestBody": BODY}}),
        changed(*SCHEMAS, "Pet", "properties", "name", to=NUMBER),
        changed(*SCHEMAS, "Tags", "items", to=ref("Shop")),
        changed(*SCHEMAS, "Shop", to=obj(pet=ref("Pet"))),
        changed(*SCHEMAS, "PetDict", to=obj("word")),
    ],
)
def test_a_change_reaches_every_file_that_it_bears_on(home, rendered, cache, spec):
    home.generate(spec, "--edition", "2")
    assert_as_without_a_cache(home, cache)


def test_a_name_that_is_changed_in_the_manifest_reaches_its_users(
    home, rendered, cache
):
    manifest = home.out / "clientsmith.json"
    manifest.write_text(manifest.read_text().replace('"Shop"', '"Store"'))
    home.generate(None, "--edition", "2")
    assert "Store" in (home.out / "api/shops/list.py").read_text()
    assert_as_without_a_cache(home, cache)


@pytest.mark.parametrize("content", [b"# edited\n", b"\xff"])
def test_an_edited_file_is_not_taken_for_a_generated_one(home, rendered, content):
    before = home.files()
    (home.out / "models/pet.py").write_bytes(content)
    home.generate(None, "--edition", "2", exit_code=2)
    home.generate(None, "--edition", "2", "--force")
    assert home.files() == before


def test_another_version_of_a_dependency_renders_everything(
    home, rendered, monkeypatch
):
    Path("site/black-99.0.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend("site")
    home.generate(changed(*PETS, "description", to="New."), "--edition", "2")
    assert "models/shop.py" in rendered


def test_a_users_template_sees_changes_anywhere_in_the_api(home, cache):
    Path("templates").mkdir()
    Path("templates/models.py.jinja").write_text("# {{ api.groups | length }}\n")
    for spec in SPEC, changed("paths", "/cats", to=get("listCats")):
        home.generate(spec, "--edition", "2", "--templates", "templates")
    assert_as_without_a_cache(home, cache, "--templates", "templates")


def test_the_cache_holds_nothing_of_a_specs_url(home, server, cache):
    server.answer(reply({"openapi": "3.1.0", "info": {"title": "T"}} | SPEC))
    home.run("generate", f"{server.url}/spec?key=hush", "--out", "pets")
    (path,) = cache.iterdir()
    assert b"hush" not in path.read_bytes()


def test_the_oldest_stamps_are_removed_and_no_other_file(home, cache, monkeypatch):
    monkeypatch.setattr(stamp, "MOST_BYTES", 150_000)
    names = [f"{'0' * 16}.stamp", "notes.stamp", f"{'1' * 16}.stamp"]
    for age, name in enumerate(names):
        (cache / name).write_bytes(b"x" * 100_000)
        os.utime(cache / name, (age, age))
    home.generate(SPEC)
    assert [(cache / name).exists() for name in names] == [False, True, True]
    assert len([*cache.iterdir()]) == 3
