"""Checks a bundled spec against the OpenAPI specification."""

import json
import textwrap
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jsonschema_rs

from clientsmith.spec import flaws
from clientsmith.spec.grammar import Kind, walk
from clientsmith.spec.pointers import Json, child, is_reference
from clientsmith.spec.trail import Trail

_MESSAGE_WIDTH = 240


def validate(data: Json, version: str, trail: Trail, *, strict: bool) -> None:
    """Warn of each breach of OpenAPI's schema and, if `strict`, of its other rules."""
    findings = [*_schema_violations(data, version)]
    if strict:
        findings += _rule_violations(data, version)
    for pointer, message in findings:
        trail.warn(
            flaws.INVALID_SPEC, pointer, textwrap.shorten(message, _MESSAGE_WIDTH)
        )


@cache
def _schema_validator(version: str) -> Any:
    # Importing openapi-spec-validator takes far longer than this whole check.
    resource = f"openapi_spec_validator/resources/schemas/v{version}/schema.json"
    path = Path(str(distribution("openapi-spec-validator").locate_file(resource)))
    return jsonschema_rs.validator_for(
        json.loads(path.read_bytes()), validate_formats=False, mask="The value"
    )


def _schema_violations(data: Json, version: str) -> Iterator[tuple[str, str]]:
    for error in _schema_validator(version).iter_errors(data):
        for cause in _causes(error):
            yield child("#", *cause.instance_path), f"{cause.message}."


def _causes(error: Any) -> list[Any]:
    """For "matches no alternative", the errors of the alternative that comes closest."""
    alternatives = getattr(error.kind, "context", None)
    if not alternatives or not all(alternatives):
        return [error]

    def distance(errors: list[Any]) -> tuple[bool, int, int]:
        is_reference_form = any(map(_lacks_reference, errors))
        depth = min(len(each.instance_path) for each in errors)
        return is_reference_form, -depth, len(errors)

    return [
        cause for each in min(alternatives, key=distance) for cause in _causes(each)
    ]


def _lacks_reference(error: Any) -> bool:
    is_missing = isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required)
    return is_missing and error.kind.property == "$ref"


class _NoFetching(dict[str, Any]):
    """Handles every URL scheme, because the validator fetches any that has no handler."""

    def __contains__(self, scheme: object) -> bool:
        return True

    def __missing__(self, scheme: str) -> Any:
        raise LookupError("references are not fetched during validation")


def _rule_violations(data: Json, version: str) -> Iterator[tuple[str, str]]:
    """What the schema cannot express: unique ids, defaults that fit, and so on."""
    import openapi_spec_validator as library
    from jsonschema_path import SchemaPath

    validator = {
        "2.0": library.OpenAPIV2SpecValidator,
        "3.0": library.OpenAPIV30SpecValidator,
        "3.1": library.OpenAPIV31SpecValidator,
        "3.2": library.OpenAPIV32SpecValidator,
    }[version]
    copy = json.loads(json.dumps(data))
    pointers = {}
    for node, kind, pointer in walk(copy):
        pointers[id(node)] = pointer
        if kind is Kind.SCHEMA:
            node.pop("$id", None)  # every reference is relative to the document now
        if is_reference(node):
            node["$ref"] = quote(node["$ref"], safe="#/~$")
    root = SchemaPath.from_dict(
        copy, handlers=_NoFetching(), resolved_cache_maxsize=128
    )
    try:
        for error in validator(root).root_validator(root):
            place = pointers.get(id(error.schema)) or pointers.get(id(error.instance))
            yield place or "#", f"{error.message}."
    except Exception as error:  # it assumes a well-formed spec, and fails in many ways
        yield "#", f"The full check could not finish: {type(error).__name__}: {error}"
