"""The names that a person reads. They are a promise: a change here renames code."""

import json

import pytest

from clientsmith import names
from tests.models.support import STRING, array, content, obj, returning, with_schemas
from tests.render.support import folder_of

OPERATIONS = {
    "GET /repos/{r}/issues": ("issues", "issues/list-for-repo", "issues.list_for_repo"),
    "GET /b": ("buckets", "storage.buckets.list", "buckets.list"),
    "GET /runs": ("JobRun", "JobRuns_ListByJob", "job_run.list_by_job"),
    "GET /oauth": ("OAuth Apps", "getOAuthIDs", "oauth_apps.get_oauth_ids"),
    "GET /cars": ("cars", "listCarsUsingGET_1", "cars.list_cars"),
    "GET /cars/{id}": ("cars", "read_car_cars__id__get", "cars.read_car"),
    "GET /jobs": ("batch_v1", "listBatchV1Job", "batch_v1.list_job"),
    "POST /merge": ("merge", "mergeV1", "merge.merge_v1"),
    "GET /api/v1/pets": (None, None, "pets.get"),
    "GET /api/v1/pets/{id}": (None, None, "pets.get_by_id"),
    "GET /api/v1/pets/toys": (None, None, "pets.get_toys"),
    "GET /api/v1/pets/{id}/toys": (None, None, "pets.get_toys_by_id"),
    "GET /api/v1/pets/getAll.json": (None, None, "pets.get_all"),
    "GET /api/v1/pets/kinds.{format}": (None, None, "pets.get_kinds_by_format"),
    "POST /2024-01-01/2fa": (None, None, "api_2fa.post"),
    "GET /": (None, None, "default.get"),
}


def test_operations(generate):
    paths = {}
    for key, (tag, given, _) in OPERATIONS.items():
        method, path = key.split()
        operation = {"tags": [tag], "operationId": given} if tag else {}
        paths[path] = {method.lower(): operation}
    folder = folder_of(generate({"paths": paths}))
    found = json.loads((folder / "clientsmith.json").read_bytes())["operations"]
    assert {key: entry["name"] for key, entry in found.items()} == {
        key: name for key, (_, _, name) in OPERATIONS.items()
    }


def test_classes(generate):
    a, b = obj(a=STRING), obj(b=STRING)
    kinds = [obj(kind={"const": kind}) for kind in ("bank_transfer", "card")]
    order = obj(
        shipping_address=a,
        order_note=a,
        order=a,
        entries=array(a),
        owners=array(a),
        owner=b,
        payment={"oneOf": kinds},
        gift={"oneOf": [a | {"title": "Wrapped"}, b]},
    )
    failure = {"description": "", **content(obj(errors=array(a)))}
    operation = returning(array(a)) | {"operationId": "findUsingPUT"}
    operation["responses"]["404"] = failure
    operation["requestBody"] = content(a)
    dotted = ["com.shop.core.v1.Cart", "com.shop.core.v1.Tax", "com.shop.core.v2.Tax"]
    spec = with_schemas(
        order=order, FindRequest=a, **dict.fromkeys([*dotted, "issuing.card"], a)
    )
    package = generate(spec | {"paths": {"/orders": {"put": operation}}})
    assert set(dir(package.models)) == {
        *("Order", "OrderShippingAddress", "OrderNote", "OrderData", "OrderEntry"),
        *("OrderOwner", "OrderOwnersItem", "OrderGiftWrapped", "OrderGiftWithB"),
        *("OrderPaymentBankTransfer", "OrderPaymentCard"),
        *("FindRequest", "FindRequestBody", "FindItem"),
        *("FindNotFoundError", "FindNotFoundErrorItem"),
        *("Cart", "V1Tax", "V2Tax", "IssuingCard"),
    }


def test_fields(generate):
    wanted = {
        "+1": "plus_1",
        "-1": "minus_1",
        "_id": "id_",
        "id": "id",
        "class": "class_",
        "HTTPStatus": "http_status",
        "2fa": "field_2fa",
        "json": "json_",
        "größe": "größe",
    }
    models = generate(with_schemas(Box=obj(**dict.fromkeys(wanted, STRING)))).models
    fields = models.Box.model_fields
    assert {field.alias or name: name for name, field in fields.items()} == wanted


@pytest.mark.parametrize(
    "pair",
    [
        *("Entries Entry", "Addresses Address", "Statuses Status", "Caches Cache"),
        *("Children Child", "Indices Index", "Cookies Cookie", "Schemas Schema"),
        *("Analyses Analysis", "Boxes Box", "Series", "Status", "News", "Data"),
    ],
)
def test_singulars(pair):
    plural, _, single = pair.partition(" ")
    assert names.singular(plural) == (single or None)
