"""Random streams, cut into random chunks."""

import json
import random
from contextlib import suppress

from clientsmith_runtime import Event
from clientsmith_runtime.schema.model_shapes import ANY_SHAPE
from clientsmith_runtime.wire.event_reader import EventReader
from clientsmith_runtime.wire.events import ReportedFailure
from clientsmith_runtime.wire.json_reader import JsonReader
from clientsmith_runtime.wire.records import RecordReader
from tests.support.fuzzing import seeds

SEEDS = seeds(400)
NO_LIMIT = 10**6
# Most of these mean something to one of the parsers, or to `str.splitlines`.
PIECES = [*'a é😀:"\\{}[],\t\x0b\x0c\x1c\x85\u2028\ufeff', "data:", "error", "null"]
NOISE = [*(piece.encode() for piece in PIECES), b"\r", b"\n", b"\n\n", b"\x1e", b"\0"]
NOISE += [b"\xff", b"\xc3", b"event:", b"id:", b"retry:", b"1", b'{"error":', b"[DONE]"]


def draw_text(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(5)))


def draw_value(rng, depth=0):
    members = range(rng.randrange(3) if depth < 3 else 0)
    match rng.randrange(4):
        case 0:
            return {draw_text(rng): draw_value(rng, depth + 1) for _ in members}
        case 1:
            return [draw_value(rng, depth + 1) for _ in members]
        case 2:
            return draw_text(rng) + rng.choice(["", "\n", "\x1e"])
    return rng.choice([None, True, 120, -1.5])


def draw_events(rng):
    """Return a stream's bytes, and the events that it holds."""
    lines, events, last_id, retry = [], [], None, None
    for _ in range(rng.randrange(5)):
        name = rng.choice(["", "add", "é"])
        data = [draw_text(rng) for _ in range(rng.randrange(3))]
        others = [f":{draw_text(rng)}", "new: 1", "Data: 1", "retry: 1s", "id: \0"]
        fields = [f"event:{name}", *rng.sample(others, rng.randrange(3))]
        if rng.random() < 0.3:
            last_id, retry = draw_text(rng), rng.randrange(9999)
            fields += [f"id: {last_id}", f"retry:{retry}"]
        own = [f"data: {text}" if text else "data" for text in data]
        for field in fields:
            own.insert(rng.randint(0, len(own)), field)
        lines += [*own, ""]
        if data:
            events.append(Event("\n".join(data), name or "message", last_id, retry))
    end, encoding = rng.choice(["\n", "\r", "\r\n"]), rng.choice(["utf-8", "utf-8-sig"])
    return "".join(line + end for line in lines).encode(encoding), events


def draw_records(rng):
    """Return JSON Lines or a JSON sequence, and its values."""
    values = [draw_value(rng) for _ in range(rng.randrange(5))]
    start, indent = rng.choice(["", "\x1e"]), rng.choice([None, 1])
    texts = [json.dumps(value, indent=indent, ensure_ascii=False) for value in values]
    text = "".join(start + text + rng.choice(["\n", "\n\n"]) for text in texts)
    return text.replace("\n", rng.choice(["\n", "\r\n"])).encode(), values


def read(feed, body, rng=None):
    """Return the items of a body, and last the type of the error, if there is one."""
    cuts = sorted(rng.sample(range(len(body)), len(body) // 3)) if rng else []
    chunks = [body[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    items = []
    try:
        for chunk in [*filter(None, chunks), b""]:
            for item in feed(chunk):
                items.append(item)
    except (ValueError, ReportedFailure) as error:
        items.append(type(error))
    return items


def event_reader():
    return EventReader(NO_LIMIT, None, True).feed


def json_reader():
    return JsonReader(NO_LIMIT, None, False).feed


def test_events_are_read_as_they_were_written():
    for seed in SEEDS:
        body, events = draw_events(rng := random.Random(seed))
        assert read(event_reader(), body, rng) == events, seed


def test_json_values_are_read_as_they_were_written():
    for seed in SEEDS:
        body, values = draw_records(rng := random.Random(seed))
        assert read(json_reader(), body, rng) == values, seed


def test_a_cut_stream_gives_no_changed_event():
    for seed in SEEDS:
        body, events = draw_events(rng := random.Random(seed))
        items = read(event_reader(), body[: rng.randint(0, len(body))], rng)
        with suppress(ValueError):
            items.remove(ValueError)
        assert items == events[: len(items)], seed


def test_noise_gives_the_same_result_wherever_the_chunks_end():
    for seed in SEEDS:
        rng = random.Random(seed)
        kind, draw = rng.choice([("events", draw_events), ("lines", draw_records)])
        body = bytearray(draw(rng)[0])
        for _ in range(rng.randint(1, 6)):
            at = rng.randint(0, len(body))
            body[at : at + rng.randrange(3)] = rng.choice(NOISE)
        labels = kind, rng.choice([kind, "json"])
        whole, chunked = (
            read(
                RecordReader(*labels, ANY_SHAPE, None, NO_LIMIT).events, bytes(body), r
            )
            for r in (None, rng)
        )
        assert whole == chunked, seed
