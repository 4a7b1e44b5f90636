"""The `rename` key of clientsmith.yaml, and names with nested groups."""

import json
from pathlib import Path

import pytest

from tests.project.support import api, get, obj, ref
from tests.support.clients import write_spec

OUT = Path("clients/shop")
PATHS = {
    "/pets": get("listPets", obj("next", pet=ref("PetDto")), tags=["pet-store"]),
    "/pets/{id}": get("retrievePet", ref("PetDto"), tags=["pet-store"]),
    "/orders/{id}": get("retrieveOrder", ref("order-dto"), tags=["orders"]),
}
SCHEMAS = {"PetDto": obj(owner=obj("name")), "order-dto": obj("id")}


def configure(*lines, paths=PATHS, **schemas):
    """The first of `lines` is line 7 of the file."""
    write_spec(Path(), api(paths, **SCHEMAS, **schemas))
    head = "format: 1\nout: clients\nruntime: clientsmith_runtime\napis:\n  shop:\n"
    body = "".join(f"    {line}\n" for line in ("spec: spec.yaml", *lines))
    Path("clientsmith.yaml").write_text(head + body, encoding="utf-8")


def generated(home, *lines, **spec):
    configure(*lines, **spec)
    home.run("generate")
    models = home.manifest(OUT)["models"].values()
    return set(home.operations(OUT).values()), {entry["name"] for entry in models}


def inspected(home, *arguments):
    found = json.loads(home.run("inspect", *arguments, "--json").stdout)["operations"]
    return {each["name"] for each in found}


def test_renames_win_over_pins_and_end_with_their_rules(home):
    before = generated(home)
    rules = [
        "rename:",
        "  groups: {pet_store: pets}",
        "  operations: {'*.retrieve_*': '*.get', pet_store.list_pets: all}",
        "  models: {'*Dto': '*', order-dto: Purchase}",
    ]
    assert generated(home, *rules) == (
        {"pets.all", "pets.get", "orders.get"},
        {"Pet", "PetOwner", "Purchase", "ListPetsResponse"},
    )
    assert {path.stem for path in (OUT / "models").glob("p*.py")} == {"pet", "purchase"}
    assert not (OUT / "api/pet_store").exists()
    assert generated(home) == before


def test_a_pattern_is_not_applied_to_its_own_result(home):
    rules = [
        "rename:",
        "  groups: {'*': 'old_*'}",
        "  operations: {'*': '*_v1'}",
        "  models: {'*': 'Shop*'}",
    ]
    first = generated(home, *rules)
    assert "old_orders.retrieve_order_v1" in first[0]
    assert {"ShopPetDto", "ShopPetDtoOwner"} < first[1]
    generated(home, *rules, "include: {tags: orders}")
    assert generated(home, *rules, "strict: false") == first


def test_a_rule_holds_when_the_spec_changes_what_was_pinned(home):
    rules = ["rename: {groups: {orders: sales}}"]
    generated(home, *rules)
    paths = PATHS | {"/orders/{id}": get("fetch", tags=["purchases"])}
    assert "sales.retrieve_order" in generated(home, *rules, paths=paths)[0]


def test_names_can_be_swapped(home):
    generated(home)
    rules = "rename: {groups: {orders: pet_store, pet_store: orders}}"
    assert "orders.list_pets" in generated(home, rules)[0]


def test_an_inner_model_yields_a_name_that_is_taken(home):
    rules = "rename: {models: {PetDto: Pet}}"
    found = generated(home, rules, PetOwner=obj("id"))[1]
    assert {"Pet", "PetOwner", "PetDtoOwner"} < found


def test_inline_models_follow_their_operation_in_edition_2(home):
    assert "PetStoreListPetsResponse" in generated(home, "edition: 2")[1]
    found = generated(home, "edition: 2", "rename: {groups: {pet_store: pets}}")[1]
    assert "PetsListPetsResponse" in found


def test_nested_names(home):
    configure(
        "operations: {retrieveOrder: {name: shop.sales.orders.get}, listPets: {name: all}}",
        "rename: {groups: {pet_store: shop.pets}}",
        "exclude: {operations: shop.pets.retrieve_pet}",
    )
    assert inspected(home, "shop") == {"shop.sales.orders.get", "shop.pets.all"}


def test_subgroups_follow_their_group_and_filters_take_nested_names(home):
    paths = {f"/checkout/{each}": {"post": {}} for each in ("carts", "sessions")}
    rules = "rename: {groups: {checkout: pay, checkout.carts: baskets}}"
    configure("edition: 2", rules, paths=paths)
    assert inspected(home, "shop") == {"pay.sessions.create", "baskets.create"}
    spec = ["spec.yaml", "--edition", "2"]
    found = inspected(home, *spec, "--include-operation", "checkout.carts.create")
    assert found == {"checkout.carts.create"}
    assert len(inspected(home, *spec, "--include-tag", "checkout")) == 2


def test_a_new_subgroup_leaves_a_pinned_method_its_name(home):
    paths = {"/pets/search": {"get": {}}}
    assert generated(home, "edition: 2", paths=paths)[0] == {"pets.search"}
    configure(paths=paths | {"/pets/search/filters": {"get": {}}})
    assert inspected(home, "shop") == {"pets.search", "pets.search_.filters.list"}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("groups: {order: a}", "no group is named 'order'; did you mean 'orders'?"),
        ("groups: {orders: a, a: b}", "write the name that it has without `rename`"),
        ("groups: {orders: close}", "'close' cannot be a name here; use 'close_'"),
        ("groups: {orders: ../a}", "a part of one between dots, is empty"),
        ("groups: {orders: pet_store.list_pets}", "is the name of GET /pets;"),
        ("operations: {'*.x_*': y}", "no operation is named '*.x_*'"),
        ("operations: {'pet_store.*': get}", "pet_store.get is the name of GET /pets"),
        ("operations: {orders.retrieve_order: Get}", "use 'get'"),
        ("models: {PetDto: OrderDto}", "which is the name of schemas/order-dto"),
        ("models: {PetDto: pet}", "cannot be a model's name; use 'Pet'"),
        ("models: {PetDto: 'None'}", "cannot be a model's name; use 'NoneModel'"),
        ("models: {'PetDto*': '*'}", "PetDto would be ''"),
        ("models: {PetDto: '*'}", "has more stars than"),
        ("models: {PetDto: [a]}", "PetDto must be text"),
        ("model: {}", "unknown key 'model'"),
    ],
)
def test_mistakes_give_their_line(home, rule, message):
    configure("rename:", f"  {rule}")
    output = " ".join(home.run("generate", exit_code=2).output.split())
    assert "clientsmith.yaml, line 8: " in output
    assert message in output
    assert not OUT.exists()
