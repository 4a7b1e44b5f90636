"""Files as people save them, and files that are not specs."""

import json
from typing import Any

import pytest
import yaml

from clientsmith.spec import child, limits, segments
from tests.spec.support import HEADER, Folder, loaded, openapi, post, refusal

SPEC = openapi(paths=post(summary="Füttern 🐈"))
AS_JSON = json.dumps(SPEC, indent="\t", ensure_ascii=False)
AS_YAML = yaml.safe_dump(SPEC, allow_unicode=True)


@pytest.mark.parametrize("text", [AS_JSON, AS_YAML], ids=["json", "yaml"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["api", "api.json"])
def test_saved_forms_give_one_document(
    folder: Folder, text: str, encoding: str, name: str
) -> None:
    result = loaded(folder.write(name, text.replace("\n", "\r\n").encode(encoding)))
    assert result.data == folder.load(SPEC).data
    assert not result.codes


@pytest.mark.parametrize(("field", "text"), [("openapi", "3.0.3"), ("swagger", "2.0")])
def test_version_as_a_number(folder: Folder, field: str, text: str) -> None:
    rest = "\ninfo: {title: Pets, version: '1'}\npaths: {}"
    result = folder.load(f"{field}: {text[:3]}{rest}")
    assert result.data == folder.load(f"{field}: '{text}'{rest}").data
    assert not result.codes


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *(
            (text, text)
            for text in ["on", "No", "6:45", "2024-01-01", "=", "007", "1_0"]
        ),
        *((text, text) for text in [".inf", "1e999"]),
        *[("true", True), ("~", None), ("1e3", 1000.0), ("-2", -2), ("0x1F", 31)],
        *[("'1'", "1"), ("!!str 1", "1"), ("!!int '1'", 1)],
        ("{200: a, 1.10: b, null: c}", {"200": "a", "1.10": "b", "null": "c"}),
    ],
)
def test_yaml_scalars(folder: Folder, written: str, value: Any) -> None:
    found = folder.load(f"{HEADER}x-value: {written}").data["x-value"]
    assert (found, type(found)) == (value, type(value))


def test_anchors_and_merge_keys(folder: Folder) -> None:
    text = "x-a: &a {p: 1, q: 1}\nx-b: &b {p: 2, r: 2}\nx-c: {q: 3, <<: [*a, *b]}"
    result = folder.load(f"{HEADER}paths: {{}}\n{text}")
    assert result.data["x-c"] == {"p": 1, "q": 3, "r": 2}
    assert not result.codes


def test_half_a_surrogate_pair_is_replaced(folder: Folder) -> None:
    result = folder.load(openapi(paths=post(summary="cut \ud83d")))
    assert result.operation["summary"] == "cut \ufffd"


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "paths:\n  /a: {get: {}}\n  /a: {put: {}}",
        HEADER + "paths:\n  /a: {get: {}}\npaths:\n  /a: {put: {}}",
        '{"openapi": "3.1.0", "paths": {"/a": {"get": {}}, "/a": {"put": {}}}}',
    ],
)
def test_a_repeated_path_keeps_every_operation(folder: Folder, text: str) -> None:
    result = folder.load(text)
    assert [each[0] for each in result.document.operations()] == ["GET", "PUT"]
    assert "#/paths/~1a" in result.places("duplicate-key")


def test_another_repeated_key_takes_its_last_value(folder: Folder) -> None:
    result = folder.load(HEADER + "x-a: 1\nx-a: 2")
    assert (result.data["x-a"], result.places("duplicate-key")) == (2, ["#/x-a"])


BOMB = "x-0: &a0 [x, x]\n" + "".join(
    f"x-{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)
TOWER = "x-0: &a0 []\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(300))
BAD_FILES = {
    "line 3, column 8": HEADER + "paths: ]",
    "line 2, column 11": '{"openapi": "3.1.0",\n"paths": [x]}',
    "line 3: this is not Unicode": HEADER.encode() + b"x-a: caf\xe9",
    "line 3: unacceptable character": HEADER + "x-a: \x01",
    "not tabs": HEADER + "paths:\n\t/a: {}",
    "HTML": "\n<!DOCTYPE html><title>Sign in: Pets</title>",
    "it is empty": "",
    "not an OpenAPI document": "name: pets",
    "version '4.0.0' is not supported": "openapi: 4.0.0",
    "second YAML document": HEADER + "---\na: 1",
    "key must be text": HEADER + "paths:\n  {id}: {}",
    "too long": HEADER + "x-a: " + "9" * 5000,
    "#/paths/~1a/get: this operation is defined twice": (
        HEADER + "paths:\n  /a: {get: {summary: A}}\n  /a: {get: {summary: B}}"
    ),
    "#/paths/~1a: this is a list": HEADER + "paths:\n  /a:\n  - get: {}",
    "inside its own anchor": HEADER + "x-a: &a [*a]",
    "aliases expand past": HEADER + BOMB,
    "limit of 200 levels. Move": HEADER + TOWER,
    "limit of 200 levels. Correct": HEADER + "x-a:\n" + "- " * 100_000,
    "line 3, column": HEADER + "x-a: " + "[" * 100_000,
    "nested over the limit": '{"a":' * 100_000,
}


@pytest.mark.parametrize("expected", BAD_FILES)
def test_bad_file(folder: Folder, expected: str) -> None:
    message = folder.refusal(BAD_FILES[expected])
    assert expected in message
    assert "api.yaml" in message


def test_nesting_just_under_the_limit(folder: Folder) -> None:
    schema: Any = {"type": "string"}
    for _ in range(limits.MAX_DEPTH - 5):
        schema = {"items": schema}
    result = folder.load(openapi(components={"schemas": {"Deep": schema}}))
    assert result.schemas["Deep"] == schema


def test_missing_file(folder: Folder) -> None:
    assert "nowhere.yaml: No such file" in refusal(str(folder.path / "nowhere.yaml"))


def test_size_limit(folder: Folder, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, "MAX_BYTES", 20)
    assert "over the limit of 20 bytes" in folder.refusal(SPEC)


def test_pointers_escape_and_unescape() -> None:
    pointer = child("#", "/a/{b} c", "~1", "", 0)
    assert pointer == "#/~1a~1{b} c/~01//0"
    assert segments(pointer) == ["/a/{b} c", "~1", "", "0"]
