"""Finding a failure that a server reports in a response with status 200."""

import json
import re
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from ..messages.describing import mask_excerpt
from ..schema.json_data import KeyPath
from .envelope import has_value
from .paths import EACH, steps_of
from .vocabulary import is_named

_ERROR_FIELDS = "errors?|error(code|type|message|msg|messages)|fault|exception"
_SUCCESS = re.compile(r"ok|success(ful)?|no.?error|0+|20\d", re.IGNORECASE)


def find_errors(body: Any) -> dict[str, Any]:
    """Return the fields at the top of a body that report an error."""
    fields = body.items() if isinstance(body, dict) else ()
    return {name: value for name, value in fields if _is_error(name, value)}


def describe_errors(body: Any, items: KeyPath, secrets: Iterable[str]) -> str | None:
    """Return a warning of the errors in the objects on the way to the rows, if any."""
    errors: dict[str, Any] = {}
    for step in takewhile(lambda step: step != EACH, steps_of(items)):
        errors |= {name: v for name, v in find_errors(body).items() if name != step}
        body = body.get(step) if isinstance(body, dict) else None
    if not errors:
        return None
    text = json.dumps(errors, ensure_ascii=False, default=str).encode(errors="replace")
    return (
        "the server reports an error beside the rows, so some may be missing:"
        f" {mask_excerpt(text, secrets)}"
    )


def _is_error(name: str, value: Any) -> bool:
    if is_named(name, "ok|success"):
        return value is False
    if is_named(name, "meta(data)?"):
        return bool(find_errors(value))
    if not is_named(name, _ERROR_FIELDS) or not has_value(value):
        return False
    # A number of errors is a statistic, and an error object may say that there is none.
    if type(value) is int and is_named(name, "errors"):
        return False
    return not is_success(value.get("code") if isinstance(value, dict) else value)


def is_success(status: Any) -> bool:
    """Return whether a status or a code in a body says that all went well."""
    return bool(_SUCCESS.fullmatch(str(status)))


def has_failed(body: Any) -> bool:
    """Return whether a body without rows reports a failure.

    Beside rows, a status may be that of something else, such as the job that made them.
    """
    fields = body.items() if isinstance(body, dict) else ()
    statuses = {
        str(value).lower() for name, value in fields if name.lower() == "status"
    }
    return bool(find_errors(body) or statuses & {"error", "fail", "failed"})
