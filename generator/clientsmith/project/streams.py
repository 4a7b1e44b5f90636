"""The `streams` key of a project's APIs."""

import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from clientsmith.project.styles import read_style
from clientsmith.spec.entries import Entry
from clientsmith.streams import Feed, Parent, Since, Stream
from clientsmith_runtime.base.checks import did_you_mean

_KEYS = (
    *("operation", "params", "query", "body", "items", "pagination", "key"),
    *("incremental", "deleted_when", "parent", "on_drift", "concurrency"),
    *("skip_statuses", "resume", "reread", "wait", "prefetch"),
)
# PostgreSQL cuts a name at 63 bytes, and the tables of a stream's arrays need room too.
LONGEST_NAME = 48
_RESERVED_PREFIXES = ("_clientsmith", "sqlite_")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(
    r"(\d{1,5}) ?(s|m|h|d|(?:sec|second|min|minute|hour|day)s?)", re.ASCII
)


def read_streams(api: str, section: Entry) -> list[Stream]:
    """Return an API's streams, each after its parent, or raise InputError at a line."""
    streams: dict[str, Stream] = {}
    for name, entry in section.mapping().items():
        if name.casefold() in map(str.casefold, streams):
            raise entry.error(f"{name!r} differs from another stream only in case")
        streams[name] = _read_stream(api, entry)
    depths = {name: _count_ancestors(each, streams) for name, each in streams.items()}
    return sorted(streams.values(), key=lambda stream: depths[stream.name])


def _count_ancestors(stream: Stream, streams: Mapping[str, Stream]) -> int:
    lineage = [stream.name]
    while stream.parent:
        name = stream.parent.stream
        if name not in streams:
            hint = did_you_mean(name, streams)
            raise stream.error("parent.stream", f"there is no stream {name!r}{hint}")
        if name in lineage:
            raise stream.error("parent.stream", f"{name} would be its own ancestor")
        if not streams[name].key:
            problem = f"{name} needs a key, since it is the parent of {stream.name}"
            raise streams[name].error("", problem)
        lineage.append(name)
        stream = streams[name]
    return len(lineage) - 1


def _read_stream(api: str, entry: Entry) -> Stream:
    name = entry.label
    if not name.isprintable() or not 0 < len(name.encode()) <= LONGEST_NAME:
        raise entry.error(
            f"a stream's name is its table's, so it must be 1 to {LONGEST_NAME} bytes"
            " of printable text"
        )
    if name.lower().startswith(_RESERVED_PREFIXES):
        prefixes = " or ".join(_RESERVED_PREFIXES)
        raise entry.error(f"a stream's name cannot begin with {prefixes}")
    given = entry.settings(_KEYS, ["operation"])
    settings = {key: _READERS[key](each) for key, each in given.items()}
    origins = {"": entry.origin, **dict(_origins(entry))}
    stream = Stream(api=api, name=name, origins=origins, **settings)
    for key in ("incremental", "deleted_when"):
        if key in given and not stream.key:
            raise given[key].error(f"{key} needs a `key`, by which rows are merged")
    if stream.skip_statuses and not stream.parent:
        raise given["skip_statuses"].error("only a stream with a parent can skip")
    return stream


def _origins(entry: Entry, depth: int = 3) -> Iterator[tuple[str, str]]:
    if depth and isinstance(entry.value, dict):
        for key, member in entry.mapping().items():
            yield key, member.origin
            for inner, origin in _origins(member, depth - 1):
                yield f"{key}.{inner}", origin


def _arguments(section: Entry) -> dict[str, Any]:
    """Return values as they are written, so that 007 stays text for a string."""

    def written(entry: Entry) -> Any:
        if isinstance(entry.value, list):
            return [written(item) for item in entry.items()]
        if isinstance(entry.value, dict | bool) or entry.value == "":
            return entry.value
        if "${" in entry.text():
            raise entry.error(
                "a stream's arguments cannot come from variables; name the parameter under"
                " `client_parameters`, and the client reads it from the environment"
            )
        return entry.text()

    return {name: written(entry) for name, entry in section.mapping().items()}


def _incremental(entry: Entry) -> Since | Feed:
    if entry.value == "cursor":
        return Feed()
    if not isinstance(entry.value, dict):
        raise entry.error(
            "incremental must be `cursor`, or a mapping such as"
            " {field: updated_at, param: updated_since}"
        )
    if "cursor" in entry.value:
        given = entry.settings(["cursor", "param"], ["cursor"])
        return Feed(**{key: each.text() for key, each in given.items()})
    keys = ["field", "param", "lag", "start", "format"]
    given = entry.settings(keys, ["field", "param"])
    lag = _lag(given.pop("lag")) if "lag" in given else 0
    texts = {key: each.text() for key, each in given.items()}
    since = Since(lag=lag, **texts)
    if since.format and not re.search(r"^(milli)?seconds$|%", since.format):
        raise given["format"].error(
            "format must be seconds, milliseconds, or a pattern such as '%Y-%m-%d'"
        )
    return since


def _lag(entry: Entry) -> timedelta | int:
    if type(entry.value) is int and 0 <= entry.value < 10**9:
        return entry.value
    return _duration(entry, "a number")


def _wait(entry: Entry) -> bool | timedelta:
    return entry.value if isinstance(entry.value, bool) else _duration(entry, "true")


def _duration(entry: Entry, other_form: str) -> timedelta:
    if duration := _DURATION.fullmatch(entry.text()):
        return timedelta(seconds=int(duration[1]) * _SECONDS[duration[2][0]])
    raise entry.error(
        f"{entry.label} must be a duration such as 30s, 5m, 2h or 1d, or {other_form}"
    )


def _deleted_when(entry: Entry) -> dict[str, list[Any]]:
    if not isinstance(entry.value, dict):
        return {entry.text(): []}
    marks = {
        field: [each.value for each in member.items()]
        for field, member in entry.mapping().items()
    }
    if not marks or not all(marks.values()):
        raise entry.error(
            "deleted_when must be a field, or a field with its values, such as"
            " {status: [deleted, purged]}"
        )
    return marks


def _parent(entry: Entry) -> Parent:
    given = entry.settings(["stream", "fields", "all"], ["stream", "fields"])
    fields = {name: each.text() for name, each in given["fields"].mapping().items()}
    if not fields:
        raise given["fields"].error("fields must name one, as in {order_id: id}")
    is_all = "all" in given and given["all"].flag()
    return Parent(stream=given["stream"].text(), fields=fields, all=is_all)


def _on_drift(entry: Entry) -> str:
    if entry.value not in ("warn", "fail"):
        raise entry.error("on_drift must be warn or fail")
    return entry.text()


def _whole_number(entry: Entry, lowest: int, highest: int) -> int:
    if type(entry.value) is not int or not lowest <= entry.value <= highest:
        raise entry.error(f"{entry.label} must be a number from {lowest} to {highest}")
    return entry.value


def _pagination(entry: Entry) -> Any:
    if entry.value in ("auto", "none"):
        return entry.value == "auto" and {"style": "auto"}
    return read_style(entry)


_READERS: Mapping[str, Any] = {
    "operation": Entry.text,
    "params": _arguments,
    "query": _arguments,
    "body": lambda entry: entry.value,
    "items": Entry.text,
    "pagination": _pagination,
    "key": lambda entry: tuple(each.text() for each in entry.items()),
    "incremental": _incremental,
    "deleted_when": _deleted_when,
    "parent": _parent,
    "on_drift": _on_drift,
    "concurrency": lambda entry: _whole_number(entry, 1, 256),
    "skip_statuses": lambda entry: [_whole_number(e, 400, 599) for e in entry.items()],
    "resume": Entry.flag,
    "reread": Entry.flag,
    "wait": _wait,
    "prefetch": lambda entry: _whole_number(entry, 0, 256),
}
