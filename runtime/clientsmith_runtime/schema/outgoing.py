"""The JSON data that an argument is sent as, where that depends on its place.

A model that is one of a union's members needs its tag, and a dict its required constants.
A Decimal is a number or a string, and a timedelta is text, as the schema has it.
"""

import datetime as dt
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any

from . import shapes
from .decimals import LongNumber, from_decimal
from .durations import DurationShape
from .json_data import items_of, to_json_data
from .markers import Exact
from .member_choice import is_guessed, settles_member
from .model_shapes import ANY_SHAPE, ObjectShape, object_shape
from .shapes import Discriminator, Shape, ValidationContext, mapping_of
from .unions import UnionShape

_Place = tuple[Shape, ...]
"""The shapes that a value may have. There are several inside an undecided union."""


def to_request_data(value: Any, shape: Shape | None) -> Any:
    """Return `value` as the JSON data to send. It may hold files and Decimals."""
    return _convert(value, (shape or ANY_SHAPE,), is_settled=True)


def _convert(value: Any, place: _Place, is_settled: bool) -> Any:
    """Constants are filled in only if every union around the value `is_settled`."""
    if isinstance(value, Decimal | Exact):
        return _convert_decimal(
            value.digits if isinstance(value, Exact) else value, place
        )
    if isinstance(value, dt.timedelta):
        durations = (s for s in _options(place) if isinstance(s, DurationShape))
        return next((shape.text_of(value) for shape in durations), value)
    if (items := items_of(value)) is not None:
        arrays = [s for s in _options(place) if isinstance(s, shapes.ArrayShape)]
        is_settled = is_settled and settles_member(arrays, value)
        return [
            (
                item
                if _is_plain(item)
                else _convert(item, _at_index(arrays, n), is_settled)
            )
            for n, item in enumerate(items)
        ]
    if (data := mapping_of(value)) is None:
        return to_json_data(value)
    options, tags = _options(place), {}
    if hasattr(type(value), "__additional__"):
        # To send the tag of a guessed class could change what the data means.
        if not is_guessed(value):
            tags = _tags(type(value), place)  # type: ignore[arg-type]
        models = tuple(s.model for s in options if isinstance(s, ObjectShape))
        if isinstance(value, models) or ANY_SHAPE in options:
            options = (object_shape(type(value)),)
    inner = [key for key, item in data.items() if not _is_plain(item)]
    is_own = isinstance(value, tuple(getattr(s, "model", ()) for s in options))
    options = _named(tuple(s for s in options if dict in s.json_types), place, data)
    is_settled = is_own or (is_settled and settles_member(options, data))
    options = _likeliest(options, data)
    if is_settled and not is_own and options and isinstance(options[0], ObjectShape):
        tags = tags | options[0].fixed
    converted = {k: _convert(data[k], _at_key(options, k), is_settled) for k in inner}
    return {k: v for k, v in tags.items() if k not in data} | {**data, **converted}


def _is_plain(value: Any) -> bool:
    return value is None or type(value) in (str, int, float, bool)


@lru_cache(maxsize=1024)
def _reach(place: _Place) -> _Place:
    """Return the shapes of a place, and all that are behind its unions and wrappers."""
    found = list(place)
    for shape in found:
        inner = [shape.inner] if isinstance(shape, shapes.WrapperShape) else []
        found += [s for s in getattr(shape, "members", inner) if s not in found]
    return tuple(found)


@lru_cache(maxsize=1024)
def _options(place: _Place) -> _Place:
    return tuple(dict.fromkeys(s for shape in place for s in shape.alternatives()))


def _named(options: _Place, place: _Place, data: Mapping[str, Any]) -> _Place:
    """Return the options that the object's tag names, or else all of them."""
    for union in _reach(place) if len(options) > 1 else ():
        if isinstance(union, UnionShape) and union.discriminator:
            named = union.discriminator.pick(data)
            options = _options((named,)) if named else options
    return options


def _likeliest(options: _Place, data: Mapping[str, Any]) -> _Place:
    """Return the options that the object may fit, each as the subclass that it names."""
    if len(options) > 1:
        options = tuple(s for s in options if not s.estimate_fit(data)[0]) or options
    return tuple(
        s.pick_variant(data) if isinstance(s, ObjectShape) else s for s in options
    )


def _at_index(arrays: Sequence[shapes.ArrayShape], index: int) -> _Place:
    return tuple(dict.fromkeys(each.item_at(index) for each in arrays)) or (ANY_SHAPE,)


def _at_key(options: _Place, key: str) -> _Place:
    found = []
    for each in options:
        if isinstance(each, ObjectShape):
            prop = each.properties.get(key)
            found.append(prop.shape if prop else each.additional)
        elif isinstance(each, shapes.MapShape):
            found.append(each.item)
    return tuple(dict.fromkeys(filter(None, found))) or (ANY_SHAPE,)


def _fits(place: _Place, value: Any) -> bool:
    trials = [(shape, ValidationContext()) for shape in place]
    for shape, trial in trials:
        shape.read(value, trial)
    return any(not trial.problems for _, trial in trials)


def _convert_decimal(value: Decimal, place: _Place) -> int | str | Decimal:
    number, text = from_decimal(value), format(value, "f")
    options = _options(place)
    json_types = {each for option in options for each in option.json_types}
    if float in json_types:
        # Most servers read a number as a double, so a longer one is safer as a string.
        is_long = isinstance(number, LongNumber) and ANY_SHAPE not in options
        return text if is_long and _fits(place, text) else value
    if int in json_types and isinstance(number, int):
        return int(number)
    return text if str in json_types else value


@lru_cache(maxsize=1024)
def _tags(model: type[Any], place: _Place) -> dict[str, Any]:
    """Return the properties by which a server tells `model` from the others here."""
    own = object_shape(model)
    parents = [object_shape(c) for c in model.__mro__ if vars(c).get("__variants__")]
    unions = [s for s in _reach(place) if isinstance(s, UnionShape)]
    rivals = [s for s in _options(place) if isinstance(s, ObjectShape)]
    is_member = issubclass(model, tuple(rival.model for rival in rivals))
    tags = dict(_distinct_constants(own, rivals)) if is_member else {}
    for holder in (*parents, *unions):
        if discriminator := getattr(holder, "discriminator", None):
            values = _tag_values(own, discriminator)
            tags |= {discriminator.key: values[0]} if len(values) == 1 else {}
    read_only = {own.wire_names[name] for name in own.read_only}
    return {key: value for key, value in tags.items() if key not in read_only}


def _allowed(model: ObjectShape, key: str) -> list[Any]:
    """Return the values that a property allows, or none if they are not listed."""
    options = (
        _options((model.properties[key].shape,)) if key in model.properties else ()
    )
    listed = [s for s in options if s.json_types != {type(None)}]
    if len(listed) == 1 and isinstance(listed[0], shapes.LiteralShape):
        return [value for value in listed[0].values if value is not None]
    return []


def _distinct_constants(
    own: ObjectShape, rivals: list[ObjectShape]
) -> Iterator[tuple[str, Any]]:
    """Yield each property that has one possible value, and other values in a rival."""
    for key in own.constants:
        value, *more = _allowed(own, key) or [None, None]
        others = filter(None, (_allowed(rival, key) for rival in rivals))
        if not more and any(value not in values for values in others):
            yield key, value


def _tag_values(own: ObjectShape, discriminator: Discriminator) -> list[Any]:
    """Return the values that name the model's class, or else its nearest base class."""
    named: dict[type, list[str]] = {}
    for tag, variant in discriminator.variants.items():
        for each in _options((variant,)):
            named.setdefault(getattr(each, "model", Shape), []).append(tag)
    tags = next((named[cls] for cls in own.model.__mro__ if cls in named), [])
    tags = [tag for tag in tags if tag in discriminator.implied] or tags
    place, values = _at_key((own,), discriminator.key), []
    for tag in tags:
        if _fits(place, tag):
            values.append(tag)
        else:
            with suppress(ValueError):  # A tag that is no string is written as JSON.
                values += [json.loads(tag)] if _fits(place, json.loads(tag)) else []
    return values
