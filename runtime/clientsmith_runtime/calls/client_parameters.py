"""Giving a call the parameters that its client holds, such as an account's ID."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..errors import ArgumentError
from ..operations import AnyCall, Parameter, argument_shapes
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import LiteralShape, Shape
from ..wire.untyped import UntypedText

_OPTIONS = {"header": "headers", "query": "query", "cookie": "cookies"}


def with_client_values(
    call: AnyCall, options: Mapping[str, Any], defaults: Mapping[str, Any]
) -> AnyCall:
    """Return a copy of a call, with the client's value wherever the call has none.

    The call itself is unchanged, since another client may run it too.
    """
    arguments = dict(call.arguments)
    for name, parameter in call.operation.parameters.items():
        if not parameter.from_client or arguments.get(name) is not None:
            continue
        shape = argument_shapes(call).get(name, ANY_SHAPE)
        value = options.get(parameter.from_client)
        if (stated := _stated_for_all(parameter, options)) is not None:
            if value not in (None, stated, defaults.get(parameter.from_client)):
                raise ArgumentError(
                    f"{call.name}: {parameter.name} has one value from the client's"
                    f" {parameter.from_client} and another from its"
                    f" {_OPTIONS[parameter.location]}; give only one"
                )
            value = UntypedText(stated) if isinstance(stated, str) else stated
        if isinstance(value, UntypedText):
            value = value.read_as(shape)
        if value is None and parameter.required:
            value = _only_choice(shape)
            if value is None:
                raise _missing(call, name, parameter.from_client)
        arguments[name] = value
    return replace(call, arguments=arguments)


def _stated_for_all(parameter: Parameter, options: Mapping[str, Any]) -> Any:
    """Return a parameter's value in the client's `headers`, `query` or `cookies`."""
    fold = str.lower if parameter.location == "header" else str
    given = options.get(_OPTIONS.get(parameter.location, "")) or {}
    return {fold(key): value for key, value in given.items()}.get(fold(parameter.name))


def _missing(call: AnyCall, name: str, keyword: str) -> ArgumentError:
    other = "" if keyword == name else f" {name}=..."
    error = ArgumentError(
        f"{call.name}: {name} is required; pass {keyword}=... to the client, or{other}"
        " to the call"
    )
    error.path = (name,)
    return error


def _only_choice(shape: Shape) -> Any:
    """Return the one value other than null that a shape allows, or else None."""
    options = [s for s in shape.alternatives() if s.json_types != {type(None)}]
    if len(options) != 1 or not isinstance(options[0], LiteralShape):
        return None
    values = [value for value in options[0].values if value is not None]
    return values[0] if len(values) == 1 else None
