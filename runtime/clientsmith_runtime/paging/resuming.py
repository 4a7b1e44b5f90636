"""Choosing the style in which a checkpoint goes on: the one that it began with."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..errors import ConfigError, PaginationError
from ..operations import Operation
from ..schema.model_shapes import ObjectShape, shape_of
from ..schema.shapes import Shape
from .checkpoints import Checkpoint
from .page import Plan
from .paths import path_from
from .protocol import Style, parameter_name
from .requests import PageRequests
from .rules import Rules
from .style_data import style_from
from .styles import (
    Auto,
    BuiltIn,
    Cursor,
    LastId,
    LinkHeader,
    NextUrl,
    Offset,
    PageNumber,
    common_settings,
)
from .vocabulary import BACKWARD, is_named

_MAX_DEPTH = 3


def rules_to_resume(
    checkpoint: Checkpoint, plan: Plan, rules: Rules, requests: PageRequests
) -> Rules:
    """Return the rules for a checkpoint's style, given those for the plan's.

    The endpoint's own style may have changed when the client was generated again, so it
    gives way to the checkpoint's. So does `Auto`. Any other is the caller's choice.

    Raises:
        PaginationError: The checkpoint's style cannot be used.
    """
    operation = plan.call.operation
    styles: Iterator[Style] = iter([plan.style])
    if plan.style is operation.pagination or isinstance(plan.style, Auto):
        styles = _candidates(checkpoint, rules, operation, requests)
    for style in styles:
        found = Rules(style, requests, is_reversed=plan.is_reversed)
        if checkpoint.style in (None, found.digest):
            return found
    if checkpoint.position.request is None:
        return rules
    raise PaginationError(
        "this checkpoint is for another pagination style or direction;"
        " put `.using(style)` of the old one, or `.backwards()`, before `.resume`"
    )


def _candidates(
    checkpoint: Checkpoint, rules: Rules, operation: Operation, requests: PageRequests
) -> Iterator[Style]:
    current = rules.given
    if checkpoint.format == 1 and operation.earlier_pagination:
        yield operation.earlier_pagination
    try:
        stored = checkpoint.style_data and style_from(checkpoint.style_data)
    except ConfigError:
        raise PaginationError("this checkpoint's style cannot be read") from None
    # The current style comes first where it pages the same list, as it may have gained
    # a setting that mends whatever stopped the run.
    if not stored or stored.items == current.items:
        yield current
    if stored:
        names = ("key", "end_statuses")
        mended = {n: v for n in names if (v := getattr(current, n, None)) is not None}
        yield replace(stored, **mended)
    # A call with a backwards bound went the wrong way in format 1, and must not go on so.
    is_recoverable = checkpoint.format == 1 and current.items and not rules.is_backwards
    if is_recoverable and isinstance(current, BuiltIn):
        yield from _possible_styles(checkpoint, current, operation, requests)


def _possible_styles(
    checkpoint: Checkpoint,
    current: BuiltIn,
    operation: Operation,
    requests: PageRequests,
) -> Iterator[BuiltIn]:
    """Yield each style that the spec allows, since format 1 holds only a digest."""
    request = checkpoint.position.request
    common = common_settings(current)
    paths = [
        path_from(keys)
        for shape in operation.success.values()
        for keys in _declared_keys(shape)
    ]
    if operation.reply_headers:
        headers = _declared_keys(shape_of(operation.reply_headers))
        paths += [f"header:{keys[0]}" for keys in headers]
    yield LinkHeader(**common)
    for path in paths:
        yield NextUrl(url=path, method=request.method if request else None, **common)
    for parameter in [*(request.values if request else ()), *requests.parameters]:
        if not is_named(parameter_name(parameter), BACKWARD):
            for style in (Offset, PageNumber, LastId):
                yield style(param=parameter, **common)
            for path in paths:
                yield Cursor(param=parameter, cursor=path, **common)


def _declared_keys(shape: Shape, keys: tuple[str, ...] = ()) -> Iterator[list[str]]:
    """Yield the keys of each declared field, except those that lead backwards."""
    for option in shape.alternatives() if len(keys) < _MAX_DEPTH else ():
        properties = option.properties if isinstance(option, ObjectShape) else {}
        for name, declared in properties.items():
            if name and not is_named(name, BACKWARD):
                yield [*keys, name]
                yield from _declared_keys(declared.shape, (*keys, name))
