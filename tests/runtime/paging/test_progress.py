"""The end of the pages, and a loop, are judged by the rows."""

from dataclasses import replace

import pytest

from clientsmith_runtime import (
    ApiError,
    NotFoundError,
    PaginationError,
    PaginationWarning,
    Retry,
    paging,
)
from tests.support.listing import first_checkpoint, ids, page, rows, window
from tests.support.server import HANG_UP, reply

pytestmark = pytest.mark.slow

OFFSET = paging.Offset(param="offset", items="data", total="total")
PAGES = paging.PageNumber(param="page", items="data", first=1, total="total")
CURSOR = paging.Cursor(param="cursor", cursor="next", items="data", total="total")
STYLES = [OFFSET, PAGES, CURSOR]
FULL, SECOND, SHORT = page(1, 2, next="a"), page(3, 4, next="b"), page(5, next="c")


def read_until_error(pager, error, match=None):
    got = []
    with pytest.raises(error, match=match):
        got.extend(pager)
    return ids(got)


def test_new_rows_under_the_same_token_are_progress(client, server):
    server.answer(page(1, 2, next="s"), page(3, 4, next="s"), page(next="s"))
    assert ids(client.paginate("/rows", CURSOR)) == [1, 2, 3, 4]
    assert len(server.requests) == 3


def test_a_scroll_that_was_interrupted_warns(server, mode, clock):
    client = mode.client(base_url=server.url)
    first, third, end = page(1, 2, next="s"), page(5, 6, next="s"), page(next="s")
    server.answer(first, HANG_UP, third, end)
    with pytest.warns(PaginationWarning, match="may have lost a page"):
        assert ids(client.paginate("/rows", CURSOR)) == [1, 2, 5, 6]
    server.answer(first, third, end)
    checkpoint = first_checkpoint(client.paginate("/rows", CURSOR))
    with pytest.warns(PaginationWarning, match="may have lost a page"):
        assert ids(client.paginate("/rows", CURSOR).resume(checkpoint)) == [5, 6]
    # A request that was throttled has not moved the scroll.
    server.answer(first, reply({}, 429), third, end)
    assert ids(client.paginate("/rows", CURSOR)) == [1, 2, 5, 6]


def test_an_empty_page_that_points_at_itself_is_the_end(client, server):
    server.answer(FULL, page(next="a"))
    assert ids(client.paginate("/rows", CURSOR)) == [1, 2]
    server.answer(FULL, page(next="a", more=True))
    pager = client.paginate("/rows", replace(CURSOR, has_more="more"))
    assert read_until_error(pager, PaginationError, "same page") == [1, 2]


def test_empty_pages_with_new_cursors_end_at_the_total(client, server):
    server.answer(
        page(1, next="a", total=1), lambda r: page(next=r.query["cursor"] + "a")
    )
    assert ids(client.paginate("/rows", CURSOR)) == [1]
    assert len(server.requests) == 3


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "beyond",
    [
        reply({"detail": "Page not found"}, 404),
        reply({"detail": "Out of range"}, 416),
        reply(
            {"message": "No results", "path": "/internal/tokens", "context": {}}, 404
        ),
        reply({"detail": "Invalid page."}, 400),
        reply({"error": "no more results"}),
        SHORT,
        FULL,
    ],
)
def test_a_refusal_or_a_repeat_after_a_short_page_is_the_end(
    client, server, style, beyond
):
    server.answer(FULL, SECOND, SHORT, beyond)
    assert ids(client.paginate("/rows", style)) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "answers",
    [
        [FULL, SECOND, reply({}, 404)],
        [FULL, SECOND, SECOND],
        [FULL, SHORT, reply({}, 500)],
        [FULL, SHORT, reply({"error": "The cursor has expired"}, 404)],
        [FULL, SHORT, reply({"error": "offset + limit must not exceed 3"}, 400)],
        [FULL, SHORT, reply({"error": "shard 3 failed"})],
        [FULL, page(5, next="c", total=9), reply({}, 404)],
        # A short page in the middle shows that shortness means nothing on this server.
        [FULL, page(9, next="x"), SECOND, SHORT, reply({}, 404)],
    ],
)
def test_a_failure_that_may_hide_rows_is_an_error(server, mode, style, answers):
    server.answer(*answers)
    client = mode.client(base_url=server.url, retry=Retry(0))
    with pytest.raises((ApiError, PaginationError)):
        list(client.paginate("/rows?limit=50", style))


@pytest.mark.parametrize(
    ("status", "text"), [(400, "Invalid page token"), (404, "No scroll")]
)
def test_a_lost_cursor_after_a_short_page_is_an_error(client, server, status, text):
    server.answer(FULL, SHORT, reply({"error": text}, status))
    assert read_until_error(client.paginate("/rows", CURSOR), ApiError) == [1, 2, 5]


def test_a_bare_404_after_a_short_page_warns_only_for_a_cursor(client, server):
    server.answer(FULL, SHORT, reply({}, 404))
    assert ids(client.paginate("/rows", PAGES)) == [1, 2, 5]
    server.answer(FULL, SHORT, reply({}, 404))
    with pytest.warns(PaginationWarning, match="taken for the last"):
        assert ids(client.paginate("/rows", CURSOR)) == [1, 2, 5]


def readings(hosts, time, **more):
    data = [
        {"hostId": host, "at": time, "load": time + n / 9}
        for n, host in enumerate(hosts)
    ]
    return reply({"data": data, **more})


def test_new_readings_of_the_same_hosts_are_no_repeat(client, server):
    hosts = ["abcd", "abc", "abcd", "abcd"]
    server.answer(
        *(readings(h, n, next=n < 3 and f"c{n}") for n, h in enumerate(hosts))
    )
    assert len(list(client.paginate("/rows", CURSOR))) == 15
    server.answer(*(readings("abcd", n) for n in range(3)), page())
    assert len(list(client.paginate("/rows", OFFSET))) == 12


@pytest.mark.parametrize(
    "error", [{"id": "forbidden", "message": "No access"}, {"id": 7, "state": "busy"}]
)
def test_an_error_with_an_id_is_not_a_page_of_one_row(client, server, error):
    server.answer(reply([{"id": 1, "name": "a"}]), reply(error))
    with pytest.raises(PaginationError, match="not a page"):
        list(client.paginate("/rows", paging.Offset(param="offset")))


def test_a_short_first_page_does_not_show_that_paging_works(client, server):
    server.answer(FULL)
    pager = client.paginate("/rows?limit=50", PAGES)
    assert read_until_error(pager, PaginationError, "ignoring") == [1, 2]
    server.answer(FULL, reply({}, 404))
    with pytest.warns(PaginationWarning, match=r"end_statuses to \[404\]"):
        assert ids(client.paginate("/rows?limit=50", PAGES)) == [1, 2]


@pytest.mark.parametrize("style", STYLES)
def test_a_server_error_past_an_exact_total_is_the_end(server, mode, style):
    client = mode.client(base_url=server.url, retry=Retry(0))
    first, second = page(1, 2, next="a", total=4), page(3, 4, next="b", total=4)
    server.answer(first, second, reply({}, 500))
    assert ids(client.paginate("/rows", style)) == [1, 2, 3, 4]
    server.answer(first, second, reply({}, 503))
    assert read_until_error(client.paginate("/rows", style), ApiError) == [1, 2, 3, 4]


def test_end_statuses_do_what_the_error_promises(client, server):
    server.answer(FULL, reply({}, 404))
    read_until_error(
        client.paginate("/rows", PAGES), NotFoundError, r"statuses to \[404"
    )
    style = replace(PAGES, end_statuses=[404])
    server.answer(FULL, reply({}, 404))
    assert ids(client.paginate("/rows", style)) == [1, 2]
    assert read_until_error(client.paginate("/rows", style), NotFoundError) == []


@pytest.mark.parametrize("key", ["id", "jobId", "sys_id", "uuid", "_id"])
def test_an_ignored_offset_is_noticed_though_a_field_changes(client, server, key):
    server.answer(
        lambda r: reply([{key: n, "sig": len(server.requests)} for n in "ab"])
    )
    got = []
    with pytest.raises(PaginationError, match="ignoring"):
        got.extend(client.paginate("/rows", paging.Offset(param="offset")))
    assert len(got) == 2


@pytest.mark.parametrize("key", [False, ["id", "at"]])
def test_a_stated_key_tells_rows_apart_that_share_an_id(client, server, key):
    series = [{"id": name, "at": at} for at in range(2) for name in "ab"]
    server.answer(lambda request: reply(window(series, request)))
    assert (
        list(client.paginate("/rows", paging.Offset(param="offset", key=key))) == series
    )


def test_a_key_of_another_record_is_no_sign_of_a_repeat(client, server):
    orders = [{"userId": user, "sum": n} for n, user in enumerate("abcdabac")]
    server.answer(lambda request: reply(window(orders, request)))
    assert list(client.paginate("/orders", paging.Offset(param="offset"))) == orders


def test_a_stated_key_that_does_not_fit_warns(client, server):
    server.answer(page(1, 2))
    with pytest.warns(PaginationWarning, match="`key` is missing"):
        assert ids(client.paginate("/rows", replace(CURSOR, key="number"))) == [1, 2]


def test_a_row_that_comes_again_with_other_content_is_kept(client, server):
    changed = reply({"data": [{"id": 2, "version": 2}, {"id": 3}]})
    server.answer(FULL, changed)
    with pytest.warns(PaginationWarning, match="rows come again"):
        assert ids(client.paginate("/rows", CURSOR)) == [1, 2, 2, 3]


def test_rows_without_a_key_that_overlap_warn(client, server):
    server.answer(reply(["a", "b"]), reply(["b", "c"]), reply([]))
    with pytest.warns(PaginationWarning, match="overlaps"):
        assert (
            "".join(client.paginate("/rows", paging.Offset(param="offset"))) == "abbc"
        )


def hiding(hidden, count=12, **more):
    def answer(request):
        size = int(request.query["limit"])
        return page(
            *(n for n in window(range(count), request, size) if n not in hidden), **more
        )

    return answer


@pytest.mark.parametrize("hidden", [{1, 5}, {4, 5, 6, 8}])
def test_hidden_rows_warn_of_the_step(client, server, hidden):
    server.answer(hiding(hidden))
    with pytest.warns(PaginationWarning, match="`step`"):
        assert (
            set(ids(client.paginate("/rows?limit=4", OFFSET))) == {*range(12)} - hidden
        )


@pytest.mark.parametrize("step", [4, "size"])
def test_a_step_passes_hidden_rows_and_hidden_pages(client, server, step):
    hidden = {1, 4, 5, 6, 7}
    server.answer(hiding(hidden, total=12))
    style = replace(OFFSET, step=step, size_param="limit")
    assert ids(client.paginate("/rows?limit=4", style)) == [0, 2, 3, 8, 9, 10, 11]


def test_a_step_over_a_capped_size_warns(client, server):
    server.answer(lambda request: page(*window(range(12), request)))
    with pytest.warns(PaginationWarning, match="caps the size"):
        list(client.paginate("/rows", replace(OFFSET, step=4)))


@pytest.mark.parametrize("is_bare", [False, True])
def test_a_page_of_one_row_may_be_an_object(client, server, is_bare):
    answers = [rows(1, 2), {"id": 3}, []]
    server.answer(*(reply(each if is_bare else {"data": each}) for each in answers))
    style = paging.Offset(param="offset", items="$" if is_bare else "data")
    assert ids(client.paginate("/rows", style)) == [1, 2, 3]
