"""The names that a spec gives for other SDK generators, in `x-` extensions."""

import re
from typing import Any

from clientsmith.analyze.resources.tags import Group
from clientsmith.analyze.resources.vocabulary import Words, split

_OVERRIDE = "x-speakeasy-name-override"


def stated_group(operation: dict[str, Any]) -> Group:
    """Return the group that an operation asks for, if any."""
    given = operation.get("x-fern-sdk-group-name") or operation.get("x-speakeasy-group")
    levels = given if isinstance(given, list) else [given]
    texts = [text for each in levels for text in _text(each).split(".")]
    return tuple(words for words in map(split, texts) if words)


def stated_method(operation: dict[str, Any], root: dict[str, Any]) -> Words:
    """Return the name that an operation asks for, or that the spec's `root` gives it."""
    for key in ("x-fern-sdk-method-name", _OVERRIDE):
        if words := split(_text(operation.get(key))):
            return words
    rules = root.get(_OVERRIDE)
    for rule in rules if isinstance(rules, list) else ():
        if isinstance(rule, dict) and _matches(rule.get("operationId"), operation):
            return split(_text(rule.get("methodNameOverride")))
    return ()


def stated_argument(parameter: dict[str, Any]) -> str:
    """Return the name that a parameter asks for, or "" if there is none."""
    return _text(parameter.get("x-fern-parameter-name") or parameter.get(_OVERRIDE))


def _matches(pattern: object, operation: dict[str, Any]) -> bool:
    given = operation.get("operationId")
    try:
        return bool(given and _text(pattern) and re.search(_text(pattern), given))
    except re.error:  # it was written for another language's expressions
        return False


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
