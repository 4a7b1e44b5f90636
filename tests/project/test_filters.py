import json

import pytest

from tests.project.support import api, get, obj, parameter, ref

pytestmark = pytest.mark.slow

MONEY = {"type": "money"}
SPEC = api(
    {
        "/pets": get("listPets", ref("Pet"), tags=["pets", "public"]),
        "/pets/top": get("topPet", tags=["pets"]),
        "/shops": get(
            "listShops", ref("Shop"), parameters=[parameter("q", schema=MONEY)]
        ),
    },
    Pet=obj(toy=ref("Toy")),
    Toy=obj(price=MONEY),
    Shop=obj(rent=MONEY),
    Unused=obj(cost=MONEY),
)


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        (["--include-tag", "public"], "/pets"),
        (["--include-tag", "shops"], "/shops"),
        (["--include-operation", "topPet"], "/pets/top"),
        (["--include-operation", "pets.list_*"], "/pets"),
        (["--include-operation", "get /pets"], "/pets"),
        (["--include-path", "/pets*"], "/pets /pets/top"),
        (["--include-path", "/shops", "--include-tag", "public"], "/pets /shops"),
        (["--include-tag", "pets", "--exclude-operation", "topPet"], "/pets"),
        (["--exclude-tag", "pets"], "/shops"),
        (["--exclude-path", "/pets/*"], "/pets /shops"),
    ],
)
def test_which_operations_are_kept(home, flags, kept):
    home.generate(SPEC, *flags)
    assert [key.removeprefix("GET ") for key in home.operations()] == kept.split()


def test_only_what_is_reached_is_generated_and_warned_of(home):
    said = home.generate(SPEC, "--include-tag", "pets", "-v").stderr
    assert set(home.models()) == {"Pet", "Toy"}
    assert "[schema-untyped] (1)" in said
    assert "Toy/properties/price" in said
    assert "[schema-untyped] (4)" in home.generate(SPEC).stderr
    assert set(home.models()) == {"Pet", "Toy", "Shop", "Unused"}


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_flaw_of_the_path_is_shown_for_any_of_its_operations(home, method):
    item = get("a") | {
        "post": get("b")["get"],
        "parameters": [parameter("q", schema=MONEY)],
    }
    flags = ["--include-operation", f"{method} /pets"]
    assert "money" in home.generate(api({"/pets": item}), *flags).stderr


def test_events_follow_the_filter(home):
    def event(name):
        body = {"content": {"application/json": {"schema": ref(name)}}}
        return {"post": {"requestBody": body, "tags": [name.lower()]}}

    callbacks = {"done": {"{$request.query.url}": event("Done")}}
    paths = {"/a": get("a", callbacks=callbacks), "/b": get("b")}
    spec = api(paths, Done=obj("a"), Sold=obj("b")) | {"webhooks": {"x": event("Sold")}}
    for tags, models in (("a", {"Done"}), ("b sold", {"Sold"})):
        home.generate(spec, *(f"--include-tag={tag}" for tag in tags.split()))
        assert set(home.models()) == models


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--include-tag", "Pets"], "no tag matches 'Pets'; did you mean 'pets'?"),
        (["--exclude-operation", "listPet"], "did you mean 'listPets'?"),
        (["--include-path", "/shop"], "--include-path: no path matches '/shop'; did"),
        (["--exclude-path", "*"], "leave no operation"),
    ],
)
def test_a_filter_that_cannot_be_meant_is_an_error(home, flags, message):
    assert message in home.generate(SPEC, *flags, exit_code=2).stderr
    assert not home.out.exists()


RIVALS = api(
    {"/pets": get("all", ref("Pet")), "/pets/b": get("All", ref("pet"))},
    Pet=obj("a"),
    pet=obj("b"),
)


def test_a_name_does_not_depend_on_the_filter(home):
    home.generate(RIVALS, "--include-path", "/pets/b")
    few = home.operations(), home.models()
    (home.out / "clientsmith.json").unlink()
    home.out = home.out.with_name("whole")
    home.generate(RIVALS)
    assert few[0].items() < home.operations(home.out).items()
    whole = home.manifest(home.out)["models"]
    assert set(few[1]) == {whole["schemas/pet"]["name"]} != {"Pet"}


def test_pins_wait_while_a_filter_drops_their_owners(home):
    home.generate(api({"/pets/b": get("All", ref("pet"))}, pet=obj("b")))
    home.generate(RIVALS, "--include-path", "/pets")
    home.generate(RIVALS, "--include-path", "/pets", "--check")
    home.generate(RIVALS, "--exclude-path", "/pets/b", "--check")
    home.generate(RIVALS)
    assert home.operations()["GET /pets/b"] == "pets.all"
    assert home.models()["Pet"] == {"b"}


def test_inspect_takes_the_filters(home):
    home.generate(SPEC)
    shown = home.run("inspect", "spec.yaml", "--json", "--exclude-tag", "pets").stdout
    assert [each["name"] for each in json.loads(shown)["operations"]] == [
        "shops.list_shops"
    ]
