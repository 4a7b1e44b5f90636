"""Servers and situations in which a row could be lost or repeated unnoticed."""

import base64
import threading
import warnings

import httpx
import pytest

from clientsmith_runtime import (
    ACCEPT,
    SKIP,
    Call,
    Client,
    Hooks,
    NotFoundError,
    Operation,
    PaginationError,
    PaginationWarning,
    Path,
    Query,
    auth,
    paging,
)
from tests.runtime.paging.test_pager import CURSOR, NEXT_URL
from tests.support.listing import first_checkpoint, ids, page
from tests.support.paged import STYLES, paged
from tests.support.server import reply
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

OFFSET = paging.Offset(param="offset", items="data", total="total")
PAGES = paging.PageNumber(
    param="page", items="data", first=1, total="total", total_pages="pages"
)


@pytest.mark.parametrize("style", [OFFSET, PAGES])
def test_a_stale_total_at_the_end_of_a_full_page(client, server, style):
    stale = {"total": 4, "pages": 2}
    server.answer(page(1, 2, **stale), page(3, 4, **stale), page(5, **stale), page())
    with pytest.warns(PaginationWarning, match="more rows .* total of 4"):
        assert ids(client.paginate("/rows", style)) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("style", [OFFSET, PAGES])
@pytest.mark.parametrize(
    "beyond", [reply({}, 404), reply({"error": "no such page"}), page(1, 2), page()]
)
def test_any_refusal_past_a_reached_total_is_the_end(client, server, style, beyond):
    server.answer(page(1, 2, total=2), beyond)
    pages = list(client.paginate("/rows", style).pages())
    assert [(ids(p.items), p.is_last) for p in pages] == [([1, 2], False), ([], True)]


@pytest.mark.parametrize("routes", [{}, {404: SKIP}, {404: ACCEPT}])
def test_a_refusal_before_the_total_is_an_error(server, mode, routes):
    server.answer(page(1, 2, total=3), reply({"detail": "gone"}, 404))
    client = mode.client(base_url=server.url, routes=routes)
    with pytest.raises((NotFoundError, PaginationError)):
        list(client.paginate("/rows", OFFSET))


def test_pages_counted_by_a_size_that_the_server_capped(client, server):
    server.answer(page(1, 2, total=3, pages=1), page(3, total=3, pages=1))
    assert ids(client.paginate("/rows", PAGES)) == [1, 2, 3]


def test_a_total_that_the_last_page_omits_still_warns_and_can_be_retried(
    client, server
):
    server.answer(page(1, 2, total=6), page(total=0))
    pager = client.paginate("/rows", OFFSET)
    with warnings.catch_warnings(action="error"), pytest.raises(PaginationWarning):
        list(pager)
    assert pager.has_more


def test_a_server_that_reads_page_0_as_page_1(client, server):
    server.answer(page(1, 2, pages=2), page(1, 2, pages=2), page(3, pages=2))
    style = paging.PageNumber(param="page", items="data", first=0, total_pages="pages")
    assert ids(client.paginate("/rows", style)) == [1, 2, 3]


@pytest.mark.parametrize(
    "rows",
    [["a", "b", "a", "c"], [{"id": "sensor", "at": at} for at in range(4)]],
)
def test_rows_that_look_alike_are_not_a_repeated_page(client, server, rows):
    server.answer(reply(rows[:2]), reply(rows[2:]), reply([]))
    assert list(client.paginate("/rows", paging.PageNumber(param="page"))) == rows


def test_an_inclusive_last_id_repeats_no_row(client, server):
    server.answer(page(1, 2, more=True), page(2, 3, more=False))
    assert ids(client.paginate("/rows", STYLES["last id"])) == [1, 2, 3]


def test_unusual_cursors(client, server):
    style = paging.Cursor(param="body:c", cursor="next", items="data", has_more="more")
    cursors = [0, "0", 2**70 + 1, {"key": {"N": "1"}}, [1.5, "a"]]
    server.answer(
        *(page(n, next=cursor, more=True) for n, cursor in enumerate(cursors)),
        page(5, next=0),
    )
    checkpoint = None
    for _ in range(6):
        pager = client.paginate(Call.to("POST", "/rows"), style).resume(checkpoint)
        checkpoint = first_checkpoint(pager)
    assert [request.json["c"] for request in server.requests[1:]] == cursors
    assert not pager.has_more


def test_backwards_to_position_0(client, server):
    server.answer(page(3, 4, back=0), page(1, 2, back=0))
    style = paging.Cursor(param="at", cursor="next", previous="back", items="data")
    assert ids(client.paginate("/rows?at=2", style).backwards()) == [3, 4, 1, 2]


def test_empty_pages_without_end(mode):
    numbers = []

    def answer(request):
        numbers.append(int(request.url.params["page"]))
        rows = [{"id": 1}] if numbers[-1] == 1002 else []
        return httpx.Response(200, json={"data": rows, "more": not rows})

    transport = httpx.MockTransport(answer)
    client = mode.client(base_url="http://127.0.0.1", transport=transport)
    style = paging.PageNumber(param="page", items="data", first=1, has_more="more")
    pager = client.paginate("/rows", style)
    with pytest.raises(PaginationError, match="1,000 pages in a row were empty"):
        list(pager)
    assert len(numbers) == 1000
    assert ids(pager) == [1]
    assert numbers == list(range(1, 1003))


def test_a_resume_inside_a_page_whose_rows_have_moved(client, server):
    server.answer(page(1, 2, 3, 4))
    pager = client.paginate("/rows", CURSOR).limit(items=2)
    assert ids(pager) == [1, 2]

    def rest(*now):
        server.answer(page(*now))
        return ids(client.paginate("/rows", CURSOR).resume(pager.checkpoint))

    assert rest(0, 1, 2, 3, 4) == rest(2, 3, 4) == [3, 4]
    with pytest.warns(PaginationWarning, match="left its page"):
        assert rest(3, 4) == [3, 4]


def test_a_checkpoint_is_refused_for_another_style(client, server):
    server.answer(page(1, next="a"))
    checkpoint = first_checkpoint(client.paginate("/rows", CURSOR))
    with pytest.raises(PaginationError, match="another pagination style"):
        client.paginate("/rows", OFFSET).resume(checkpoint)


def test_a_checkpoint_holds_no_key_from_the_base_url_or_a_hook(server, mode):
    def add_key(request):
        if "api_key" not in request.url:
            request.url += "&api_key=s3cr3t-b"

    server.answer(paged(4, lambda: 2))
    url = f"{server.url}/s3cr3t-a"
    client = mode.client(base_url=url, hooks=Hooks(request=add_key))
    checkpoint = first_checkpoint(client.paginate("/rows?a=1", STYLES["next url"]))
    assert b"s3cr3t" not in base64.urlsafe_b64decode(checkpoint[4:] + "==")
    pager = client.paginate("/rows?a=1", STYLES["next url"]).resume(checkpoint)
    assert ids(pager) == [3, 4]
    assert server.last.path == "/s3cr3t-a/rows"


@pytest.mark.parametrize(
    ("prefix", "pointer"),
    [
        ("", "?p=2"),
        ("", "/rows?p=2"),
        ("", "{gateway}/rows?p=2"),
        ("/east", "rows?p=2"),
        ("/east", "{home}/rows?p=2"),
    ],
)
def test_pages_behind_a_hook_that_routes(server, other_server, mode, prefix, pointer):
    def route(request):
        request.url = request.url.replace(server.url, other_server.url + prefix)

    pointer = pointer.format(home=server.url, gateway=other_server.url)
    other_server.answer(page(1, next=pointer), page(2))
    options = {"hooks": Hooks(request=route), "auth": auth.Bearer("t0ken")}
    client = mode.client(base_url=server.url, **options)
    assert ids(client.paginate("/rows", NEXT_URL)) == [1, 2]
    assert other_server.last.target == f"{prefix}/rows?p=2"
    assert other_server.last.headers["Authorization"] == "Bearer t0ken"


def test_each_page_has_its_own_idempotency_key(client, server):
    server.answer(page(1, next="a"), page(2, next="b"), page(3))
    call = Call.to("POST", "/rows", headers={"Idempotency-Key": "mine"})
    list(client.paginate(call, CURSOR))
    keys = [request.headers["Idempotency-Key"] for request in server.requests]
    assert (keys[0], len(set(keys))) == ("mine", 3)


def test_no_base_url_and_a_redirect(server, mode):
    moved = reply({}, 307, headers={"Location": "/new/rows"})
    server.answer(moved, page(1, next="?p=2"), page(2))
    client = mode.client(auth=auth.Bearer("t0ken"))
    assert ids(client.paginate(f"{server.url}/rows", NEXT_URL)) == [1, 2]
    assert server.last.target == "/new/rows?p=2"


def test_a_stopped_thread_asks_for_no_further_page(server):
    has_begun, has_stopped = threading.Event(), threading.Event()

    def answer(request):
        if request.path == "/first":
            has_begun.wait(20)
        else:
            has_begun.set()
            has_stopped.wait(20)
        return paged(1 if request.path == "/first" else 50, lambda: 1)(request)

    server.answer(answer)
    before = set(threading.enumerate())
    with Client(base_url=server.url) as client:
        calls = [Call.to("GET", "/first"), Call.to("GET", "/second")]
        for _ in client.map_items(calls, style=STYLES["cursor"]):
            started = set(threading.enumerate()) - before
            workers = [each for each in started if each.name.startswith("clientsmith")]
            break
        has_stopped.set()
        wait_until(lambda: workers and not any(each.is_alive() for each in workers))
    assert [request.path for request in server.requests].count("/second") == 1


@pytest.mark.parametrize("is_whole_url", [False, True])
@pytest.mark.parametrize("answer", [reply({"error": "no"}), page(1, next=5)])
def test_an_error_names_its_call_once(client, server, is_whole_url, answer):
    server.answer(answer)
    url = f"{server.url}/rows" if is_whole_url else "/rows"
    with pytest.raises(PaginationError) as caught:
        list(client.paginate(url, NEXT_URL))
    assert str(caught.value).startswith(f"GET {url}: ")
    assert str(caught.value).count(f"GET {url}") == 1


@pytest.mark.parametrize(
    ("first", "sign"),
    [
        (page(1, next_cursor="a"), "next_cursor"),
        (page(1, iterator="a"), "iterator"),
        (reply({"data": [{"id": 1}]}, headers={"Link": "</b>; rel=next"}), "its Link"),
    ],
)
def test_a_pointer_that_the_style_misses_warns(client, server, first, sign):
    server.answer(first)
    style = paging.Cursor(param="from", cursor="iterater", items="data")
    with pytest.warns(PaginationWarning, match=f"one page was read, but {sign}"):
        assert ids(client.paginate("/rows", style)) == [1]


def test_an_only_page_does_not_warn(client, server):
    meta = {"next_page_token": None, "prev_page_token": "a", "nextSyncToken": "b"}
    server.answer(page(1, total=1, **meta))
    style = paging.Cursor(param="from", cursor="next_page_token", items="data")
    assert ids(client.paginate("/rows", style)) == [1]


@pytest.mark.parametrize(
    "meta",
    [
        {"pagination": {"per_page": 25, "last_page": 1}},
        {"links": {"next": {"href": None}}},
        {"has_more": "False", "hasNext": "0", "next_offset": -1},
    ],
)
def test_what_only_resembles_a_pointer_does_not_warn(client, server, meta):
    server.answer(page(1, **meta))
    style = paging.Cursor(param="page", cursor="pagination.next_page", items="data")
    assert ids(client.paginate("/rows", style)) == [1]


@pytest.mark.parametrize("unnumbered", [1, 2, 3, 5, 7])
def test_a_first_page_of_another_size_without_its_number(client, server, unnumbered):
    def answer(request):
        end = 3 * int(request.query.get("page", 0))
        return page(*range(1, 8)[slice(end - 3, end) if end else slice(unnumbered)])

    server.answer(answer)
    style = paging.PageNumber(param="page", items="data")
    assert ids(client.paginate("/rows", style)) == [1, 2, 3, 4, 5, 6, 7]
    for count in range(1, 7):
        pager = client.paginate("/rows", style).limit(items=count)
        read = ids(pager)
        read += ids(client.paginate("/rows", style).resume(pager.checkpoint))
        assert read == [1, 2, 3, 4, 5, 6, 7]


def test_pages_that_overlap_warn(client, server):
    server.answer(page(1, 2), page(2, 3), page())
    with pytest.warns(PaginationWarning, match="overlaps the one before"):
        assert ids(client.paginate("/rows", OFFSET)) == [1, 2, 3]


def test_a_filter_that_names_a_secret_is_still_a_filter(client, server):
    operation = Operation(
        "GET",
        "/secrets/{secret}",
        parameters={"secret": Path("secret"), "owner": Query("credential_id")},
    )

    def pager(secret, owner):
        return client.paginate(operation.call(secret=secret, owner=owner), NEXT_URL)

    server.answer(page(1, next="?credential_id=2&after=x"), page(2))
    checkpoint = first_checkpoint(pager("a", "2"))
    assert ids(pager("a", "2").resume(checkpoint)) == [2]
    assert server.last.query == {"credential_id": "2", "after": "x"}
    for other in (pager("b", "2"), pager("a", "3")):
        with pytest.raises(PaginationError, match="other arguments"):
            other.resume(checkpoint)
