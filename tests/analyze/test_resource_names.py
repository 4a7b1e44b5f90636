"""The names of edition 2. They are a promise: a change here renames new clients' code."""

import json
import random
import re

import pytest
from fastapi import APIRouter, FastAPI

from clientsmith import spec
from clientsmith.analyze import analyze
from clientsmith.diagnostics import Diagnostics
from clientsmith.job import Choices, is_name
from clientsmith.manifest import Manifest
from tests.project.support import obj, parameter, ref
from tests.support.clients import write_spec

# Each row has a method, a path, a tag, an operationId and the name. A dash is none.
KINDS = {
    "made from the path": """
        GET /v1/customers - GetCustomers customers.list
        POST /v1/customers - PostCustomers customers.create
        GET /v1/customers/{customer} - GetCustomersCustomer customers.get
        POST /v1/customers/{customer} - PostCustomersCustomer customers.update
        GET /v1/customers/search - GetCustomersSearch customers.search
        GET /v1/customers/{c}/tax_ids - GetCustomersCTaxIds customers.tax_ids.list
        POST /v1/checkout/sessions - PostCheckoutSessions checkout.sessions.create
        POST /v1/quotes/{id}/reticulate - PostQuotesIdReticulate quotes.reticulate
        GET /v1/quotes/{id}/pdf - GetQuotesIdPdf quotes.get_pdf
        GET /v1/balance - GetBalance balance.get
    """,
    "none": """
        PUT /api/v2/pets/{id} - - pets.replace
        PATCH /api/v2/pets/{id} - - pets.update
        DELETE /api/v2/pets - - pets.delete_many
        DELETE /api/v2/pets/{id} - - pets.delete
        POST /api/v2/pets/{id}:adopt - - pets.adopt
        PUT /api/v2/pets/{id}/star - - pets.star
        DELETE /api/v2/pets/{id}/star - - pets.delete_star
        GET /api/v2/pets/{id}/lock - - pets.get_lock
        POST /closeAccount - - account.close
        POST /login - - login.post
        GET /import/jobs - - import_.jobs.list
        GET /request/con/{id}/toys - - request_.con_.toys.list
        GET / - - default.get
    """,
    "none, with tags": """
        GET /users Users_API - users.list
        DELETE /users/{id} Users_API - users.delete
        DELETE /teams/{team}/users/{id} Users_API - users.delete_for_team
        GET /invoices Billing - billing.invoices.list
        GET /apis/batch/v1/jobs batch_v1 - batch_v1.jobs.list
        GET /apis/batch/v2/jobs batch_v2 - batch_v2.jobs.list
        GET /v1/carts v1-carts - carts.list
    """,
    "chosen": """
        GET /repos/{r}/issues issues issues/list-for-repo issues.list_for_repo
        GET /repos/{r}/issues/{n}/comments issues issues/list-comments issues.list_comments
        GET /pets pets getPets pets.list
        PUT /pets/{id} pets updatePet pets.update
        GET /pets/{id} pets showPetById pets.show_by_id
        GET /pets/bin pets listDeletedPets pets.list_deleted
        GET /shops/{id}/pets pets getShopPets pets.list_for_shop
        POST /pets/{id}/order pets convertToPet pets.convert_to_pet
        POST /keys/signing keys rotateMasterKey keys.rotate_master_key
        POST /invites invites inviteUser invites.invite_user
        POST /chat/completions Chat createChatCompletion chat.completions.create
        GET /runs JobRuns JobRuns_ListByJob job_runs.list_by_job
        GET /b/{b}/acl buckets storage.buckets.acl.list buckets.acl.list
    """,
    "Spring": """
        GET /cars car-controller findAllUsingGET_1 car.list
        PUT /cars/{id} car-controller update_2 car.replace
        POST /cars car-controller importCarsUsingPOST car.import_
    """,
    "NestJS": """
        GET /users - UsersController_findAll users.list
        GET /users/{id} - UsersController_findOne users.get
        DELETE /users/{id} - UsersController_remove users.delete
        POST /users/{id}/password - UsersController_resetPassword users.reset_password
    """,
    "Django REST framework": """
        GET /api/v1/books/ api api_v1_books_list books.list
        GET /api/v1/books/{id}/ api api_v1_books_retrieve books.get
        PUT /api/v1/books/{id}/ api api_v1_books_update books.replace
        PATCH /api/v1/books/{id}/ api api_v1_books_partial_update books.update
        DELETE /api/v1/books/{id}/ api api_v1_books_destroy books.delete
        POST /api/v1/books/{id}/renew/ api api_v1_books_renew_create books.renew
    """,
    "one template, under an account": """
        GET /2010-04-01/Accounts/{A}.json Api20100401Account FetchAccount accounts.get
        POST /2010-04-01/Accounts/{A}/Messages.json Api20100401Message CreateMessage messages.create
        GET /2010-04-01/Accounts/{A}/Calls.json Api20100401Call ListCall calls.list
        GET /2010-04-01/Accounts/{A}/Keys/{S}.json - FetchKey keys.get
        GET /2010-04-01/Accounts/{A}/Keys.json - ListKey keys.list
        GET /2010-04-01/Accounts/{A}/Queues.json - ListQueue queues.list
        GET /2010-04-01/Accounts/{A}/Usage/Records.json - ListUsageRecord usage.records.list
    """,
    "a method that does not say what is done": """
        GET /jobs/{id}/cancel - - jobs.cancel
        GET /sms/{id}/send - - sms.send_via_get
        POST /sms/{id}/send - - sms.send
        POST /annotations annotations getAnnotationsUsingPOST annotations.get
    """,
    "rivals": """
        DELETE /customers/{id} Clients delete_1 clients.delete
        DELETE /groups/{g}/roles/{role} Roles - roles.delete_for_group
        DELETE /users/{u}/roles/{role} Roles - roles.delete_for_user
    """,
    "a method and a subgroup that want one name": """
        GET /users/hints - users.hints users.get_hints
        GET /users/hints/{id} - users.hints.open users.hints.open
    """,
}


@pytest.fixture
def analyzed(tmp_path):
    def run(data):
        document = spec.load(str(write_spec(tmp_path, data)), Diagnostics())
        return analyze(document, Manifest(), Diagnostics(), Choices(edition=2))

    return run


def names_of(api):
    return {operation.key: operation.full_name for operation in api.operations}


@pytest.mark.parametrize("kind", KINDS)
def test_operations(analyzed, kind):
    paths, expected = {}, {}
    for row in KINDS[kind].strip().splitlines():
        method, path, tag, given, expected_name = row.split()
        operation = paths.setdefault(path, {})[method.lower()] = {}
        operation |= {} if tag == "-" else {"tags": [tag]}
        operation |= {} if given == "-" else {"operationId": given}
        expected[f"{method} {path}"] = expected_name
    assert names_of(analyzed({"paths": paths})) == expected


def test_a_fastapi_app(analyzed):
    app, items = FastAPI(), APIRouter(prefix="/api/v1/items", tags=["items"])
    for router, method, path, function in [
        (items, "GET", "/", "read_items"),
        (items, "POST", "/", "create_item"),
        (items, "GET", "/{item_id}", "read_item"),
        (items, "POST", "/{item_id}/archive", "archive_item"),
        (app, "POST", "/files/", "upload_file"),
        (app, "GET", "/health", "health_check"),
    ]:
        router.add_api_route(path, lambda: None, methods=[method], name=function)
    app.include_router(items)
    assert set(names_of(analyzed(app.openapi())).values()) == {
        *("items.list", "items.create", "items.get", "items.archive"),
        *("files.upload", "health.get"),
    }


def test_extensions_come_first(analyzed):
    operations = [
        {
            "x-fern-sdk-group-name": ["admin", "apiKeys"],
            "x-fern-sdk-method-name": "turn",
        },
        {"x-speakeasy-group": "a.b", "x-speakeasy-name-override": "listB"},
        {"x-speakeasy-group": "toys", "operationId": "listToys"},
        {"tags": ["pets"], "operationId": "fetchEverything"},
        {"x-fern-sdk-group-name": [1, "../"], "x-fern-sdk-method-name": {}},
    ]
    rules = [
        {"operationId": "(", "methodNameOverride": "broken"},
        {"operationId": "^fetch.*", "methodNameOverride": "all"},
    ]
    paths = {f"/{'abcde'[n]}": {"get": each} for n, each in enumerate(operations)}
    api = analyzed({"paths": paths, "x-speakeasy-name-override": rules})
    assert [name for _, name in sorted(names_of(api).items())] == [
        *("admin.api_keys.turn", "a.b.list_b", "toys.list", "pets.all", "e.get"),
    ]


def test_arguments(analyzed):
    expected = {
        "DateSent": "date_sent",
        "DateSent<": "date_sent_lt",
        "DateSent>": "date_sent_gt",
        "DateSent<=": "date_sent_lte",
        "price[>=]": "price_gte",
        "state!=": "state_ne",
        "filter[<field>]": "filter_field",
        "<": "less_than_sign",
    }
    parameters = [
        *map(parameter, expected),
        parameter("X-Ver", "header") | {"x-fern-parameter-name": "apiVersion"},
        parameter("q") | {"x-speakeasy-name-override": "query"},
    ]
    api = analyzed({"paths": {"/a": {"get": {"parameters": parameters}}}})
    found = {each.wire_name: each.name for each in api.operations[0].parameters}
    assert found == expected | {"X-Ver": "api_version", "q": "query"}


def test_inline_models_are_named_after_the_call_and_lose_whole_words(analyzed):
    words = ["Subscription", "Configuration", "Notification", "Preferences"] * 2
    schema = obj("leaf")
    for word in words:
        schema = obj(**{word: schema})
    body = {"content": {"application/json": {"schema": schema}}}
    operation = {"operationId": "PostCheckoutSessions", "requestBody": body}
    api = analyzed({"paths": {"/checkout/sessions": {"post": operation}}})
    found = [definition.name for definition in api.definitions.values()]
    assert min(found, key=len) == "CheckoutSessionsCreateRequest"
    whole = f"(Checkout|Sessions|Create|Request|Object|{'|'.join(words)})+\\d*"
    assert all(re.fullmatch(whole, name) and len(name) < 83 for name in found)


def test_a_long_name_loses_whole_words(analyzed):
    words = ["recalculate", *["extraordinarily", "complicated"] * 5, "totals"]
    api = analyzed({"paths": {"/a": {"post": {"operationId": "-".join(words)}}}})
    name = api.operations[0].name
    assert len(name) <= 60
    assert re.fullmatch(r"recalculate(_extraordinarily|_complicated)+_totals", name)


def test_a_group_has_the_description_of_its_tag(analyzed):
    tags = [{"name": "pet-controller", "description": "All about pets."}]
    paths = {"/pets": {"get": {"tags": ["pet-controller"]}}}
    (group,) = analyzed({"paths": paths, "tags": tags}).groups
    assert (group.name, group.description) == ("pet", "All about pets.")


def test_a_response_whose_schema_is_only_a_circle(analyzed):
    content = {"application/json": {"schema": ref("A")}}
    paths = {"/a": {"get": {"responses": {"200": {"content": content}}}}}
    schemas = {"A": ref("B"), "B": ref("A")}
    api = analyzed({"paths": paths, "components": {"schemas": schemas}})
    assert names_of(api) == {"GET /a": "a.get"}


@pytest.mark.parametrize("seed", range(8))
def test_any_spec_gives_names_that_can_be_files(analyzed, seed):
    pieces = json.loads("""[
        "get", "list", "pets", "Pet", "by", "for", "and", "api", "v1", "con", "class",
        "close", "paging", "2fa", "{id}", "$", "", "\\u732b", "Controller", "a.b", "x:y",
        "search", "_", "?a=b", "post", "of", "the"
    ]""")
    dice = random.Random(seed)

    def text(glue):
        return glue.join(dice.choices(pieces, k=dice.randint(0, 5)))

    paths = {}
    for _ in range(150):
        operation = {"operationId": text(dice.choice("_./ ")), "tags": [text("-")]}
        operation = {k: v for k, v in operation.items() if dice.random() < 0.6}
        method = dice.choice(["get", "post", "put", "delete"])
        paths.setdefault(f"/{text('/')}", {})[method] = operation
    found = list(names_of(analyzed({"paths": paths})).values())
    folders = {name[:dot] for name in found for dot, c in enumerate(name) if c == "."}
    assert len(set(found)) == len(found)
    assert folders.isdisjoint(found)
    parts = {part for name in found for part in name.split(".")}
    assert all(is_name(part) and part[0] != "_" and part != "con" for part in parts)
