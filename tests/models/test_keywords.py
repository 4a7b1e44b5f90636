"""What single keywords mean for a field."""

import datetime as dt
from typing import Any

import pytest

from clientsmith_runtime import ArgumentError, DriftError
from tests.models.support import INTEGER, STRING, array, obj, read, ref, with_schemas

NULL = {"type": "null"}


def test_every_spelling_of_nullable(models_of):
    spellings = {
        "a": STRING | {"nullable": True},
        "b": {"type": ["string", "null"]},
        "c": {"anyOf": [ref("Pet"), NULL]},
        "d": {"allOf": [ref("Pet")], "nullable": True},
        "e": ref("MaybePet"),
        "f": {"enum": ["x", None]},
        "g": STRING | {"x-nullable": True},
    }
    models = models_of(
        Pet=obj(name=STRING),
        MaybePet=obj(name=STRING) | {"nullable": True},
        Box=obj([*spellings, "never"], **spellings, never=STRING),
    )
    nulls = dict.fromkeys(spellings)
    assert read(models.Box, nulls | {"never": ""}).d is None
    with pytest.raises(DriftError, match="never"):
        read(models.Box, nulls | {"never": None})


def test_unset_null_and_default(models_of):
    models = models_of(Patch=obj(note=STRING, size=INTEGER | {"default": 5}))
    assert models.Patch().to_dict() == {}
    assert models.Patch().size is None
    assert models.Patch(note=None).to_dict() == {"note": None}


def test_read_only_and_write_only_are_required_one_way(models_of):
    user = obj(
        ["id", "secret"],
        id=INTEGER | {"readOnly": True},
        secret=STRING | {"writeOnly": True},
    )
    models = models_of(User=user)
    assert models.User(secret="s").to_dict() == {"secret": "s"}
    assert read(models.User, {"id": 1}).secret is None
    with pytest.raises(ArgumentError, match="secret"):
        models.User()
    with pytest.raises(DriftError, match="id"):
        read(models.User, {})


def test_maps(models_of):
    models = models_of(
        Box=obj(
            open={"type": "object"},
            pets={"additionalProperties": obj(name=STRING)},
            coded={"patternProperties": {"^x-": INTEGER}},
        )
        | {"additionalProperties": INTEGER}
    )
    data = {"open": {"a": [1]}, "pets": {"a": {"name": "b"}}, "coded": {"x-a": 1}}
    assert type(read(models.Box, data | {"more": 1}).pets["a"]) is models.BoxPetsValue
    assert models.Box(more=1).to_dict() == {"more": 1}
    for wrong in ({"more": "1"}, {"coded": {"x-a": "1"}}):
        with pytest.raises(DriftError):
            read(models.Box, wrong)


def test_dates_and_other_formats(models_of):
    formats = {"day": "date", "at": "date-time", "id": "uuid", "mail": "email"}
    fields = {name: STRING | {"format": form} for name, form in formats.items()}
    models = models_of(Box=obj(**fields, size={"type": "number"}))
    data = {"day": "2024-02-29", "at": "2024-02-29T10:00:00Z", "id": "A", "mail": "b"}
    box = read(models.Box, data | {"size": 9007199254740993})
    assert box.day == dt.date(2024, 2, 29)
    assert box.at == dt.datetime(2024, 2, 29, 10, tzinfo=dt.UTC)


def test_a_deprecated_field_warns_only_when_it_is_used(models_of, recwarn):
    models = models_of(Box=obj(old=STRING | {"deprecated": True}))
    box = read(models.Box, {"old": "x"})
    assert not recwarn
    with pytest.deprecated_call():
        assert box.old == "x"


@pytest.mark.parametrize("pattern", ["^(?!x)", r"(a)\1", "[", "/^a$/i"])
def test_a_refused_pattern_is_not_checked(generate, pattern):
    code = STRING | {"pattern": pattern, "maxLength": 3}
    package = generate(with_schemas(Box=obj(code=code)))
    assert "[pattern-unchecked]" in package.stderr
    assert read(package.models.Box, {"code": "xyz"}).code == "xyz"
    with pytest.raises(ArgumentError, match="length"):
        package.models.Box(code="long")


@pytest.mark.parametrize(
    ("schema", "code"),
    [({"type": "money"}, "schema-untyped"), ("string", "schema-invalid")],
)
def test_any_at_the_narrowest_place(generate, schema, code):
    package = generate(with_schemas(Box=obj(["a", "b"], a=array(schema), b=STRING)))
    fields = package.models.Box.model_fields
    assert (fields["a"].annotation, fields["b"].annotation) == (list[Any], str)
    assert f"[{code}]" in package.stderr
    assert "#/components/schemas/Box/properties/a/items:" in package.stderr


@pytest.mark.parametrize(
    ("schema", "code", "good", "bad"),
    [
        ({"type": "Long"}, "type-misspelled", 1, "1"),
        (STRING | {"enum": [1, True]}, "enum-type", "true", "2"),
        ({"allOf": [STRING, INTEGER]}, "type-conflict", 1, "1"),
        (STRING | {"enum": "a"}, "schema-invalid", "b", 1),
    ],
)
def test_a_flaw_with_one_reading(generate, schema, code, good, bad):
    package = generate(with_schemas(Box=obj(value=schema)))
    assert f"[{code}]" in package.stderr
    assert read(package.models.Box, {"value": good}).value == good
    with pytest.raises(DriftError):
        read(package.models.Box, {"value": bad})


def test_an_unnamed_array_of_itself(generate):
    loop = array({"$ref": "#/components/schemas/Box/properties/loop"})
    package = generate(with_schemas(Box=obj(loop=loop)))
    assert "[schema-cycle]" in package.stderr
    assert read(package.models.Box, {"loop": [[[]]]}).loop == [[[]]]


def test_a_field_that_is_always_null(models_of):
    box = models_of(Box=obj(["mustBe"], mustBe=NULL, may=NULL)).Box
    assert read(box, {"mustBe": None, "may": None}).may is None
    with pytest.raises(DriftError, match="mustBe"):
        read(box, {})


@pytest.mark.parametrize(
    ("pattern", "text"),
    [("^[a&&b]+$", "a&b"), ("^[+--]$", ","), ("^[[a]+]$", "[a]"), (r"^\<a\>$", "<a>")],
)
def test_a_pattern_that_engines_read_differently_refuses_nothing(
    generate, pattern, text
):
    schema = {"properties": {"code": {"type": "string", "pattern": pattern}}}
    package = generate({"paths": {}, "components": {"schemas": {"Tag": schema}}})
    assert package.models.Tag(code=text).code == text
    assert "pattern-unchecked" in package.stderr
