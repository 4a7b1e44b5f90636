"""Checking the options that users give.

Only `check_number` quotes the value in its message, since any other may be a secret.
"""

import math
from collections.abc import Collection, Iterable
from typing import Any, TypeVar

from ..errors import ConfigError

T = TypeVar("T")


class UnknownOptionError(ConfigError):
    """An option that does not exist. `option` is the name that was given."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Return the end of a message about an unknown name, or "" if none is similar."""
    import difflib

    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=cutoff)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""


def check_option_names(
    names: Iterable[str], known: Collection[str], owner: str = ""
) -> None:
    """Refuse a name that is not in `known`. `owner` is what takes these options."""
    for name in names:
        if name not in known:
            problem = f"there is no option {name!r}{did_you_mean(name, known)}"
            raise UnknownOptionError(f"{owner}: {problem}" if owner else problem, name)


def check_optional(setting: str, value: object, expected: type[T]) -> T | None:
    """Return `value` if it is None or of the expected class."""
    if value is None or isinstance(value, expected):
        return value
    actual = type(value).__name__
    raise ConfigError(f"{setting} must be a {expected.__name__}, not {actual}")


def check_bool(setting: str, value: object) -> None:
    """Refuse anything but True and False."""
    if not isinstance(value, bool):
        raise ConfigError(f"{setting} must be True or False")


def check_function(setting: str, value: object) -> None:
    """Refuse a value that is neither None nor callable."""
    if value is not None and not callable(value):
        raise ConfigError(f"{setting} must be a function")


def check_number(setting: str, value: Any, least: int = 0, whole: bool = False) -> None:
    """Refuse anything but a number that is `least` or more."""
    is_number = isinstance(value, int if whole else int | float)
    if not is_number or isinstance(value, bool) or math.isnan(value) or value < least:
        noun = "a whole number" if whole else "a number"
        raise ConfigError(f"{setting} must be {noun}, {least} or more, not {value!r}")


def check_text(setting: str, value: object) -> str:
    """Return `value` if it is a string of visible characters and spaces."""
    if not isinstance(value, str):
        raise ConfigError(f"{setting} must be a string, not {type(value).__name__}")
    if not value.isprintable():
        raise ConfigError(f"{setting} has a line break or another invisible character")
    return value


def check_secret(setting: str, value: object) -> str:
    """Return `value` if it is text that is neither empty nor padded with spaces."""
    text = check_text(setting, value)
    if not text or text != text.strip():
        raise ConfigError(f"{setting} is empty, or has a space at one end")
    return text
