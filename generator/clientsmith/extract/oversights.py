"""Signs that the rows of a reply are not the ones that the user wants."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from clientsmith.extract.shapes import Shape
from clientsmith.extract.styles import has_auto
from clientsmith.extract.tasks import Tasks
from clientsmith_runtime.base.urls import query_items
from clientsmith_runtime.paging import vocabulary as words
from clientsmith_runtime.paging.envelope import Envelope, arrays_in
from clientsmith_runtime.paging.failures import describe_errors
from clientsmith_runtime.paging.more_pages import pointer_to_more, sign_of_more
from clientsmith_runtime.paging.paths import EACH, path_from, select, steps_of
from clientsmith_runtime.paging.styles import looks_full
from clientsmith_runtime.schema.json_data import KeyPath

_WAYS_ON = "|".join(
    [
        *(words.PAGE_NUMBERS, words.OFFSETS, words.AFTER_IDS),
        *(words.TOKENS_OUT, words.TOTALS, words.PAGE_TOTALS),
    ]
)


def wide_row(tasks: Tasks, body: Any, place: KeyPath) -> str | None:
    """Return a warning if the one row at `place` seems to be a map of records."""
    shape = tasks.operation.result.at(place)
    if tasks.job.items == "$" or not _is_map_of_records(select(body, place), shape):
        return None
    if isinstance(place, str) and place not in body:
        members = f"{place}.{EACH}" if steps_of(place) else EACH
    else:
        members = _members_of([place] if isinstance(place, str) else place)
    return (
        "a map of records became one row;"
        f" --items {shlex.quote(members)} makes a row of each"
    )


def unpaged_oversights(
    tasks: Tasks, response: Any, body: Any, rows: int
) -> Iterator[str]:
    """Yield a warning if an unpaged reply seems to wrap its rows, or to have more."""
    job = tasks.job
    place = job.items or "$"
    if problem := describe_errors(body, place, tasks.tooling.secrets_of(response)):
        yield problem
    if isinstance(body, dict) and select(body, place) is body:
        wrapped = (
            None if job.items else _find_wrapped_rows(body, tasks.operation.result)
        )
        if not wrapped:
            return  # It is a single record, so its fields are not about paging.
        yield (
            "the reply is one row;"
            f" --items {shlex.quote(wrapped)} makes a row of each item"
        )
        place, rows = wrapped, len(select(body, wrapped))
    sign = sign_of_more(body, response.headers, rows, items=place)
    if sign and job.pagination is not False:
        advice = _advise(tasks, response, Envelope(body, response.headers, place))
        yield f"one page was read, but {sign} tells of more; {advice}"
    elif job.pagination is None and _may_be_capped(tasks, response, rows):
        yield (
            f"the reply has exactly {rows} rows, which may be the server's limit;"
            " give --pagination a style to read more, or none if these are all"
        )


def _may_be_capped(tasks: Tasks, response: Any, rows: int) -> bool:
    """Return whether a list that no spec describes has a length that looks like a cap."""
    asked = [
        v for name, v in query_items(response.url) if words.is_named(name, words.SIZES)
    ]
    # A caller who asks for so many rows has got what was wanted.
    is_round = str(rows) not in asked and looks_full(rows, None)
    return is_round and not tasks.operation.is_declared


def _advise(tasks: Tasks, response: Any, envelope: Envelope) -> str:
    """Return how to read the pages after an unpaged reply."""
    if tasks.operation.style:
        return "this run began without paging, and one with --overwrite reads them"
    if not _shows_a_way_on(tasks, response, envelope):
        return "nothing shows how to ask for them, so give --pagination a whole style"
    if not has_auto(tasks.runtime):
        return "generate the client again, and --pagination auto reads them"
    return "--pagination auto reads them"


def _shows_a_way_on(tasks: Tasks, response: Any, envelope: Envelope) -> bool:
    """Return whether `auto` has more to go by than a flag which says that rows remain."""
    names = [
        *(field.name for field in envelope.fields if field.value is not None),
        *(parameter.wire_name for parameter in tasks.operation.parameters.values()),
        *(name for name, _ in query_items(response.url)),
    ]
    has_pointer = pointer_to_more(envelope, response.headers, ()) is not None
    return has_pointer or any(words.is_named(name, _WAYS_ON) for name in names)


def _find_wrapped_rows(body: dict[str, Any], shape: Shape) -> str | None:
    """Return the place of the rows, if the object seems to be only their envelope."""
    if "id" in map(str.lower, body) or _is_map_of_records(body, shape):
        return None
    lists = [p for p, items in arrays_in(body).items() if isinstance(items[0], dict)]
    maps = [
        _members_of([key])
        for key, value in body.items()
        if _is_map_of_records(value, shape.at([key]))
    ]
    places = lists if len(lists) == 1 else maps
    return places[0] if len(places) == 1 else None


def _is_map_of_records(value: Any, shape: Shape) -> bool:
    if not isinstance(value, dict) or value.keys() & shape.fields.keys():
        return False
    records = [member for member in value.values() if member is not None]
    if not records or not all(isinstance(record, dict) for record in records):
        return False
    are_ids = all(any(map(str.isdigit, key)) for key in value)
    are_alike = len(records) > 1 and set(records[0]).intersection(*records)
    return bool(shape.at([EACH]).models or are_ids or are_alike)


def _members_of(keys: Sequence[Any]) -> str:
    """Return the path of each member of the map at these keys."""
    path = path_from([*map(str, keys), EACH])
    if isinstance(path, str):
        return path
    return "".join(f'["{key}"]' for key in keys) + f".{EACH}"
