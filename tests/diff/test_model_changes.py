import pytest

from tests.diff.versions import CREATE, FIRST, GET, GONE, SCHEMAS, ref

pytestmark = pytest.mark.slow

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
HOME = FIRST["components"]["schemas"]["Home"]
BODY = f"{CREATE} requestBody content application/json schema"
RESULT = f"{GET} responses 200 content application/json schema"
SENDERS, RECEIVERS, BOTH, NOBODY = ["NewPet"], ["Pet"], ["NewPet", "Pet"], []


def record(**properties):
    return {"type": "object", "properties": properties}


FIELDS = [
    ("tag: removed", BOTH, {"properties tag": GONE}),
    ("age: int -> str", BOTH, {"properties age": TEXT}),
    ("age: int -> int | float", RECEIVERS, {"properties age type": "number"}),
    ("tag: now required", SENDERS, {"required +": "tag"}),
    ("age: now optional", RECEIVERS, {"required 1": GONE}),
    ("nick: now optional", NOBODY, {"required 2": GONE}),
    ("age: may now be None", RECEIVERS, {"properties age type": ["integer", "null"]}),
    ("nick: can no longer be None", SENDERS, {"properties nick": TEXT}),
    ("mood: value 'wild' removed", SENDERS, {"properties mood enum 1": GONE}),
    ("mood: new value 'shy'", NOBODY, {"properties mood enum +": "shy"}),
    ("mood: Literal['calm', 'wild'] -> str", NOBODY, {"properties mood": TEXT}),
    ("tag: str -> Literal['a']", SENDERS, {"properties tag enum": ["a"]}),
    ("tag: str -> date", BOTH, {"properties tag format": "date"}),
    ("name: limit max_length: 9 -> 5", SENDERS, {"properties name maxLength": 5}),
    ("name: limit max_length: 9 -> 20", NOBODY, {"properties name maxLength": 20}),
    ("name: limit max_length=9 removed", NOBODY, {"properties name": TEXT}),
    ("age: new limit ge=0", SENDERS, {"properties age minimum": 0}),
    ("tag: new limit pattern='^a'", SENDERS, {"properties tag pattern": "^a"}),
    ("code: str | int -> str", SENDERS, {"properties code": TEXT}),
    (
        "code: str | int -> str | int | bool",
        RECEIVERS,
        {"properties code oneOf +": {"type": "boolean"}},
    ),
    ("toys: items: str -> int", BOTH, {"properties toys items": NUMBER}),
    ("tag: str -> Any", RECEIVERS, {"properties tag": {}}),
    ("extra: Any -> str", SENDERS, {"properties extra": TEXT}),
    ("extra: Any -> Home", BOTH, {"properties extra": ref("Home")}),
    ("age: now read-only", SENDERS, {"properties age readOnly": True}),
    ("age: now write-only", RECEIVERS, {"properties age writeOnly": True}),
    ("tag: deprecated", NOBODY, {"properties tag deprecated": True}),
]


@pytest.mark.parametrize(
    ("line", "broken", "edits"), FIELDS, ids=[f[0] for f in FIELDS]
)
def test_what_breaks_depends_on_the_direction(changes, line, broken, edits):
    found = changes({f"{SCHEMAS} {m} {k}": v for m in BOTH for k, v in edits.items()})
    assert sorted(found) == sorted(f"{'!' * (m in broken)}{m}.{line}" for m in BOTH)


def test_a_new_required_field_breaks_senders_only(changes):
    edits = {}
    for model in ("Pet", "NewPet", "Home"):
        edits[f"{SCHEMAS} {model} properties owner"] = TEXT
        edits[f"{SCHEMAS} {model} required +"] = "owner"
    assert changes(edits) == [
        "!Home.owner: new required field",
        "!NewPet.owner: new required field",
        "Pet.owner: new field",
    ]


def test_words_and_order_are_no_change(changes):
    edits = {
        f"{SCHEMAS} Pet description": "Furry",
        f"{SCHEMAS} Pet properties age description": "In years",
        f"{SCHEMAS} Pet properties mood enum": ["wild", "calm"],
        f"{SCHEMAS} Pet properties code oneOf": [NUMBER, TEXT],
        f"{GET} summary": "Find a pet",
        "servers": [FIRST["servers"][0] | {"description": "Live"}],
    }
    assert changes(edits) == []


def test_an_alias_is_reported_once(changes):
    assert changes({f"{SCHEMAS} Status enum": ["free", "held"]}) == [
        "!Status: value 'sold' removed",
        "Status: new value 'held'",
    ]


def test_a_renamed_alias_retypes_nothing(changes):
    edits = {f"{SCHEMAS} {model} properties status": ref("State") for model in BOTH}
    edits[f"{SCHEMAS} State"] = {"type": "string", "enum": ["sold", "free"]}
    assert changes(edits) == []
    edits[f"{SCHEMAS} Status"] = GONE
    assert changes(edits) == ["!Status: removed; State means the same"]


def test_aliases_that_hold_themselves(changes):
    def tree(name, leaf):
        return {"oneOf": [leaf, {"type": "array", "items": ref(name)}]}

    before = {f"{SCHEMAS} Tree": tree("Tree", TEXT), RESULT: ref("Tree")}
    same = {f"{SCHEMAS} Bush": tree("Bush", TEXT), RESULT: ref("Bush")}
    assert changes(same, before) == []
    other = same | {f"{SCHEMAS} Bush": tree("Bush", NUMBER)}
    assert changes(other, before) == ["!pets.get_pet: result: Tree -> Bush"]


def test_another_class_with_the_same_fields_breaks_senders_only(changes):
    edits = {f"{SCHEMAS} {model} properties home": ref("House") for model in BOTH}
    edits[f"{SCHEMAS} House"] = HOME
    edits[f"{SCHEMAS} House properties next"] = ref("House")
    assert changes(edits) == ["!NewPet.home: Home -> House", "Pet.home: Home -> House"]
    edits[f"{SCHEMAS} House properties city"] = NUMBER
    assert "!Pet.home: Home -> House (city: str -> int)" in changes(edits)


def test_a_break_deep_inside_replaced_classes(changes):
    def chain(name, last):
        links = {f"{name}{i}": record(to=ref(f"{name}{i + 1}")) for i in range(3)}
        links[f"{name}3"] = record(to=ref(f"{name}0"), value=last)
        return {f"{SCHEMAS} {k}": v for k, v in links.items()} | {
            RESULT: ref(f"{name}0")
        }

    assert changes(chain("B", NUMBER), chain("A", TEXT)) == [
        "!pets.get_pet: result: A0 -> B0 (in B3, value: str -> int)"
    ]


def test_an_inherited_field_is_reported_at_its_base(changes):
    before = {
        f"{SCHEMAS} Base": record(id=NUMBER),
        f"{SCHEMAS} Cat": {"allOf": [ref("Base"), record(lives=NUMBER)]},
        BODY: ref("Cat"),
    }
    assert changes({f"{SCHEMAS} Base required": ["id"]}, before) == [
        "!Base.id: now required (also in Cat)"
    ]
    assert changes({f"{SCHEMAS} Cat": record(id=NUMBER, lives=NUMBER)}, before) == [
        "!Cat: no longer a subclass of Base"
    ]


def test_shared_shapes(changes):
    box = record(**dict.fromkeys("abcde", TEXT))
    sent, received = (f"{SCHEMAS} {model} properties box" for model in BOTH)
    before = {sent: box, received: box}
    assert changes({f"{received} required": ["a"]}, before) == [
        "PetBox.a: now required"
    ]
    assert changes({f"{sent} required": ["a"]}, before) == [
        "!NewPetBox.a: now required"
    ]
    [line] = changes({f"{at} properties a": NUMBER for at in before}, before)
    assert line in (
        "!NewPetBox.a: str -> int (also in PetBox)",
        "!PetBox.a: str -> int (also in NewPetBox)",
    )


def test_an_unused_model_counts_as_received(changes):
    before = {f"{SCHEMAS} Event": record(a=TEXT, b=TEXT) | {"required": ["a"]}}
    assert changes({f"{SCHEMAS} Event required": ["b"]}, before) == [
        "!Event.a: now optional",
        "Event.b: now required",
    ]


def test_a_model_in_a_list_body_is_sent_only(changes):
    before = {
        f"{SCHEMAS} Batch": {"type": "array", "items": ref("NewPet")},
        BODY: ref("Batch"),
    }
    assert changes({f"{SCHEMAS} NewPet required 1": GONE}, before) == [
        "NewPet.age: now optional"
    ]


def test_a_read_only_field_is_not_sent(changes):
    before = {
        f"{SCHEMAS} NewPet properties log": record(at=TEXT) | {"readOnly": True},
        f"{SCHEMAS} NewPet required +": "log",
    }
    assert changes({f"{SCHEMAS} NewPet properties log required": ["at"]}, before) == [
        "NewPetLog.at: now required"
    ]


def test_models_come_and_go_with_those_inside_them(changes):
    before = {f"{SCHEMAS} Old": record(inner=record(a=TEXT))}
    edits = {f"{SCHEMAS} Old": GONE, f"{SCHEMAS} Young": record(inner=record(b=TEXT))}
    assert changes(edits, before) == ["!Old: removed", "Young: new model"]


def test_a_tagged_union(changes):
    def union(*names):
        members = [ref(name) for name in names]
        return {"oneOf": members, "discriminator": {"propertyName": "kind"}}

    before = {f"{SCHEMAS} {name}": record(kind=TEXT) for name in ("Cat", "Dog", "Eel")}
    before |= {f"{SCHEMAS} Animal": union("Cat", "Dog"), RESULT: ref("Animal")}
    assert changes({f"{SCHEMAS} Animal": union("Cat", "Dog", "Eel")}, before) == [
        "!Animal: Cat | Dog -> Cat | Dog | Eel",
        "Animal: new tag 'Eel' for Eel",
    ]


def test_additional_fields_and_wire_names(changes):
    before = {f"{SCHEMAS} NewPet additionalProperties": TEXT}
    edits = {
        f"{SCHEMAS} NewPet additionalProperties": GONE,
        f"{SCHEMAS} Problem properties": {"Detail": TEXT},
    }
    assert changes(edits, before) == [
        "!NewPet: no longer takes additional fields",
        "!Problem.detail: wire name 'detail' -> 'Detail'",
    ]


def test_a_model_named_like_an_import(changes):
    before = {
        f"{SCHEMAS} Field": record(a=TEXT | {"maxLength": 3}),
        f"{SCHEMAS} Any": record(a={}, b=ref("Field")),
        BODY: ref("Any"),
    }
    edits = {f"{SCHEMAS} Field properties a maxLength": 2}
    assert changes(edits, before) == ["!Field.a: limit max_length: 3 -> 2"]


def test_a_name_for_a_plain_type_breaks_only_where_it_is_used(changes):
    before = {f"{SCHEMAS} Age": NUMBER, f"{SCHEMAS} NewPet properties age": ref("Age")}
    assert changes({f"{SCHEMAS} Age type": "number"}, before) == [
        "Age: int -> int | float",
        "NewPet.age: int -> int | float",
    ]
