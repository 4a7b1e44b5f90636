"""A string that a regular expression may match. Whoever uses it checks that it does."""

import importlib
import re
import string
import warnings
from typing import Any

# The standard library has no public way to take a pattern apart.
_PARSER = importlib.import_module("re._parser")
_ALPHABET = string.ascii_letters + "1234567890" + string.punctuation + " "
_CLASSES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_LONGEST = 1000


def sample(pattern: str, length: int = 0) -> str | None:
    """Repeats grow towards `length`. None if Python cannot read the pattern."""
    pattern = re.sub(r"\\p\{N\w*\}", r"\\d", pattern)
    pattern = re.sub(r"\\p\{\w+\}", r"\\w", pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = _PARSER.parse(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))
    except (re.error, OverflowError, RecursionError):
        return None
    texts = (_text(parsed, extra) for extra in range(min(length, _LONGEST) + 1))
    return next((text for text in texts if len(text) >= length), _text(parsed, 0))


def _text(parsed: Any, extra: int) -> str:
    return "".join(_piece(str(kind), item, extra) for kind, item in parsed)[:_LONGEST]


def _piece(kind: str, item: Any, extra: int) -> str:
    if kind == "LITERAL":
        return chr(item)
    if kind in ("ANY", "NOT_LITERAL"):
        return "b" if item == ord("a") else "a"
    if kind == "IN":
        return _member([(str(name), value) for name, value in item])
    if kind == "BRANCH":
        return _text(item[1][0], extra)
    if kind == "SUBPATTERN":
        return _text(item[-1], extra)
    if kind.endswith("_REPEAT"):
        least, most, repeated = item
        count: int = min(max(least, 1) + extra, most, _LONGEST)
        return _text(repeated, 0) * count
    return ""


def _member(rules: list[tuple[str, Any]]) -> str:
    is_negated = rules[0][0] == "NEGATE"
    own = [
        chr(v if k == "LITERAL" else v[0])
        for k, v in rules
        if k in ("LITERAL", "RANGE")
    ]
    found = (
        character
        for character in (*_ALPHABET, *own)
        if any(_covers(*rule, character) for rule in rules) != is_negated
    )
    return next(found, "")


def _covers(kind: str, value: Any, character: str) -> bool:
    if kind == "CATEGORY":
        is_in = re.match(_CLASSES[str(value).rpartition("_")[2]], character)
        return bool(is_in) != ("_NOT_" in str(value))
    low, high = value if kind == "RANGE" else (value, value)
    return kind != "NEGATE" and bool(low <= ord(character) <= high)
