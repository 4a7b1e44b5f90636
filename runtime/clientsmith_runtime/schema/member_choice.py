"""Choosing among the members of a union by a tag, or by how well each fits.

Each member that is tried meets the unions inside it again. Their results are cached
while the outermost one is read, or the work would double with each level.
"""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from decimal import Decimal
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from . import pydantic_compat as compat
from .json_data import items_of
from .shapes import (
    WRONG_CONSTANT,
    Discriminator,
    LiteralShape,
    ModelShape,
    Problem,
    Shape,
    ValidationContext,
    mapping_of,
)

T = TypeVar("T")
_Reading = tuple[Any, list[Problem]]
_NEAREST = "The nearest member of the union is"

# A ValidationContext cannot carry the cache, because pydantic may stand between a union
# and those inside it.
_cache: ContextVar[dict[Any, tuple[Any, Any]]] = ContextVar("unions")


def _cached(key: Any, value: Any, compute: Callable[[], T]) -> T:
    cache, key = _cache.get({}), (key, id(value))
    if key not in cache:
        token = _cache.set(cache)
        try:
            # The entry keeps `value` alive, so that no other object gets its id.
            cache[key] = compute(), value
        finally:
            _cache.reset(token)
    return cast(T, cache[key][0])


def estimate_best(union: Shape, members: list[Shape], value: Any) -> tuple[int, int]:
    """Return the best of the members' estimates for `value`."""
    if len(members) == 1:
        return members[0].estimate_fit(value)
    fits = (member.estimate_fit(value) for member in members)
    return _cached(union, value, lambda: min(fits, key=lambda fit: (fit[0], -fit[1])))


def settles_member(members: Sequence[Shape], value: Any) -> bool:
    """Return whether a value's JSON type and its constants leave only one member."""
    json_type = dict if items_of(value) is None else list
    members = [each for each in members if json_type in each.json_types]
    if len(members) < 2:
        return True
    best, second, *_ = sorted(each.estimate_fit(value)[0] for each in members)
    return best == 0 and second >= WRONG_CONSTANT


def read(
    union: Shape,
    discriminator: Discriminator | None,
    members: list[Shape],
    value: Any,
    context: ValidationContext,
) -> Any:
    """Read `value` as the member that its tag names, or else that fits best."""
    is_taggable = context.request or isinstance(value, Mapping)
    data = mapping_of(value) if discriminator and is_taggable else None
    if discriminator and data is not None and not _is_member(union, value):
        start = len(context.problems)
        if variant := discriminator.pick(data):
            value = variant.read(value, context)
            if context.request:
                _name_member(variant, context.problems[start:])
            return value
        # An unknown tag is reported. A response's member is then chosen by its fit.
        if (tag := discriminator.key) in data:
            known_tags = LiteralShape(list(discriminator.variants))
            context.read_child(tag, known_tags, data[tag])
            if context.request and len(context.problems) > start:
                return value
    if len(members) == 1:
        return members[0].read(value, context)
    mode = context
    if context.request and not context.is_undecided:
        mode = replace(context, is_undecided=not settles_member(members, value))
    key = union, mode.request, mode.fail_fast, mode.is_undecided
    result, problems = _cached(key, value, lambda: _try(union, members, value, mode))
    context.problems += [replace(p, steps=list(p.steps)) for p in problems]
    is_new_model = result is not value and hasattr(type(result), "__additional__")
    if is_new_model and (discriminator or _lacks_tag(union, result, value)):
        compat.put_set_names(result, _UntaggedNames(compat.get_set_names(result)))
    return result


class _UntaggedNames(set[str]):
    """The names that are set in a model whose class was guessed without a tag.

    Unlike a private attribute, this mark leaves the model equal to one without it.
    """


def _lacks_tag(union: Shape, model: Any, source: Any) -> bool:
    data = mapping_of(source) or {}
    own = (each for each in _models_in(union) if isinstance(model, each.model))
    return any(each.constants.keys() - data.keys() for each in own)


def is_guessed(model: Any) -> bool:
    """Return whether a union chose the model's class by fit, and not by a tag."""
    return isinstance(compat.get_set_names(model), _UntaggedNames)


def _models_in(shape: Shape) -> list[ModelShape]:
    return [each for each in shape.alternatives() if isinstance(each, ModelShape)]


def _is_member(union: Shape, value: Any) -> bool:
    models = _models_in(union) if isinstance(value, BaseModel) else []
    return any(isinstance(value, each.model) for each in models)


def _read(shape: Shape, value: Any, mode: ValidationContext) -> _Reading:
    trial = ValidationContext(mode.request, mode.fail_fast, [], mode.is_undecided)
    return shape.read(value, trial), trial.problems


def _try(
    union: Shape, members: list[Shape], value: Any, mode: ValidationContext
) -> _Reading:
    """Try the members from the likeliest on, until one reads without a problem."""
    if isinstance(value, Decimal):  # It becomes a string only where no number fits.
        members = sorted(members, key=lambda member: str in member.json_types)
    if _is_member(union, value):  # It is not taken for another model with its keys.
        members = [m for m in members if _is_member(m, value) or not _models_in(m)]
    fits = [(member.estimate_fit(value), member) for member in members]
    # Members without a penalty come first, then those that know most properties.
    fits.sort(key=lambda pair: (pair[0][0] > 0, pair[0][0] - pair[0][1]))
    failures: list[_Reading] = []
    for (penalty, _), member in fits:
        if penalty and failures:
            break
        result, problems = _read(member, value, mode)
        if not problems:
            return result, []
        failures.append((result, problems))
    if mode.request and (nearest := _read_nearest(union, value, mode)):
        return nearest
    # A member that at least accepts the value's type gives the most useful report.
    for result, problems in failures:
        if problems[0].steps or problems[0].kind != "wrong_type":
            return result, problems
    trial = ValidationContext()
    return trial.add_wrong_type(union.describe(), value), trial.problems


def _read_nearest(union: Shape, value: Any, mode: ValidationContext) -> _Reading | None:
    """Return the problems of an object as the model that it was most likely meant for."""
    models, data = _models_in(union), mapping_of(value)
    if data is None or len(models) < 2:
        return None
    nearest = min(models, key=lambda model: _distance(model, value, data))
    result, problems = _read(nearest, value, mode)
    _name_member(nearest, problems)
    return (result, problems) if problems else None


def _distance(model: ModelShape, value: Any, data: Mapping[str, Any]) -> Any:
    """Rank a model by the value's class, then by its tags, then by its other keys."""
    penalty, known = model.estimate_fit(value)
    tags = sum(
        -1 if _read(model.constants[key], data[key], ValidationContext(True))[1] else 1
        for key in model.constants.keys() & data.keys()
    )
    return not isinstance(value, model.model), -tags, penalty - known


def _name_member(member: Shape, problems: list[Problem]) -> None:
    """Say in each problem which model it is a problem for, unless an inner union has."""
    for problem in problems if len(_models_in(member)) == 1 else ():
        if not any(note.startswith(_NEAREST) for note in problem.notes):
            name = _models_in(member)[0].model.__name__
            problem.notes = (f"{_NEAREST} {name}.", *problem.notes)
