"""Each shortcut for sound data gives what the general code gives."""

import datetime as dt
import gc
import json
import weakref
from random import Random
from typing import Literal

import pytest

from clientsmith_runtime import Model, ReadOnly
from clientsmith_runtime.paging.rows import build_sound_items
from clientsmith_runtime.schema.model_shapes import shape_of
from clientsmith_runtime.schema.shapes import ValidationContext
from clientsmith_runtime.wire.responses import decode_json
from tests.support import awkward


class Order(Model):
    total: int | float
    created: dt.datetime | None = None
    status: Literal["open"] | None = None


class StoredOrder(Order):
    id: ReadOnly[int | None] = None


def outcome(parse, *arguments):
    try:
        return repr(parse(*arguments))
    except ValueError as error:
        return str(error)


def test_a_body_is_read_or_refused_as_the_standard_library_does():
    choose = Random(1)
    for _ in range(3000):
        text = awkward.value(choose)
        if choose.random() < 0.3:
            at = choose.randrange(len(text))
            text = text[:at] + choose.choice(["", *',.-e0"\\\t']) + text[at + 1 :]
        body = text.encode(choose.choice(["utf-8"] * 8 + ["utf-8-sig", "utf-16"]))
        assert outcome(decode_json, body, None) == outcome(json.loads, body), text


@pytest.mark.parametrize("model", [Order, StoredOrder])
def test_only_rows_without_drift_are_built_in_bulk(model):
    choose, shape, built = Random(2), shape_of(model), 0
    sound = {"id": 1, "total": 2, "created": "2024-01-01T00:00:00Z", "status": "open"}

    def row():
        key, other = choose.choice(list(sound)), json.loads(awkward.value(choose, 1))
        lacking = {name: value for name, value in sound.items() if name != key}
        return choose.choice([sound] * 6 + [sound | {key: other}, lacking, other])

    for _ in range(300):
        rows, context = [row() for _ in range(4)], ValidationContext()
        items = build_sound_items(shape, rows)
        expected = [shape.read(row, context) for row in rows[: len(items)]]
        assert repr(items) == repr(expected) and not context.problems
        built += len(items)
    assert 300 < built < 1200


def test_drift_does_not_leave_a_response_to_the_garbage_collector():
    def read_and_forget():
        response = Order(total=1)
        shape_of(Order).read({"total": "many"}, ValidationContext())
        return weakref.ref(response)

    read_and_forget()
    gc.disable()
    try:
        assert read_and_forget()() is None
    finally:
        gc.enable()
