from pathlib import Path

import pytest

from tests.project.support import NUMBER, TEXT, api, get, obj, parameter, ref
from tests.support.clients import import_from
from tests.support.server import reply

pytestmark = pytest.mark.slow


def test_newcomers_take_no_old_name(home):
    def version(paths, arguments, fields, **schemas):
        given = [*map(parameter, arguments), parameter("pageSize")]
        paths |= {"/pets": get("listAll", ref("pet-owner"), parameters=given)}
        return api(paths, **schemas, **{"pet-owner": obj(*fields, "firstName")})

    home.generate(version({}, [], []))
    first = home.manifest()
    rival = {"/pets/all": get("list_all")}
    later = [
        version(rival, ["page_size"], ["first_name"], PetOwner=obj("a")),
        version(rival, ["PageSize", "page_size"], ["FirstName"], Pet_Owner=obj("b")),
    ]
    for spec in later:
        home.generate(spec)
        now = home.manifest()
        assert now["operations"]["GET /pets"]["name"] == "pets.list_all"
        assert (
            now["operations"]["GET /pets"]["arguments"]["query:pageSize"] == "page_size"
        )
        old, new = (each["models"]["schemas/pet-owner"] for each in (first, now))
        assert (new["name"], new["module"]) == (old["name"], old["module"])
        assert new["fields"]["firstName"] == "first_name"


def test_a_new_group_takes_no_old_class_name(home):
    old = {"/a": get("a", tags=["v_1"])}
    home.generate(api(old))
    home.generate(api(old | {"/b": get("b", tags=["v1"])}))
    assert "class V1Api(" in (home.out / "api/v_1/__init__.py").read_text()
    assert "class V1Api2(" in (home.out / "api/v1/__init__.py").read_text()


def test_a_name_outlives_a_new_id_and_tag(home):
    home.generate(api({"/pets": get("listPets", obj("a"))}))
    home.generate(api({"/pets": get("all", obj("a"), tags=["animals"])}))
    assert home.operations() == {"GET /pets": "pets.list_pets"}
    assert home.models() == {"ListPetsResponse": {"a"}}


@pytest.mark.parametrize(
    ("path", "operation_id"),
    [("/pets/{petId}", "show"), ("/pets/{petId}", "new"), ("/v2/cats/{petId}", "show")],
)
def test_a_moved_operation_keeps_its_names(home, server, path, operation_id):
    home.out = Path(f"moved_{len(path)}_{operation_id}")
    old = get("show", obj("a"), parameters=[parameter("id", "path")])
    home.generate(api({"/pets/{id}": old}))
    new = get(operation_id, obj("a"), parameters=[parameter("petId", "path")])
    home.generate(api({"/pets": get("Show", obj("b")), path: new}))

    server.answer(reply({"a": "x"}))
    with import_from(Path.cwd(), home.out.name).Client(base_url=server.url) as client:
        assert type(client.pets.show(id="7")).__name__ == "ShowResponse"
    assert server.last.path == path.replace("{petId}", "7")


def test_reordered_schemas_change_no_file(home):
    inner = {"$ref": "#/components/schemas/Pet/properties/home"}
    schemas = {"Pet": obj(home=obj("city")), "Shop": obj(place=inner), "pet": obj("b")}
    home.generate(api(**schemas))
    before = home.models()
    home.generate(api(**dict(reversed(schemas.items()))))
    assert home.models() == before


VARIANTS = {
    "own fields": [obj("a"), obj("b"), obj("c")],
    "no field of their own": [obj("a", "b"), obj("b", "c"), obj("a", "c")],
    "in arrays": [{"type": "array", "items": obj(name)} for name in "abc"],
    "parts": [
        obj("a", "b", x=obj("p")),
        obj("b", "c", x=obj("q")),
        obj("a", "c", x=obj("r")),
    ],
}


@pytest.mark.parametrize("kind", VARIANTS)
def test_variants_keep_their_names_when_reordered_and_joined(home, kind):
    variants = VARIANTS[kind]
    home.generate(api(Pet=obj(owner={"oneOf": variants})))
    before = home.models()
    home.generate(api(Pet=obj(owner={"oneOf": variants[::-1]})))
    assert home.models() == before
    home.generate(api(Pet=obj(owner={"oneOf": [obj("a", "b", "z"), *variants]})))
    assert before.items() < home.models().items()


def test_variants_that_differ_only_in_type_keep_their_names(home):
    def text_variant():
        source = home.files()["models/value.py"].decode()
        return next(c for c in source.split("\nclass ") if "v: str" in c).split("(")[0]

    variants = [obj(v=TEXT), obj(v=NUMBER)]
    home.generate(api(Value={"oneOf": variants}))
    before = text_variant()
    home.generate(api(Value={"oneOf": variants[::-1]}))
    assert text_variant() == before


@pytest.mark.parametrize("tagged", [{}, {"discriminator": {"propertyName": "kind"}}])
def test_a_class_keeps_its_name_when_it_becomes_a_variant_and_back(home, tagged):
    person = obj("name", kind={"const": "person"}, address=obj("city"))
    firm = obj("vat", kind={"const": "firm"}, address=obj("box"))

    def version(owner):
        return api({"/owner": get("show", owner)}, Pet=obj(owner=owner))

    def modules():
        return {e["name"]: e["module"] for e in home.manifest()["models"].values()}

    home.generate(version(person))
    before, places = home.models(), modules()
    assert before["PetOwnerAddress"] == {"city"}
    home.generate(version({"oneOf": [firm, person], **tagged}))
    assert before.items() < home.models().items()
    assert places.items() < modules().items()
    home.generate(version(person))
    assert (home.models(), modules()) == (before, places)


@pytest.mark.parametrize("changed", ["Cat", "Dog"])
def test_a_shared_shape_that_diverges_keeps_every_name(home, changed):
    fields = ["a", "b", "c", "d", "zipCode"]
    schemas = {name: obj(home=obj(*fields)) for name in ("Cat", "Dog")}
    home.generate(api(**schemas))
    assert home.manifest()["models"]["schemas/Dog > home"]["same_as"]
    before = home.models()
    home.generate(api(**schemas | {changed: obj(home=obj("zip_code", *fields))}))
    assert home.models() == before | {f"{changed}Home": {*fields, "zip_code"}}
    entry = home.manifest()["models"][f"schemas/{changed} > home"]
    assert entry["fields"]["zipCode"] == "zip_code"


def test_a_new_operation_touches_its_own_files_and_the_indexes(home):
    shape = obj(*"abcde")
    paths = {"/pets": get("listPets", shape), "/pets/top": get("top", ref("Pet"))}
    home.generate(api(paths, Pet=obj("name")))
    before = home.files()
    added = {"/pets/a": get("a", obj(pet=ref("Pet"), same=shape))}
    home.generate(api(added | paths, Pet=obj("name")))
    assert {name for name, text in home.files().items() if before.get(name) != text} - {
        "README.md"
    } == {
        "api/pets/a.py",
        "docs/pets.md",
        "models/a_response.py",
        "api/pets/__init__.py",
        "models/__init__.py",
        "clientsmith.json",
    }
