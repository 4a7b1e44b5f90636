"""Filling in the placeholders of a server's URL."""

from collections.abc import Mapping

from ..base.checks import did_you_mean
from ..errors import ConfigError
from ..operations import Api, Server


def fill_variables(server: Server, values: Mapping[str, str], api: Api) -> str:
    """Return a server's URL with the caller's values, or else the spec's defaults."""
    url = server.url
    for name, default in server.variables.items():
        value, choices = values.get(name, default), server.choices.get(name)
        if name in values and choices and value not in choices:
            raise ConfigError(f"server_variables: {name} must be one of {choices}")
        url = url.replace(f"{{{name}}}", value)
    for name in values.keys() - api.variables:
        hint = did_you_mean(name, api.variables)
        raise ConfigError(f"server_variables: no server has {name!r}{hint}")
    return url
