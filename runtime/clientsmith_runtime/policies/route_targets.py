"""Checking what a `ReadAs` route is to read a response as."""

import re
from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from ..errors import ConfigError


def check_target(target: Any) -> None:
    """Refuse what is neither a status nor a type that pydantic can read."""
    if not _is_readable(target):
        raise ConfigError(
            "ReadAs takes a type that pydantic can read, or a status such as 200,"
            f" '4XX' or 'default', not {target!r}"
        )


def _is_readable(target: Any) -> bool:
    if isinstance(target, int | str):
        return bool(re.fullmatch(r"[1-5](\d\d|XX)|default", str(target)))
    try:
        TypeAdapter(target)
    except PydanticUserError:
        return False
    return True
