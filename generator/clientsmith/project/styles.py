"""The `pagination` key of an operation or a stream."""

from typing import Any

from clientsmith.spec.entries import Entry
from clientsmith_runtime.base.checks import UnknownOptionError
from clientsmith_runtime.errors import ConfigError
from clientsmith_runtime.paging.style_data import style_from


def read_style(entry: Entry) -> Any:
    """Return a style as data, or False for none. Raise InputError at a wrong line."""
    if entry.value is not False:
        try:
            style_from(entry.value)
        except UnknownOptionError as error:
            raise entry.mapping().get(error.option, entry).error(str(error)) from None
        except ConfigError as error:
            raise entry.error(str(error)) from None
    return entry.value
