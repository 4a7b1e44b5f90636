"""What `$id` and `$self` do to references, and security schemes that are named by URI."""

import pytest

from tests.spec.support import STRING, loaded, openapi, post, ref, refusal, with_schemas

INTEGER = {"type": "integer"}
KEY = {"type": "apiKey", "in": "header", "name": "X-Key"}


def pet(identifier, reference):
    return {"$id": identifier, "properties": {"name": ref(reference)}}


def name_of(result):
    return result.follow(result.schemas["Pet"]["properties"]["name"])


def v32(own_name=None, **fields):
    return openapi(openapi="3.2.0", **fields) | (
        {"$self": own_name} if own_name else {}
    )


@pytest.mark.parametrize("identifier", ["sub/pet.json", "sub/", "./x/../sub/pet#"])
def test_a_relative_id_sets_the_base(folder, identifier):
    folder.write("name.json", INTEGER)
    folder.write("sub/name.json", STRING)
    result = folder.load(with_schemas(Pet=pet(identifier, "name.json")))
    assert name_of(result) == STRING


def test_nested_ids_add_up(folder):
    folder.write("a/b/name.json", STRING)
    outer = {"$id": "a/outer", "$defs": {"pet": pet("b/pet", "name.json")}}
    result = folder.load(with_schemas(Outer=outer, Pet=ref("a/b/pet")))
    found = result.follow(result.schemas["Pet"])
    assert result.follow(found["properties"]["name"]) == STRING


@pytest.mark.parametrize("identifier", ["sub/pet", "https://pets.invalid/pet", "urn:p"])
def test_an_author_may_expect_an_id_to_change_nothing(folder, identifier):
    folder.write("name.json", STRING)
    result = folder.load(with_schemas(Pet=pet(identifier, "name.json")))
    assert name_of(result) == STRING


@pytest.mark.parametrize(
    ("identifier", "reference", "name"),
    [
        ("https://pets.invalid/v1/pet", "../name", "https://pets.invalid/name"),
        ("urn:pets:pet", "urn:pets:name", "urn:pets:name"),
        ("app://pets/v1/pet", "name", "app://pets/v1/name"),
        ("/schemas/pet", "/schemas/pet%20name", "/schemas/pet name"),
    ],
)
def test_a_schema_is_found_by_its_name(folder, identifier, reference, name):
    spec = with_schemas(Pet=pet(identifier, reference), Name={"$id": name, **STRING})
    assert name_of(folder.load(spec))["type"] == "string"


@pytest.mark.parametrize(
    ("name", "reference"), [({"$id": "urn:n"}, "urn:n"), ({"$anchor": "n"}, "#n")]
)
def test_a_copy_in_an_extension_does_not_take_a_name(folder, name, reference):
    spec = with_schemas(
        Pet={"properties": {"name": ref(reference)}, "x-earlier": name | INTEGER},
        Name=name | STRING,
    )
    assert name_of(folder.load(spec))["type"] == "string"


def test_a_name_is_found_in_a_file_that_is_read_later(folder):
    folder.write("all.json", {"$defs": {"name": {"$id": "urn:name", **STRING}}})
    spec = with_schemas(Pet=pet("urn:pet", "urn:name"), Rest=ref("all.json"))
    assert name_of(folder.load(spec))["type"] == "string"


def test_a_file_that_nothing_refers_to_can_be_offered(folder):
    file = folder.write("name.json", {"$id": "urn:name", **STRING})
    spec = with_schemas(Pet=pet("urn:pet", "urn:name"))
    assert "--allow-ref FILE" in folder.refusal(spec)
    assert name_of(folder.load(spec, allow_refs=[file]))["type"] == "string"


@pytest.mark.parametrize("reference", ["main", "/v1/main", "{}/v1/main"])
def test_a_document_refers_to_itself_by_its_name(folder, site, reference):
    target = reference.format(site.url) + "#/components/schemas/Name"
    schemas = {"Pet": {"properties": {"name": ref(target)}}, "Name": STRING}
    spec = v32(site.url + "/v1/main", components={"schemas": schemas})
    result = folder.load(spec, allow_refs=[site.url])
    assert (name_of(result), site.requests, result.codes) == (STRING, [], set())


@pytest.mark.parametrize("file", ["shared/name", "shared/name.yaml"])
def test_downloaded_documents_find_each_other(folder, site, file):
    folder.write(file, {"$id": site.url + "/v1/shared/name", **STRING})
    schemas = {"Pet": {"properties": {"name": ref(site.url + "/v1/shared/name")}}}
    result = folder.load(v32(site.url + "/v1/main", components={"schemas": schemas}))
    assert (name_of(result)["type"], site.requests) == ("string", [])


def test_a_relative_self_is_the_base_of_references_and_not_of_servers(site):
    schemas = {"Pet": {"properties": {"name": ref("name")}}}
    spec = v32("/v2/main", components={"schemas": schemas}, servers=[{"url": "api"}])
    site.files = {"/latest/main": spec, "/latest/name": INTEGER, "/v2/name": STRING}
    result = loaded(site.url + "/latest/main")
    assert name_of(result) == STRING
    assert result.data["servers"][0]["url"] == site.url + "/latest/api"


def test_a_name_opens_no_way_out_of_the_specs_place(folder, site, tmp_path):
    (tmp_path / "name.json").write_text("{}")
    local = with_schemas(Pet=pet(tmp_path.as_uri() + "/", "name.json"))
    assert "outside the spec's folder" in folder.refusal(local)
    assert "--allow-ref" in folder.refusal(with_schemas(Pet=pet(site.url, "name.json")))
    assert site.requests == []
    site.files["/api"] = local
    problem = refusal(site.url + "/api", allow_refs=[str(tmp_path)])
    assert "cannot refer to a local file" in problem


@pytest.mark.parametrize(
    "written",
    [
        "#/components/securitySchemes/key",
        "#/components/securitySchemes/%6Bey",
        "api.yaml#/components/securitySchemes/key",
        "https://pets.invalid/main#/components/securitySchemes/key",
    ],
)
def test_a_scheme_named_by_uri_is_its_component(folder, written):
    security = [{written: ["read"]}, {}]
    spec = v32(
        "https://pets.invalid/main",
        paths=post(security=security),
        security=security,
        components={"securitySchemes": {"key": KEY}},
    )
    result = folder.load(spec)
    assert result.operation["security"] == [{"key": ["read"]}, {}]
    assert result.data["security"] == [{"key": ["read"]}, {}]
    assert result.codes == set()


@pytest.mark.parametrize("written", ["shared.yaml#/key", "./key.yaml"])
def test_a_scheme_in_another_file_becomes_a_component(folder, written):
    folder.write("shared.yaml", {"key": KEY})
    folder.write("key.yaml", KEY)
    result = folder.load(v32(paths=post(security=[{written: []}])))
    assert result.operation["security"] == [{"key": []}]
    assert result.data["components"]["securitySchemes"] == {"key": KEY}


def test_a_components_name_comes_before_a_file(folder):
    folder.write("key.yaml", KEY | {"name": "X-Other"})
    components = {"securitySchemes": {"key.yaml": KEY}}
    result = folder.load(v32(security=[{"key.yaml": []}], components=components))
    assert result.data["components"]["securitySchemes"] == {"key.yaml": KEY}


def test_one_scheme_under_two_spellings_needs_the_scopes_of_both(folder):
    both = {"key": ["read"], "#/components/securitySchemes/key": ["write", "read"]}
    spec = v32(security=[both], components={"securitySchemes": {"key": KEY}})
    assert folder.load(spec).data["security"] == [{"key": ["read", "write"]}]


def test_a_uri_that_leads_to_no_scheme_is_a_warning(folder):
    result = folder.load(v32(paths=post(security=[{"gone.yaml#/key": []}])))
    assert result.codes == {"undefined-security-scheme"}


def test_a_scheme_named_by_uri_signs_the_request(generate, server):
    security = [{"#/components/securitySchemes/key": []}]
    paths = post(operationId="add", tags=["pets"], security=security)
    package = generate(v32(paths=paths, components={"securitySchemes": {"key": KEY}}))
    package.Client(base_url=server.url, auth=package.auth.ApiKey("k")).pets.add()
    assert server.last.headers["X-Key"] == "k"
