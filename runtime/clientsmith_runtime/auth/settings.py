"""Checking the settings that several credentials take, and applying a placement."""

import re
from typing import Any

from ..base.checks import check_secret
from ..base.urls import has_userinfo, origin_of
from ..errors import ConfigError
from ..messages.request import Request
from ..policies.credentials import Placement


def without_none(**settings: Any) -> dict[str, Any]:
    """Return the settings whose values are not None."""
    return {name: value for name, value in settings.items() if value is not None}


def check_place_name(setting: str, name: str) -> None:
    """Refuse a bad name for a header, a query parameter or a cookie."""
    check_secret(setting, name)
    # The message leaves the name out, since it may be a whole line such as "Key: secret".
    if setting.endswith("header") and not re.fullmatch(r"[-\w.$]+", name, re.ASCII):
        raise ConfigError(f"{setting} must be the name of a header, and only that")


def check_url(setting: str, url: str, *, whole: bool = False) -> None:
    """Refuse anything but an HTTP URL or, unless it must be `whole`, a path."""
    if not origin_of(check_secret(setting, url)) and (whole or url[0] != "/"):
        expected = "a whole URL" if whole else "a URL, or start with /"
        raise ConfigError(f"{setting} must be {expected}")
    if has_userinfo(url):
        raise ConfigError(
            f"{setting} holds a user or password, which would not be sent"
        )


def with_separator(prefix: str) -> str:
    """Add a space to a prefix that ends in a word, such as "Token"."""
    return f"{prefix} " if prefix[-1:].isalnum() else prefix


def place_secret(request: Request, placement: Placement, secret: str) -> None:
    """Put a secret, after its prefix, in a header, the query or a cookie."""
    value = placement.prefix + secret
    if placement.header:
        request.headers[placement.header] = value
    elif placement.query:
        # A link that echoes the field is known by its whole value.
        request.secrets.add(value)
        request.set_query(placement.query, value)
    elif placement.cookie:
        request.set_cookie(placement.cookie, value)
