import pytest

from tests.diff.versions import (
    CREATE,
    FIRST,
    GET,
    GONE,
    LIST,
    generated,
    ref,
    report,
    version,
)

pytestmark = pytest.mark.slow

TEXT = {"type": "string"}
OWNER = {"name": "owner", "in": "query", "schema": TEXT}
PAGING = f"{LIST} x-clientsmith-pagination"
ONE_PET = FIRST["paths"]["/shops/{shop}/pets/{id}"]
FORM = "application/x-www-form-urlencoded"
NEW_PET = {"schema": ref("NewPet")}
SERVER = "https://pets.example.com/v1"
BEARER = {"components securitySchemes token": {"type": "http", "scheme": "bearer"}}


def reply(schema):
    return {"description": "", "content": {"application/json": {"schema": schema}}}


CASES = [
    ({GET: GONE}, ["!pets.get_pet: removed"]),
    (
        {"paths /pets delete": {"tags": ["pets"], "operationId": "clear"}},
        ["pets.clear: new operation"],
    ),
    ({f"{GET} deprecated": True}, ["pets.get_pet: deprecated"]),
    ({f"{GET} parameters +": OWNER}, ["pets.get_pet: new optional argument owner"]),
    (
        {f"{GET} parameters +": OWNER | {"required": True}},
        ["!pets.get_pet: new required argument owner"],
    ),
    ({f"{LIST} parameters 1": GONE}, ["!pets.list_pets: argument size removed"]),
    (
        {f"{LIST} parameters 1 required": True},
        ["!pets.list_pets: argument size is now required"],
    ),
    (
        {f"{LIST} parameters 1 schema enum": ["s", "l"]},
        [
            "!pets.list_pets: argument size: value 'm' removed",
            "pets.list_pets: argument size: new value 'l'",
        ],
    ),
    (
        {f"{LIST} parameters 1 explode": False, f"{LIST} parameters 1 in": "header"},
        ["pets.list_pets: argument size: sent as Query('size') -> Header('size')"],
    ),
    ({f"{GET} parameters 1 schema": TEXT}, ["!pets.get_pet: argument id: int -> str"]),
    (
        {"paths /shops/{shop}/pets/{id}": GONE, "paths /pets/{id}/in/{shop}": ONE_PET},
        [
            "!pets.get_pet: positional arguments (shop, id) -> (id, shop)",
            "pets.get_pet: request GET /shops/{shop}/pets/{id} -> GET /pets/{id}/in/{shop}",
        ],
    ),
    (
        {f"{CREATE} requestBody required": False},
        ["pets.create_pet: argument body is now optional"],
    ),
    (
        {f"{CREATE} requestBody content application/json schema": ref("Home")},
        ["!pets.create_pet: argument body: NewPet -> Home"],
    ),
    (
        {f"{CREATE} requestBody content": {FORM: NEW_PET}},
        [f"!pets.create_pet: body: sent as application/json -> {FORM}"],
    ),
    (
        {f"{CREATE} requestBody content {FORM}": NEW_PET},
        [f"pets.create_pet: body: new media type {FORM}"],
    ),
    (
        {f"{CREATE} responses": {"201": reply(ref("Pet"))}},
        [
            "pets.create_pet: result: None -> Pet",
            "pets.create_pet: success status 204 -> 201",
        ],
    ),
    (
        {f"{GET} responses 204": {"description": ""}},
        [
            "!pets.get_pet: result: may now be None",
            "pets.get_pet: success status 200 -> 200, 204",
        ],
    ),
    (
        {f"{GET} responses 200 content text/csv": {"schema": TEXT}},
        ["pets.get_pet: result: new media type text/csv"],
    ),
    (
        {f"{GET} responses 404": reply(TEXT)},
        ["!pets.get_pet: error 404: Problem -> str"],
    ),
    (
        {f"{GET} responses 404": GONE, f"{GET} responses 410": reply(ref("Problem"))},
        [
            "pets.get_pet: no longer declares a body for error 404",
            "pets.get_pet: new error 410 (Problem)",
        ],
    ),
    (
        {f"{GET} responses 404": GONE, f"{GET} responses 4XX": reply(TEXT)},
        [
            "!pets.get_pet: error 404: Problem -> str",
            "pets.get_pet: no longer declares a body for error 404",
            "pets.get_pet: new error 4XX (str)",
        ],
    ),
    (
        {f"{GET} responses 200 headers": {"ETag": {"schema": TEXT}}},
        ["pets.get_pet: new typed reply headers GetPetHeaders"],
    ),
    ({PAGING: False}, ["!pets.list_pets: paginate removed"]),
    (
        {f"{PAGING} style": "offset"},
        ["!pets.list_pets: pagination: style 'page' -> 'offset'"],
    ),
    (
        {f"{PAGING} total": "header:Total"},
        ["pets.list_pets: pagination: total None -> 'header:Total'"],
    ),
    ({f"{GET} security": []}, ["pets.get_pet: security: key -> none"]),
    ({f"{GET} security": [{"key": []}]}, []),
    (
        {f"{GET} security": [{"key": ["admin"]}]},
        ["!pets.get_pet: security: key -> key (admin)"],
    ),
    (
        BEARER | {"security +": {"token": []}},
        ["Client: new security scheme token", "Client: security: key -> key or token"],
    ),
    (
        BEARER | {"security": [{"token": []}], "components securitySchemes key": GONE},
        [
            "!Client: security scheme key removed",
            "!Client: security: key -> token",
            "Client: new security scheme token",
        ],
    ),
    (
        {"components securitySchemes key name": "Key"},
        ["!Client: security scheme key: header 'X-Key' -> 'Key'"],
    ),
    ({"servers +": {"url": f"{SERVER}b"}}, [f"Client: new server {SERVER}b"]),
    (
        {"servers 0 url": f"{SERVER}b"},
        [f"!Client: default server: {SERVER} -> {SERVER}b"],
    ),
    (
        {f"{GET} servers": [{"url": f"{SERVER}b"}]},
        [f"!pets.get_pet: default server: {SERVER} -> {SERVER}b"],
    ),
]


@pytest.mark.parametrize(("edits", "lines"), CASES)
def test_a_change(changes, edits, lines):
    assert changes(edits) == lines


PAGE = {"style": "page", "param": "page"}
CURSOR = {"style": "cursor", "param": "page", "cursor": "header:Next"}
OFFSET = {"style": "offset", "param": "page", "size_param": "size"}
AUTO = {"style": "auto", "items": "$"}
BACKWARDS = "!backwards() no longer works"


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        (PAGE, PAGE | {"first": 0}, ["first None -> 0"]),
        (PAGE, PAGE | {"param": "size"}, ["!param 'page' -> 'size'"]),
        (PAGE, {"style": "link"}, ["style 'page' -> 'link'"]),
        (PAGE, AUTO | {"otherwise": PAGE}, ["style 'page' -> 'auto'"]),
        (PAGE, AUTO | {"otherwise": OFFSET}, ["!style 'page' -> 'auto'"]),
        (PAGE, {"style": "auto"}, ["!items '$' -> None", "style 'page' -> 'auto'"]),
        ({"style": "auto"}, PAGE, ["style 'auto' -> 'page'", "items None -> '$'"]),
        (AUTO, AUTO | {"params": ["page"]}, ["params None -> ['page']"]),
        (
            AUTO | {"params": ["page"]},
            AUTO | {"params": ["size"]},
            ["!params ['page'] -> ['size']"],
        ),
        (PAGE, PAGE | {"items": "$.*"}, ["!items '$' -> '$.*'"]),
        (
            PAGE,
            PAGE | {"key": False, "end_statuses": [404]},
            ["end_statuses None -> [404]", "key None -> False"],
        ),
        (
            CURSOR,
            CURSOR | {"alone": True, "keep": ["size"], "cursor": "header:N"},
            [
                "alone None -> True",
                "cursor 'header:Next' -> 'header:N'",
                "keep None -> ['size']",
            ],
        ),
        (
            CURSOR,
            CURSOR | {"previous_param": "size"},
            ["previous_param None -> 'size'"],
        ),
        (
            CURSOR | {"previous": "header:Prev"},
            CURSOR,
            [BACKWARDS, "previous 'header:Prev' -> None"],
        ),
        ({"style": "link"}, PAGE, [BACKWARDS, "style 'link' -> 'page'"]),
        (OFFSET, OFFSET | {"step": 50}, ["step None -> 50"]),
        (OFFSET, OFFSET | {"step": "size"}, ["!step None -> 'size'"]),
    ],
)
def test_pagination_breaks_only_where_a_caller_would_notice(changes, old, new, lines):
    found = changes({PAGING: new}, {PAGING: old})
    assert [line.replace("pets.list_pets: pagination: ", "") for line in found] == lines


def test_pagination_gained(changes):
    style = FIRST["paths"]["/pets"]["get"]["x-clientsmith-pagination"]
    assert changes({PAGING: style}, {PAGING: False}) == [
        "pets.list_pets: now has paginate, by page"
    ]


def test_an_operation_takes_its_inline_models_with_it(changes):
    inline = {"type": "object", "properties": {"a": TEXT}}
    before = {f"{GET} responses 200": reply(inline)}
    assert changes({GET: GONE}, before) == ["!pets.get_pet: removed"]


def test_server_variables_and_flows(changes):
    url, flows = "https://{zone}.example.com", "components securitySchemes key flows"
    before = {
        "servers": [{"url": url, "variables": {"zone": {"default": "eu"}}}],
        "components securitySchemes key": {"type": "oauth2", "flows": {}},
        f"{flows} password": {"tokenUrl": f"{SERVER}/t", "scopes": {}},
    }
    edits = {
        "servers 0 variables zone default": "us",
        f"{flows} password": GONE,
        f"{flows} clientCredentials": {"tokenUrl": f"{SERVER}/t", "scopes": {}},
    }
    assert changes(edits, before) == [
        f"!Client: server {url}: default of zone: 'eu' -> 'us'",
        "!Client: security scheme key: flow password removed",
        "Client: security scheme key: new flow clientCredentials",
    ]


def held(name, default=None, **fields):
    marks = {"x-ms-parameter-location": "client", "x-ms-client-default": default}
    return {"name": name, "in": "query", "schema": TEXT, **marks, **fields}


NEEDED = "!pets.get: argument zone is now required, of the call or the client"
ADDED = "pets.get: new argument zone, which the client can hold"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (None, held("zone"), ["Client: new keyword zone", ADDED]),
        (None, held("zone", "a", required=True), ["Client: new keyword zone", ADDED]),
        (
            None,
            held("zone", required=True),
            [NEEDED, "Client: new keyword zone", ADDED],
        ),
        (held("zone"), held("zone", required=True), [NEEDED]),
        (held("zone", "a"), held("zone", "b"), ["Client: default of zone: 'a' -> 'b'"]),
        (held("zone", "a"), held("zone"), ["!Client: default of zone: 'a' -> None"]),
        (
            held("zone"),
            OWNER | {"name": "zone"},
            [
                "!Client: keyword zone removed",
                "!pets.get: argument zone no longer comes from the client's zone",
            ],
        ),
    ],
)
def test_parameters_that_the_client_holds(tmp_path, before, after, expected):
    old = version({f"{GET} parameters +": before} if before else {})
    client = generated(tmp_path, old, "--edition", 2)
    assert report(client, tmp_path, version({f"{GET} parameters +": after})) == expected


def test_a_name_that_passes_to_another_operation_breaks(tmp_path):
    def deleting(path, name):
        given = {"name": "id", "in": "path", "required": True, "schema": TEXT}
        operation = {"tags": ["pets"], "operationId": name, "parameters": [given]}
        return version({f"paths {path}": {"delete": operation}})

    client = generated(tmp_path, deleting("/pets/{id}", "deletePet"), "--edition", 2)
    lines = report(client, tmp_path, deleting("/shops/{id}/pets", "deletePets"))
    assert "!pets.delete: another operation now has this name" in lines
    lines = report(client, tmp_path, deleting("/v2/pets/{id}", "deletePet"))
    assert lines == ["pets.delete: request DELETE /pets/{id} -> DELETE /v2/pets/{id}"]
