"""A spec's text stays text, in files that black and ruff leave alone."""

import ast
import inspect
from pathlib import Path

import black
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clientsmith.render import python
from tests.benchmarks.corpus import load_everything
from tests.models.support import (
    INTEGER,
    STRING,
    array,
    content,
    obj,
    read,
    ref,
    returning,
    with_schemas,
)
from tests.render.support import assert_black_clean, assert_passes, folder_of

pytestmark = pytest.mark.slow

TEXTS = [
    '"""\nraise SystemExit\n"""',
    "'''; raise SystemExit #",
    'ends with a quote"',
    "ends with a backslash\\",
    r"C:\new\N{x}\u12",
    "{{ 1 / 0 }} {% raw %} {0} %s",
    "nul \0 and half a pair \ud800",
    "\u202e reversed \u2066 and \u2028 \x0c \r \x85 breaks",
    "# fmt: off\n# type: ignore\n\tindented",
    "Blank0 'blank1' 'alias-0'",
    "long " * 40 + "語" * 60,
]


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_text_in_every_place(generate, text):
    notes = {"description": text, "title": text, "default": text, "example": text}
    choice = STRING | notes | {"enum": [text, "b"]}
    parameter = {"name": "q", "in": "query", "description": text, "schema": choice}
    key = {"type": "apiKey", "in": "query", "name": text, "description": text}
    operation = returning(ref("Box")) | {
        "operationId": "get",
        "tags": ["boxes"],
        "summary": text,
        "parameters": [parameter],
        "requestBody": {"description": text, **content(STRING, text)},
    }
    spec = with_schemas(
        Box=obj(**{text: choice}) | notes | {"xml": {"name": text}}, Choice=choice
    ) | {
        "info": {"title": text, "version": text, "description": text},
        "servers": [{"url": "http://127.0.0.1", "description": text}],
        "tags": [{"name": "boxes", "description": text}],
        "paths": {f"/{text}": {"post": operation}},
    }
    spec["components"]["securitySchemes"] = {text: key}
    package = generate(spec)
    load_everything(package.__name__)
    assert_black_clean(package)
    text = text.replace("\ud800", "\ufffd")
    assert text.split()[0] in inspect.getdoc(package.models.Box)
    assert not read(package.models.Box, {text: text}).model_extra
    for path in folder_of(package).rglob("*.py"):
        assert path.read_bytes().decode().replace("\n", "").isprintable()


def test_extensions_choose_no_code(generate):
    field = STRING | {
        "x-python-type": "marker.Type",
        "x-python-import": {"module": "marker", "name": "Type"},
        "customTypePath": "marker.Type",
        "customBasePath": "marker.Base",
        "x-enum-varnames": ["marker"],
    }
    package = generate(with_schemas(Box=field | obj(["a"], a=field), Text=field))
    assert package.models.Box.model_fields["a"].annotation is str
    for path in folder_of(package).rglob("*.py"):
        assert "marker" not in path.read_text("utf-8")


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.text() | st.text("\"'\\ \n\tab語"), st.integers(0, 90))
def test_any_text_as_a_docstring_and_a_string(text, padding):
    text = "x" * padding + text
    assert ast.literal_eval(python.quote(text)) == text
    if text.strip():
        value = python.statement(f"x = {python.quote(text)}", 1)
        source = f"class A:\n{python.docstring(text, 1)}\n\n{value}\n"
        assert source == black.format_str(source, mode=black.Mode())


@pytest.mark.parametrize(
    "union",
    [
        "{0} | None",
        'Literal["a] | b"] | list[{0}] | {0}',
        "{0} | list[{0}]",
        'Literal["{0}", 1, "{0}"]',
        "list[{0} | {0}] | None",
    ],
)
def test_a_long_type_is_broken_as_black_breaks_it(union):
    for length in range(20, 90, 3):
        declared = f"name: {union.format('N' * length)}"
        name = "n" * length
        parameters = ["self", "*", declared, f"{declared} = ..."]
        method = python.brackets("def f(", parameters, ") -> None: ...")
        for code in declared, f"{declared} = None", f"{name} = {name}.{name}", method:
            plain = (
                f"    {code}" if code is not method else "\n".join(code.lines("    "))
            )
            expected = black.format_str(f"class A:\n{plain}\n", mode=black.Mode())
            assert f"class A:\n{python.statement(code, 1)}\n" == expected


def test_lines_of_every_length_are_laid_out_as_black_and_ruff_want(generate):
    schemas, paths = {}, {}
    for length in range(4, 80, 5):
        name = "Na" + "m" * length
        fields = {
            name: array(ref(name)),
            f"{name}Kind": {"enum": [name, "b"], "description": "word " * length},
            f"{name}Size": INTEGER | {"minimum": 1, "readOnly": True},
            "other": {"oneOf": [ref("V2"), ref("V10"), ref("URL"), obj(a=STRING)]},
        }
        schemas[name] = obj([f"{name}Size"], **fields)
        schemas[f"{name}s"] = {"additionalProperties": array(ref(name))}
        operation = returning(array(ref(name))) | {
            "operationId": name,
            "tags": [name[:40]],
            "parameters": [{"name": name, "in": "query", "schema": array(STRING)}],
            "requestBody": content(ref(f"{name}s")),
        }
        paths[f"/{name}"] = {"post": operation}
    schemas |= dict.fromkeys(("V2", "V10", "URL"), obj(a=STRING))
    package = generate(with_schemas(**schemas) | {"paths": paths})
    assert_black_clean(package)
    rules = Path(__file__).parents[2] / "pyproject.toml"
    assert_passes("ruff", "check", "--no-cache", "--config", rules, folder_of(package))
