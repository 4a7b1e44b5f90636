import json
import re
from pathlib import Path

import pytest

from tests.render.support import folder_of
from tests.support.server import reply

BOOKSHOP = Path(__file__).parents[2] / "samples/bookshop.openapi.yaml"
SPEC = """
    paths: {/me: {get: {security: [{second: []}], responses: {}}}}
    components:
      securitySchemes:
        first: {type: apiKey, in: header, name: X-Key}
        second: {type: apiKey, in: query, name: token}
"""


def test_each_of_several_keys_is_shown_with_its_place(generate, server):
    readme = (folder_of(generate(SPEC)) / "README.md").read_text(encoding="utf-8")
    assert 'in the header `X-Key` | `auth.ApiKey("KEY", header="X-Key")`' in readme
    assert 'in the query `token` | `auth.ApiKey("KEY", query="token")`' in readme

    program = readme.split("```python")[1].split("```")[0]
    server.answer(reply({}))
    exec(program.replace("https://HOST", server.url), {})
    assert server.last.target == "/me?token=KEY"


def test_the_first_call_is_no_get_that_changes_something(generate):
    package = generate("""
        paths:
          /a: {get: {operationId: GET_DeleteAll, tags: [vms], responses: {}}}
          /b: {get: {operationId: reboot, tags: [vms], responses: {}}}
          /longer: {get: {operationId: GET_Describe, tags: [vms], responses: {}}}
    """)
    readme = (folder_of(package) / "README.md").read_text(encoding="utf-8")
    assert "print(client.vms.get_describe())" in readme


def readme_of(package):
    return (folder_of(package) / "README.md").read_text(encoding="utf-8")


def run_first_call(package, server):
    program = readme_of(package).split("```python")[1].split("```")[0]
    server.answer(reply({}))
    exec(program.replace("https://HOST", server.url), {})
    return server.last


def test_the_first_call_has_valid_arguments_and_a_valid_body(generate, server):
    package = generate("""
        servers: [{url: /v2}]
        security: [{login: []}]
        paths:
          /pets/{code}:
            post:
              parameters:
              - {name: code, in: path, required: true, schema: {type: string, pattern: '^[0-9]{3}$'}}
              - {name: size, in: query, required: true, schema: {type: integer, minimum: 10}}
              - {name: tags, in: query, required: true, schema: {type: array, items: {enum: [a, b]}}}
              requestBody:
                required: true
                content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}
              responses: {}
        components:
          securitySchemes:
            login:
              type: oauth2
              flows: {implicit: {authorizationUrl: /login, scopes: {}}}
          schemas:
            Pet:
              oneOf: [{$ref: '#/components/schemas/Cat'}, {$ref: '#/components/schemas/Dog'}]
              discriminator: {propertyName: kind}
            Dog: {properties: {kind: {type: string}}}
            Cat:
              required: [id, kind, petName, born]
              properties:
                id: {type: integer, readOnly: true}
                kind: {type: string}
                petName: {type: string, maxLength: 3}
                born: {type: string, format: date}
                note: {type: string}
    """)
    sent = run_first_call(package, server)
    assert sent.target == "/v2/pets/111?size=10&tags=a"
    assert json.loads(sent.body) == {
        "kind": "Cat",
        "petName": "PET",
        "born": "2030-01-31",
    }
    assert sent.headers["Authorization"] == "Bearer TOKEN"
    assert sent.headers["User-Agent"] == "clientsmith"


@pytest.mark.parametrize(
    ("schemes", "variables"),
    [
        ({}, ["BASE_URL"]),
        ({"a": {"type": "http", "scheme": "bearer"}}, ["BASE_URL", "TOKEN"]),
        (
            {"a": {"type": "http", "scheme": "basic"}},
            ["BASE_URL", "USERNAME", "PASSWORD"],
        ),
    ],
)
def test_the_readme_has_only_what_the_api_has(generate, schemes, variables):
    paths = {"/me": {"get": {"responses": {}}}}
    package = generate({"paths": paths, "components": {"securitySchemes": schemes}})
    readme = readme_of(package)
    assert re.findall(rf"`{package.__name__.upper()}_(\w+)`", readme) == variables
    assert not re.search("OAuth|PKCS|pagin|API key", readme, re.IGNORECASE)


def test_the_reference_describes_each_call_and_its_links_lead_somewhere(generate):
    folder = folder_of(generate(BOOKSHOP.read_text(encoding="utf-8")))
    page = (folder / "docs/products.md").read_text(encoding="utf-8")
    for line in (
        "client.products.update_product(product_id, *, body)",
        "| `product_id` (required) | `int` | The product's ID. |",
        "| `note` | `str` or `None` | Null removes the note. |",
        "- Returns [`ProductPage`](../models/product_page.py).",
        "- `paginate` yields each [`Product`](../models/product.py) of every page",
        "- Declared errors: 4XX with [`Problem`](../models/problem.py).",
    ):
        assert line in page
    for path in folder.rglob("*.md"):
        links = re.findall(r"\]\(([^)#]+)#?([^)]*)", path.read_text(encoding="utf-8"))
        for target, anchor in links:
            text = (path.parent / target).read_text(encoding="utf-8")
            assert not anchor or f"## `{anchor}`" in text


def test_the_first_call_asks_for_the_scopes_that_it_needs(generate, server):
    package = generate("""
        security: [{login: [read]}]
        paths: {/pets: {get: {responses: {}}}}
        components:
          securitySchemes:
            login:
              type: oauth2
              flows: {clientCredentials: {tokenUrl: /token, scopes: {read: ''}}}
    """)
    program = readme_of(package).split("```python")[1].split("```")[0]
    server.answer(reply({"access_token": "t", "token_type": "bearer"}), reply({}))
    exec(program.replace("https://HOST", server.url), {})
    assert b"scope=read" in server.requests[0].body
