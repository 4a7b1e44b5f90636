"""What allOf, oneOf, anyOf and cycles become."""

import pytest

from clientsmith_runtime import DriftError
from tests.models.support import (
    INTEGER,
    STRING,
    array,
    content,
    obj,
    read,
    ref,
    with_schemas,
)

pytestmark = pytest.mark.slow


def test_all_of_inherits_and_merges(models_of):
    models = models_of(
        Named=obj(["name"], name=STRING),
        Aged=obj(age=INTEGER),
        Pet={"allOf": [ref("Named"), ref("Aged"), obj(["age"], tame=STRING)]},
    )
    pet = read(models.Pet, {"name": "Rex", "age": 3, "tame": "yes"})
    assert isinstance(pet, models.Named)
    assert (pet.name, pet.age, pet.tame) == ("Rex", 3, "yes")
    with pytest.raises(DriftError, match="age"):
        read(models.Pet, {"name": "Rex"})


def test_a_child_narrows_a_field(models_of):
    models = models_of(
        Base=obj(kind=STRING), Cat={"allOf": [ref("Base"), obj(kind={"enum": ["c"]})]}
    )
    assert read(models.Base, {"kind": "d"}).kind == "d"
    with pytest.raises(DriftError, match="kind"):
        read(models.Cat, {"kind": "d"})


@pytest.mark.parametrize("keyword", ["oneOf", "anyOf"])
def test_a_union_picks_the_variant_that_fits(models_of, keyword):
    models = models_of(
        Cat=obj(["lives"], name=STRING, lives=INTEGER),
        Dog=obj(["tricks"], name=STRING, tricks=array(STRING)),
        Home=obj(pets=array({keyword: [ref("Cat"), ref("Dog"), STRING]})),
    )
    home = read(models.Home, {"pets": [{"tricks": []}, {"lives": 9}, "fish"]})
    assert list(map(type, home.pets)) == [models.Dog, models.Cat, str]


@pytest.mark.parametrize("keyword", ["oneOf", "anyOf"])
def test_a_discriminator_decides_between_like_variants(models_of, keyword):
    tags = {
        "propertyName": "kind",
        "mapping": {"c": ref("Cat")["$ref"], "kitten": "Cat"},
    }
    models = models_of(
        Cat=obj(kind=STRING),
        Dog=obj(kind=STRING),
        Pet={keyword: [ref("Cat"), ref("Dog")], "discriminator": tags},
        Home=obj(pets=array(ref("Pet"))),
    )
    home = read(models.Home, {"pets": [{"kind": k} for k in ("Dog", "c", "kitten")]})
    assert list(map(type, home.pets)) == [models.Dog, models.Cat, models.Cat]
    with pytest.raises(DriftError, match="kind"):
        read(models.Home, {"pets": [{"kind": "eel"}]})


def test_a_parent_with_a_discriminator_reads_as_its_descendant(models_of):
    models = models_of(
        Pet=obj(kind=STRING) | {"discriminator": {"propertyName": "kind"}},
        Cat={"allOf": [ref("Pet"), obj(lives=INTEGER)]},
        Lion={"allOf": [ref("Cat")]},
    )
    lion = read(models.Pet, {"kind": "Lion", "lives": 1})
    assert type(lion) is models.Lion
    assert isinstance(lion, models.Cat)


def test_a_parent_that_lists_its_children(models_of):
    union = {"oneOf": [ref("Cat"), ref("Dog")]}
    models = models_of(
        Pet=obj(kind=STRING) | union | {"discriminator": {"propertyName": "kind"}},
        Cat={"allOf": [ref("Pet"), obj(lives=INTEGER)]},
        Dog={"allOf": [ref("Pet"), obj(tricks=INTEGER)]},
        Home=obj(pet=ref("Pet")),
    )
    pet = read(models.Home, {"pet": {"kind": "Dog", "tricks": 2}}).pet
    assert (type(pet), pet.kind) == (models.Dog, "Dog")


def test_shared_properties_reach_each_variant(models_of):
    variants = [obj(["iban"], iban=STRING), obj(["card"], card=STRING)]
    models = models_of(Order=obj(pay=obj(["sum"], sum=INTEGER) | {"oneOf": variants}))
    pay = read(models.Order, {"pay": {"sum": 1, "card": "x"}}).pay
    assert type(pay) is models.OrderPayWithCard
    assert set(type(pay).model_fields) == {"sum", "card"}


def test_a_union_of_requirements_is_one_class(models_of):
    either = {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}
    models = models_of(Key=obj(a=STRING, b=STRING) | either)
    assert read(models.Key, {"b": "x"}).b == "x"


def test_many_unions_do_not_multiply(models_of):
    unions = [{"oneOf": [obj(**{f"{c}{n}": STRING}) for c in "ab"]} for n in range(12)]
    models = models_of(Wide={"allOf": unions})
    assert read(models.Wide, {"a0": "x", "b11": "y"}).b11 == "y"
    assert dir(models) == ["Wide"]


def test_cycles(models_of):
    anything = [STRING, array(ref("Json")), {"additionalProperties": ref("Json")}]
    models = models_of(
        Tree=obj(children=array(ref("Tree")), owner=ref("Owner"), note=ref("Json")),
        Owner=obj(trees={"additionalProperties": ref("Tree")}),
        Json={"oneOf": anything},
    )
    data = {"children": [{"owner": {"trees": {"a": {"note": [{"b": ["c"]}]}}}}]}
    inner = read(models.Tree, data).children[0].owner.trees["a"]
    assert type(inner) is models.Tree
    with pytest.raises(DriftError, match="note"):
        read(models.Tree, {"note": [[1]]})


@pytest.mark.parametrize("is_cycle", [True, False])
def test_hundreds_of_schemas_in_a_row(models_of, is_cycle):
    schemas = {f"N{n}": obj(next=ref(f"N{n + 1}")) for n in range(400)}
    models = models_of(**schemas, N400=obj(next=ref("N0") if is_cycle else STRING))
    data = {}
    for _ in range(40):
        data = {"next": data}
    node = read(models.N0, data)
    for _ in range(40):
        node = node.next
    assert type(node) is models.N40


def test_hundreds_of_unions_in_a_cycle(generate):
    schemas = {
        f"U{n}": {"oneOf": [STRING, array(ref(f"U{(n + 1) % 300}"))]}
        for n in range(300)
    }
    spec = with_schemas(**schemas, Box=obj(value=ref("U0")))
    paths = {"/a": {"put": {"requestBody": content(ref("U0"))}}}
    models = generate(spec | {"paths": paths}).models
    assert read(models.Box, {"value": [["a"]]}).value == [["a"]]
    with pytest.raises(DriftError, match="value"):
        read(models.Box, {"value": [[1]]})


def test_a_long_line_of_descent(models_of):
    schemas = {
        f"G{n}": {"allOf": [ref(f"G{n + 1}"), obj(**{f"f{n}": INTEGER})]}
        for n in range(150)
    }
    models = models_of(**schemas, G150=obj(root=STRING))
    assert len(models.G0.model_fields) == 151
    assert read(models.G0, {"root": "x", "f75": 1}).f75 == 1


def test_deep_inline_nesting(models_of):
    schema, data = STRING, "bottom"
    for _ in range(90):
        schema, data = obj(inner=schema), {"inner": data}
    node = read(models_of(Deep=schema).Deep, data)
    for _ in range(90):
        node = node.inner
    assert node == "bottom"


def test_a_repeated_shape_keeps_each_of_its_names(models_of):
    address = obj(**dict.fromkeys(("a", "b", "c", "d", "e"), STRING), geo=obj(x=STRING))
    models = models_of(Order=obj(billing=address), User=obj(home=address))
    order = read(models.Order, {"billing": {"geo": {"x": "1"}}})
    user = read(models.User, {"home": {"geo": {"x": "1"}}})
    assert type(order.billing) is models.OrderBilling is models.UserHome
    assert type(user.home.geo) is models.UserHomeGeo is models.OrderBillingGeo


def test_two_statements_about_one_property_are_merged(models_of):
    models = models_of(
        Owner=obj(name=STRING),
        Pet={"allOf": [obj(owner=obj(age=INTEGER)), obj(owner=ref("Owner"))]},
    )
    assert set(models.PetOwner.model_fields) == {"age", "name"}


def test_conditional_properties_can_be_set(models_of):
    conditions = {
        "if": obj(country={"const": "US"}),
        "then": obj(["zip"], zip=INTEGER),
        "else": obj(postcode=STRING),
        "dependentSchemas": {"zip": obj(state=STRING)},
    }
    models = models_of(Address=obj(country=STRING) | conditions)
    data = {"zip": 1, "postcode": "a", "state": "b"}
    assert models.Address(**data).to_dict() == data
    with pytest.raises(DriftError, match="zip"):
        read(models.Address, {"zip": "1"})
