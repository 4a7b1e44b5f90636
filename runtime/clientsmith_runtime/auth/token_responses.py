"""Reading a token server's responses, without showing their secrets in errors."""

import re
from typing import Any
from urllib.parse import parse_qsl

from ..base.checks import check_secret
from ..base.masking import scrub
from ..errors import AuthError, ConfigError
from ..messages.response import (
    AnyResponse,
    DecodeError,
    context_of,
    decode_body,
    describe,
)

# Errors list the names of a form's fields. An HTML page or a padded base64 token must
# therefore not pass for a form, or its secret would be shown as a name.
_START_OF_FORM = re.compile(r'[^\s<"=]+=[^=:]')


def data_of(response: AnyResponse) -> Any:
    """Return the body as data, or None if it cannot be read.

    Token servers answer in JSON, XML or a form, and do not always say which.
    """
    try:
        data, _ = decode_body(response)
        if isinstance(data, str | bytes):
            text = response.text.strip()
            if text.startswith("{"):
                return response.json()
            return dict(parse_qsl(text)) if _START_OF_FORM.match(text) else None
    except DecodeError:
        return None
    return data


def fields_of(response: AnyResponse) -> dict[str, Any]:
    """Return the fields of the body, which are none unless it is an object or a form."""
    data = data_of(response)
    return data if isinstance(data, dict) else {}


def require_field(response: AnyResponse, name: str) -> dict[str, Any]:
    """Return all the fields of a success that has a value for `name`, or raise."""
    fields = fields_of(response)
    if not response.ok or not fields.get(name):
        raise login_error(response, name)
    return fields


def login_error(response: AnyResponse, missing: str) -> AuthError:
    """Return the error for a response that is a failure, or that lacks `missing`."""
    problem = ""
    if response.status < 400:
        # The body is not quoted, since it may hold the token under an unknown name.
        fields, response.content = fields_of(response), b""
        problem = (
            f"the reply has no {missing} (it has: {', '.join(fields) or 'no fields'})"
        )
        if reason := fields.get("error_description") or fields.get("error"):
            problem += f"; {scrub(str(reason), context_of(response).secrets)!r:.300}"
    return AuthError(f"the login failed: {describe(response, problem)}")


def check_token(value: object) -> str:
    """Return a server's token as text, or raise AuthError if it could not be sent."""
    try:
        return check_secret("the server's token", str(value).strip())
    except ConfigError as error:
        raise AuthError(str(error)) from None
