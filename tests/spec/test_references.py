"""References within a document and across files."""

from pathlib import Path

import pytest

from clientsmith.spec import limits
from tests.spec.support import (
    DONE,
    HEADER,
    STRING,
    Folder,
    openapi,
    parameter,
    post,
    ref,
    with_schemas,
)

SCHEMAS = "#/components/schemas/"


def test_schemas_from_files_get_natural_names(folder: Folder) -> None:
    folder.write(
        "models/pet.yaml", {"allOf": [ref("../common.yaml#/Id"), ref("Tag.json")]}
    )
    folder.write("models/Tag.json", {"items": ref("pet.yaml")})
    folder.write(
        "common.yaml", {"Id": {"items": ref("api.yaml#/components/schemas/Id")}}
    )
    result = folder.load(with_schemas(Animal=ref("./models/pet.yaml"), Id=STRING))
    assert result.schemas == {
        "Animal": {"allOf": [ref(SCHEMAS + "common_Id"), ref(SCHEMAS + "Tag")]},
        "Id": STRING,
        "common_Id": {"items": ref(SCHEMAS + "Id")},
        "Tag": {"items": ref(SCHEMAS + "Animal")},
    }
    assert (
        result.document.origin(SCHEMAS + "common_Id/items") == "common.yaml#/Id/items"
    )
    assert result.document.origin(SCHEMAS + "Animal") == "models/pet.yaml#"
    assert result.document.origin("#/no/such/place") == "#/no/such/place"


def test_a_spec_split_at_every_level(folder: Folder) -> None:
    folder.write("schemas/index.yaml", {"Pet": ref("pet.yaml")})
    folder.write("schemas/pet.yaml", STRING)
    folder.write("paths.yaml", {"/pets": {"get": ref("list.yaml")}})
    folder.write(
        "list.yaml", {"parameters": [ref("shared.yaml#/q")], "responses": DONE}
    )
    folder.write(
        "shared.yaml", {"q": parameter("q", "query", schema=ref("schemas/pet.yaml"))}
    )
    components = {"schemas": ref("schemas/index.yaml")}
    result = folder.load(openapi(paths=ref("paths.yaml"), components=components))
    assert result.schemas == {"Pet": STRING}
    assert result.parameters[0]["schema"] == ref(SCHEMAS + "Pet")
    assert (
        result.document.origin("#/paths/~1pets/get/responses") == "list.yaml#/responses"
    )
    assert not result.codes


def test_data_that_looks_like_a_reference_is_left_alone(folder: Folder) -> None:
    data = ref("nowhere.yaml")
    schema = {
        "properties": {"$ref": STRING, "default": ref("#/components/schemas/A%20b")},
        "example": data,
        "default": data,
        "enum": [data],
        "const": data,
        "x-a": data,
    }
    result = folder.load(with_schemas(Pet=schema, **{"A b": STRING}))
    properties = {"$ref": STRING, "default": ref(SCHEMAS + "A b")}
    assert result.schemas["Pet"] == schema | {"properties": properties}


def test_anchors_ids_and_defs(folder: Folder) -> None:
    pet = {
        "$id": "https://schemas.example/pet",
        "$defs": {"age": {"$anchor": "age", "type": "integer"}},
        "anyOf": [ref("#/$defs/age"), ref("#age"), ref("tag"), ref(SCHEMAS + "Tag")],
    }
    tag = {"$id": "https://schemas.example/tag", "items": ref("pet#age")}
    result = folder.load(with_schemas(Pet=pet, Tag=tag), strict=True)
    age = ref(SCHEMAS + "Pet/$defs/age")
    assert result.schemas["Pet"]["anyOf"] == [age, age, *[ref(SCHEMAS + "Tag")] * 2]
    assert result.schemas["Tag"]["items"] == age
    assert not result.codes


def test_a_pointer_through_a_reference(folder: Folder) -> None:
    schemas = {
        "A": {"items": STRING},
        "B": ref(SCHEMAS + "A"),
        "C": ref(SCHEMAS + "B/items"),
    }
    assert folder.load(with_schemas(**schemas)).schemas["C"] == ref(SCHEMAS + "A/items")


def test_deep_references_follow_their_schema(folder: Folder) -> None:
    paths = post(parameters=[parameter("own", "query", schema={"type": "integer"})])
    paths["/pets"]["parameters"] = [
        parameter("shared", "query"),
        parameter("stray", "path", schema={"type": "number"}),
    ]
    schemas = {
        "Own": ref("#/paths/~1pets/post/parameters/0/schema"),
        "Stray": ref("#/paths/~1pets/parameters/1/schema"),
    }
    result = folder.load(openapi(paths=paths, components={"schemas": schemas}))
    assert result.follow(result.schemas["Own"]) == {"type": "integer"}
    assert result.follow(result.schemas["Stray"]) == {"type": "number"}


def test_discriminator_mappings_become_pointers(folder: Folder) -> None:
    folder.write("fish.yaml", STRING)
    mapping = {
        "cat": "Cat",
        "fish": "fish.yaml",
        "yeti": "Yeti",
        "elf": SCHEMAS + "Elf",
    }
    written = {"propertyName": "kind", "mapping": mapping, "defaultMapping": "Cat"}
    result = folder.load(with_schemas(Pet={"discriminator": written}, Cat=STRING))
    assert result.schemas["Pet"]["discriminator"] == {
        "propertyName": "kind",
        "mapping": {"cat": SCHEMAS + "Cat", "fish": SCHEMAS + "fish"},
        "defaultMapping": SCHEMAS + "Cat",
    }
    assert result.places("dangling-mapping") == [SCHEMAS + "Pet/discriminator"] * 2


def test_a_loop_of_schemas_allows_any_value(folder: Folder) -> None:
    result = folder.load(with_schemas(A=ref(SCHEMAS + "B"), B=ref(SCHEMAS + "A")))
    assert result.follow(result.schemas["A"]) == {}
    assert result.codes == {"reference-loop"}


def test_a_loop_of_responses_is_refused(folder: Folder) -> None:
    components = {"responses": {"A": ref("#/components/responses/A")}}
    assert "never ends" in folder.refusal(openapi(components=components))


def test_a_schema_in_place_of_its_wrapper(folder: Folder) -> None:
    pet = ref(SCHEMAS + "Pet")
    paths = post(
        requestBody={"content": {"application/json": pet}}, responses={"200": pet}
    )
    result = folder.load(with_schemas(Pet=STRING) | {"paths": paths})
    content = {"application/json": {"schema": pet}}
    assert result.operation["requestBody"]["content"] == content
    assert result.operation["responses"]["200"]["content"] == content
    assert "reference-kind" in result.codes


def test_a_wrapper_in_place_of_its_schema(folder: Folder) -> None:
    components = {
        "parameters": {"q": parameter("q", "query")},
        "schemas": {"Query": ref("#/components/parameters/q")},
    }
    result = folder.load(openapi(components=components))
    assert result.follow(result.schemas["Query"]) == STRING
    assert result.codes == {"reference-kind"}


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (SCHEMAS + "Pets", "has no 'Pets' (did you mean 'Pet'?)"),
        ("gone.yaml#/Pet", "There is no file gone.yaml"),
        ("#nothing", "No schema has that $anchor"),
        ("urn:pets:pet", "Refer to a file"),
        (SCHEMAS + "Pet/items/x", "leads through itself"),
    ],
)
def test_dangling_reference(folder: Folder, target: str, expected: str) -> None:
    message = folder.refusal(with_schemas(Pet={"items": ref(target)}))
    assert "api.yaml, at #/components/schemas/Pet/items" in message
    assert expected in message


def test_an_error_in_another_file_names_that_file(folder: Folder) -> None:
    folder.write("pet.yaml", {"items": ref("#/Gone")})
    assert folder.refusal(with_schemas(Pet=ref("pet.yaml"))).startswith(
        "pet.yaml, at #/items"
    )


def test_an_unquoted_reference(folder: Folder) -> None:
    text = HEADER + "components:\n schemas:\n  A:\n   $ref: #/components/schemas/B"
    assert "quote it" in folder.refusal(text)


@pytest.mark.parametrize(
    "target", ["../other/pet.yaml", "link.yaml", "%2e%2e/other/pet.yaml"]
)
def test_files_outside_the_folder_need_permission(folder: Folder, target: str) -> None:
    outside = Path(folder.write("../other/pet.yaml", STRING)).resolve()
    (folder.path / "link.yaml").symlink_to(outside)
    spec = with_schemas(Pet=ref(target))
    assert f"--allow-ref {outside.parent}" in folder.refusal(spec)
    assert folder.load(spec, allow_refs=[str(outside.parent)]).schemas == {
        "Pet": STRING
    }


def test_references_cannot_multiply_without_bound(
    folder: Folder, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(limits, "MAX_EXPANSION", 1000)
    items: dict[str, object] = {"30": {}} | {
        str(n): {
            "post": {
                "callbacks": {"on": dict.fromkeys("ab", ref(f"#/x-items/{n + 1}"))}
            }
        }
        for n in range(30)
    }
    spec = openapi(paths={"/a": ref("#/x-items/0")}, **{"x-items": items})
    assert "expand past the limit of 1,000 values" in folder.refusal(spec)
