"""Resuming after the rows have moved, or after the style has changed."""

import warnings
from dataclasses import replace

import pytest

from clientsmith_runtime import (
    Client,
    Model,
    Operation,
    PaginationError,
    PaginationWarning,
    Query,
    paging,
)
from tests.support.listing import first_checkpoint, ids, page, rows, window
from tests.support.releases import only_early_releases
from tests.support.server import reply

pytestmark = pytest.mark.slow

OFFSET = paging.Offset(param="offset", items="data")
PAGES = paging.PageNumber(param="page", items="data", first=1)
NEXT_URL = paging.NextUrl(url="next", items="data")
CURSOR = paging.Cursor(param="cursor", cursor="token", items="data")
BEFORE = list(range(1, 13))


def serve(server, numbers, size=4):
    def answer(request):
        start = int(request.query.get("offset", 0)) + size
        following = f"?offset={start}" if start < len(numbers) else None
        is_counting = "page" in request.query
        return page(
            *window(numbers, request, size), next=None if is_counting else following
        )

    server.answer(answer)


def stop_and_resume(client, server, style, count, after):
    serve(server, BEFORE)
    stopped = client.paginate("/rows", style).limit(items=count)
    read = ids(stopped)
    serve(server, after)
    with warnings.catch_warnings(record=True, action="always") as caught:
        read += ids(client.paginate("/rows", style).resume(stopped.checkpoint))
    return read, [
        str(each.message) for each in caught if each.category is PaginationWarning
    ]


@pytest.mark.parametrize("style", [OFFSET, PAGES, NEXT_URL])
@pytest.mark.parametrize("count", [4, 6, 8])
@pytest.mark.parametrize(
    "after",
    [
        pytest.param([0, *BEFORE], id="one added"),
        pytest.param([-2, -1, 0, *BEFORE], id="three added"),
        pytest.param(BEFORE[1:], id="one deleted"),
        pytest.param([*BEFORE[1:], 99], id="the same total"),
        pytest.param([1, 2, 3, *BEFORE[4:]], id="row 4 deleted"),
    ],
)
def test_rows_that_have_shifted_are_read_once(client, server, style, count, after):
    read, said = stop_and_resume(client, server, style, count, after)
    assert read == BEFORE + [99] * (99 in after)
    assert all("moved since the checkpoint" in message for message in said)
    # The first page of a next URL has no count in it, so nothing tells of a shift.
    assert said or (style is NEXT_URL and count == 4)


@pytest.mark.parametrize("style", [OFFSET, PAGES, NEXT_URL])
def test_a_shift_too_far_to_follow_warns(client, server, style):
    _, said = stop_and_resume(client, server, style, 8, [*BEFORE[8:], 13, 14, 15])
    assert "may be missed" in said[0]


@pytest.mark.parametrize("style", [OFFSET, PAGES, NEXT_URL])
@pytest.mark.parametrize("count", [4, 6])
def test_rows_added_at_the_end_are_no_shift(client, server, style, count):
    after = [*BEFORE, 13]
    assert stop_and_resume(client, server, style, count, after) == (after, [])


def test_a_last_row_that_has_moved_on_takes_no_unread_row_with_it(client, server):
    read, said = stop_and_resume(client, server, OFFSET, 6, [1, 2, 3, 4, 5, 7, 8, 6, 9])
    assert {7, 8, 9} < set(read) and "may repeat" in said[0]


def test_a_limit_of_one_request_still_moves_on(client, server):
    serve(server, BEFORE)
    checkpoint, pages = None, []
    for _ in range(3):
        pager = client.paginate("/rows", OFFSET).resume(checkpoint).limit(requests=1)
        pages += [ids(each.items) for each in pager.pages()]
        checkpoint = pager.checkpoint
    assert pages == [BEFORE[:4], BEFORE[4:8], BEFORE[8:]]


def test_a_cursor_resumes_with_no_extra_request(client, server):
    server.answer(page(1, token="a"), page(2))
    checkpoint = first_checkpoint(client.paginate("/rows", CURSOR))
    assert ids(client.paginate("/rows", CURSOR).resume(checkpoint)) == [2]
    assert len(server.requests) == 2


def test_a_token_beside_a_page_number_is_not_sent_twice(client, server):
    server.answer(page(1, next="?page=2&page_token=a"), page(2))
    checkpoint = first_checkpoint(client.paginate("/rows", NEXT_URL))
    assert ids(client.paginate("/rows", NEXT_URL).resume(checkpoint)) == [2]
    assert len(server.requests) == 2


class Listing(Model):
    token: str | None = None
    back: str | None = None


def call(style, earlier=None, **arguments):
    names = ("offset", "page", "cursor", "after", "before")
    operation = Operation(
        "GET",
        "/rows",
        parameters={name: Query(name) for name in names},
        responses={200: Listing},
        pagination=style,
        earlier_pagination=earlier,
    )
    return operation.paged_call(**dict.fromkeys(names) | arguments)


def two_lists(request):
    start = int(
        request.query.get("offset", request.query.get("cursor", "t0").lstrip("t"))
    )
    numbers = range(1, 6)[start : start + 2]
    token = f"t{start + 2}" if start < 3 else None
    return reply(
        {"data": rows(*numbers), "other": rows(*(-n for n in numbers)), "token": token}
    )


@pytest.mark.parametrize("new", [CURSOR, paging.Auto(), replace(OFFSET, items="other")])
def test_a_checkpoint_goes_on_in_the_style_that_it_began_with(client, server, new):
    server.answer(two_lists)
    checkpoint = first_checkpoint(client.paginate(call(OFFSET)))
    pager = client.paginate(call(new)).resume(checkpoint)
    assert (ids(pager), pager.style) == ([3, 4, 5], OFFSET)


def test_a_setting_that_mends_the_run_applies_to_its_checkpoint(client, server):
    server.answer(page(1, token="a"), reply({}, 410))
    checkpoint = first_checkpoint(client.paginate(call(CURSOR)))
    mended = replace(CURSOR, end_statuses=[410])
    assert list(client.paginate(call(mended)).resume(checkpoint)) == []


def test_a_checkpoint_for_the_other_direction_is_refused(client, server):
    style = replace(CURSOR, previous="back")
    server.answer(page(1, token="a", back="b"))
    checkpoint = first_checkpoint(client.paginate(call(style)).backwards())
    with pytest.raises(PaginationError, match="direction"):
        client.paginate(call(style)).resume(checkpoint)


RELEASED = """
import sys
from clientsmith_runtime import Client, paging
pager = Client(base_url=sys.argv[1]).paginate(sys.argv[2], eval(sys.argv[3]))
pager = pager.limit(items=int(sys.argv[4]))
list(pager)
print(pager.checkpoint)
"""


@pytest.mark.parametrize(
    ("old", "count", "new", "earlier"),
    [
        (OFFSET, 2, CURSOR, None),
        (CURSOR, 3, paging.Auto(items="data"), None),
        (OFFSET, 2, replace(OFFSET, items="other"), OFFSET),
    ],
)
def test_a_released_checkpoint_goes_on_in_its_own_style(
    release, server, old, count, new, earlier
):
    server.answer(two_lists)
    options = {name: getattr(old, name, None) for name in ("param", "cursor", "items")}
    source = (
        f"paging.{type(old).__name__}(**{ {k: v for k, v in options.items() if v} })"
    )
    checkpoint = release.python("-c", RELEASED, server.url, "/rows", source, count)
    assert checkpoint.startswith("cs1." if release.is_early else "cs2.")
    with Client(base_url=server.url) as client:
        pager = client.paginate(call(new, earlier)).resume(checkpoint)
        assert ids(pager) == [1, 2, 3, 4, 5][count:]
    assert type(pager.style) is type(old)


@only_early_releases
def test_a_released_checkpoint_that_turned_round_is_refused(release, server):
    server.answer(page(5, 6))
    source = "paging.LastId(param='after', previous_param='before', items='data')"
    checkpoint = release.python("-c", RELEASED, server.url, "/rows?before=7", source, 2)
    with pytest.raises(PaginationError, match="direction"):
        Client(base_url=server.url).paginate(call(eval(source), before="7")).resume(
            checkpoint
        )
