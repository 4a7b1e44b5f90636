"""Finding a failure that a server reports in a response with status 200."""

import re
from typing import Any

from .envelope import has_value
from .vocabulary import is_named

_ERROR_FIELDS = "errors?|error(code|type|message|msg|messages)|fault|exception"
_SUCCESS = re.compile(r"ok|success(ful)?|no.?error|0+|20\d", re.IGNORECASE)


def find_errors(body: Any) -> dict[str, Any]:
    """Return the fields at the top of a body that report an error."""
    fields = body.items() if isinstance(body, dict) else ()
    return {name: value for name, value in fields if _is_error(name, value)}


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
