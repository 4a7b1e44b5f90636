"""The names of arguments."""

import re
from typing import Any

from clientsmith import names
from clientsmith.analyze.resources.extensions import stated_argument

_OPERATORS = {
    "<": "lt",
    "<=": "lte",
    ">": "gt",
    ">=": "gte",
    "!=": "ne",
    "<>": "ne",
    "!": "not",
    "~": "like",
    "!~": "not_like",
}
# The brackets of `filter[<field>]` are no operator.
_COMPARISON = re.compile(r"([^<>]*\w\]?) ?\[?([<>!~=]+)\]?")


def argument_name(parameter: dict[str, Any]) -> str:
    """Return the name for a parameter, such as `date_sent_lt` for `DateSent<`."""
    text = stated_argument(parameter) or parameter["name"]
    if found := _COMPARISON.fullmatch(text):
        text = f"{found[1]} {_OPERATORS.get(found[2], '')}"
    return names.joined(names.words(text), "param")
