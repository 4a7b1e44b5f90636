"""`prefetch` changes when pages are requested, and nothing that the caller is given."""

import asyncio
import gc
import itertools
import json
import random
import threading
import time
import warnings
from dataclasses import replace

import pytest

from clientsmith_runtime import (
    AsyncClient,
    Call,
    Client,
    ClientsmithError,
    ConfigError,
    PaginationWarning,
    RateLimit,
    Retry,
    ServerError,
    paging,
)
from tests.support.fuzzing import seeds
from tests.support.numbered_rows import Listing
from tests.support.quirky import QuirkyServer, draw_scenario, rank_of
from tests.support.server import reply
from tests.support.waiting import wait_until

OFFSET = paging.Offset(param="offset", items="data")
PAGE = paging.PageNumber(param="page", first=1, items="data")
CURSOR = paging.Cursor(param="cursor", cursor="next", items="data")
SEARCH = Call.to("POST", "/rows/search", body={"kind": "a"})
COUNTED = {
    "offset": ("/rows", OFFSET, None),
    "page": ("/rows", PAGE, None),
    "page of unknown start": ("/rows?page=1", replace(PAGE, first=None), None),
    "offset in a body": (SEARCH, replace(OFFSET, param="body:offset"), None),
    "link to a page": ("/rows", paging.LinkHeader(items="data"), "link"),
    "URL with an offset": ("/rows", paging.NextUrl(url="next", items="data"), "url"),
    "auto": ("/rows?offset=0", paging.Auto(), None),
}
STYLES = COUNTED | {"cursor": ("/rows", CURSOR, "cursor")}


def ids_of(rows):
    return [row["id"] for row in rows]


def worker_threads():
    return {t for t in threading.enumerate() if t.name.startswith("clientsmith_")}


@pytest.mark.parametrize("total", [False, True])
@pytest.mark.parametrize("name", COUNTED)
def test_counted_pages_are_requested_four_at_once(client, server, name, total):
    call, style, points = COUNTED[name]
    listing = Listing(server, 50, total=total, points=points)
    listing.hold(10, 11, 12, 13)
    assert ids_of(client.paginate(call, style).prefetch(4)) == listing.ids
    assert listing.most_at_once == 4
    assert [listing.asked.count(start) for start in range(0, 48, 3)] == [1] * 16
    knows_the_end = points == "link" or (total and "unknown" not in name)
    # A counting style asks for the empty page after the last one in any case.
    assert len(listing.asked) <= 17 + (not points) + (0 if knows_the_end else 4)


def test_with_a_total_the_second_page_need_not_come_first(client, server):
    listing = Listing(server, 20, total=True)
    listing.hold(1, 2, 3, 4)
    assert ids_of(client.paginate("/rows", OFFSET).prefetch(4)) == listing.ids


def test_the_next_cursor_is_requested_while_the_caller_has_this_page(client, server):
    listing = Listing(server, 10, points="cursor")
    for number, page in enumerate(client.paginate("/rows", CURSOR).prefetch(8).pages()):
        expected = [0, 3, 6, 9][: number + 2]
        wait_until(lambda expected=expected: listing.answered == expected)
        assert ids_of(page.items) == listing.ids[3 * number :][:3]
    assert listing.asked == [0, 3, 6, 9]


@pytest.mark.parametrize("name", STYLES)
def test_the_checkpoints_are_those_of_a_pager_without_it(client, server, name):
    call, style, points = STYLES[name]
    listing = Listing(server, 20, points=points)

    def read(pages_ahead):
        pager = client.paginate(call, style).prefetch(pages_ahead)
        return [(row["id"], pager.checkpoint) for row in pager]

    plain = read(0)
    assert read(8) == plain
    resumed = client.paginate(call, style).prefetch(8).resume(plain[7][1])
    assert ids_of(resumed) == listing.ids[8:]


def test_a_slow_caller_has_no_more_pages_waiting_than_it_asked_for(client, server):
    listing = Listing(server, 90, total=True)
    for number, _ in enumerate(client.paginate("/rows", OFFSET).prefetch(4).pages(), 1):
        # The last page waits for all the others.
        expected = min(number + 4, 29)
        wait_until(lambda expected=expected: len(listing.answered) >= expected)
        assert len(listing.asked) <= number + 4


@pytest.mark.parametrize(
    ("style", "limit", "pages"),
    [
        (OFFSET, {"items": 10}, 4),
        (OFFSET, {"items": 3}, 1),
        (OFFSET, {"requests": 5}, 5),
        (replace(PAGE, last=6), {}, 6),
    ],
)
def test_no_page_beyond_a_limit_is_requested(client, server, style, limit, pages):
    listing = Listing(server, 90, total=True)
    rows = ids_of(client.paginate("/rows", style).limit(**limit).prefetch(8))
    assert rows == listing.ids[: limit.get("items", 3 * pages)]
    assert sorted(listing.asked) == listing.ids[: 3 * pages : 3]


def test_a_list_of_one_page_costs_no_more_than_without_it(client, server):
    listing = Listing(server, 2)
    assert ids_of(client.paginate("/rows", OFFSET).prefetch(8)) == [0, 1]
    assert listing.asked == [0, 2]


def test_the_limits_on_rate_and_concurrency_hold(mode, server):
    listing, times = Listing(server, 36, total=True), []
    listing.before = lambda start: times.append(time.monotonic()) or time.sleep(0.005)
    limit = RateLimit("4/0.1s", concurrency=2)
    client = mode.client(base_url=server.url, rate_limit=limit)
    assert ids_of(client.paginate("/rows", OFFSET).prefetch(8)) == listing.ids
    assert listing.most_at_once <= 2
    assert times[-1] - times[0] >= 0.25


def test_each_page_of_a_search_has_its_own_idempotency_key(mode, server):
    Listing(server, 20, total=True)
    client = mode.client(base_url=server.url, headers={"Idempotency-Key": "first"})
    list(client.paginate(SEARCH, replace(OFFSET, param="body:offset")).prefetch(4))
    assert len({seen.headers["Idempotency-Key"] for seen in server.requests}) == 8


@pytest.mark.parametrize("status", [404, 500])
def test_a_failure_past_the_end_is_of_no_account(mode, server, status):
    listing = Listing(server, 30)
    listing.before = lambda start: reply({}, status) if start > 30 else None
    client = mode.client(base_url=server.url, retry=Retry(delays=[60]))
    assert ids_of(client.paginate("/rows", OFFSET).prefetch(8)) == listing.ids


def test_an_error_comes_in_its_turn_and_the_pager_can_go_on(mode, server):
    listing, rows = Listing(server, 30, total=True), []
    listing.before = lambda start: reply({}, 500) if start == 12 else None
    client = mode.client(base_url=server.url, retry=Retry(0))
    pager = client.paginate("/rows", OFFSET).prefetch(8)
    with pytest.raises(ServerError):
        rows += pager
    assert ids_of(rows) == listing.ids[:12]
    listing.before = lambda start: None
    resumed = client.paginate("/rows", OFFSET).resume(pager.checkpoint)
    assert ids_of(resumed) == ids_of(pager) == listing.ids[12:]


def test_a_server_that_refuses_requests_at_once_still_gives_all(server):
    listing, refused = Listing(server, 90, total=True), []

    def refuse_if_busy(start):
        if start in (3, 6):
            wait_until(lambda: {3, 6} <= set(listing.asked))
        time.sleep(0.01)
        if len(listing.asked) - len(listing.answered) > 1:
            refused.append(start)
            return reply({}, 409)

    listing.before = refuse_if_busy
    with Client(base_url=server.url) as client:
        assert ids_of(client.paginate("/rows", OFFSET).prefetch(8)) == listing.ids
    # Each failure halves the number of requests at once.
    assert 0 < len(refused) <= 8 + 4 + 2


def test_a_page_that_fails_beside_others_is_requested_again_alone(client, server):
    listing = Listing(server, 30, total=True)
    failures = {9: reply({}, 409)}
    listing.before = lambda start: failures.pop(start, None)
    assert ids_of(client.paginate("/rows", OFFSET).prefetch(8)) == listing.ids
    assert listing.asked.count(9) == 2


@pytest.mark.parametrize("total", [False, True])
def test_a_row_is_not_lost_when_a_later_page_was_answered_first(client, server, total):
    listing = Listing(server, 60, total=total)

    def add_a_row_in_between(start):
        if start == 30 and -1 not in listing.ids:
            wait_until(lambda: 33 in listing.answered)
            listing.ids = [-1, *listing.ids]

    listing.before = add_a_row_in_between
    with pytest.warns(PaginationWarning) as caught:
        rows = ids_of(client.paginate("/rows", OFFSET).prefetch(4))
    assert rows == list(range(60))
    assert "the repeats are left out" in str(caught[0].message)
    # Only a total shows that the change came no earlier than the page with the repeat.
    assert len(caught) == (1 if total else 2)


@pytest.mark.parametrize("style", [OFFSET, PAGE])
@pytest.mark.parametrize("count", [41, 42])
@pytest.mark.parametrize("total", [None, "cached"])
def test_a_row_that_is_lost_near_the_end_is_warned_of(
    client, server, style, count, total
):
    listing = Listing(server, count)

    def add_a_row_inside_this_page(start):
        if start == 30 and -1 not in listing.ids:
            wait_until(lambda: {33, 36} <= set(listing.answered))
            listing.ids = [*range(31), -1, *range(31, count)]
        body = json.loads(listing.page(start).body)
        return reply(body | ({"total": count} if total else {}))

    listing.before = add_a_row_inside_this_page
    with pytest.warns(PaginationWarning) as caught:
        rows = ids_of(client.paginate("/rows", style).prefetch(8))
    assert 32 not in rows
    assert any("one may have been skipped" in str(each.message) for each in caught)


def test_after_a_429_half_as_many_pages_are_requested_at_once(client, server):
    listing = Listing(server, 150, total=True)
    refusals = {24: reply({}, 429, {"Retry-After": "0"})}
    listing.before = lambda start: refusals.pop(start, None)
    pager = client.paginate("/rows", OFFSET).prefetch(8)
    rows = list(itertools.islice(pager, 90))
    wait_until(lambda: 99 in listing.answered)
    time.sleep(0.05)
    assert max(listing.asked) == 99
    assert ids_of([*rows, *pager]) == listing.ids


def test_pages_that_each_look_like_the_last_are_not_all_requested_twice(client, server):
    listing = Listing(server, 90)
    listing.before = lambda start: reply(
        json.loads(listing.page(start).body) | {"pages": 2}
    )
    style = replace(PAGE, total_pages="pages")
    assert ids_of(client.paginate("/rows", style).prefetch(8)) == listing.ids
    # Each such page halves the number of requests at once.
    assert len(listing.asked) <= 31 + 8 + 4 + 2


def test_a_row_that_is_appended_meanwhile_is_no_fall_in_the_total(client, server):
    listing = Listing(server, 60, total=True)

    def append_a_row_in_between(start):
        if start == 30 and 60 not in listing.ids:
            wait_until(lambda: 33 in listing.answered)
            listing.ids = [*listing.ids, 60]

    listing.before = append_a_row_in_between
    assert ids_of(client.paginate("/rows", OFFSET).prefetch(4)) == list(range(61))


def test_the_audit_still_sees_a_deletion(client, server):
    listing = Listing(server, 60, total=True)

    def delete_a_row(start):
        if start == 30:
            listing.ids = list(range(1, 60))

    listing.before = delete_a_row
    with pytest.warns(PaginationWarning, match="the total fell from 60 to 59"):
        list(client.paginate("/rows", OFFSET).prefetch(4))


@pytest.mark.parametrize("seed", seeds(3))
def test_no_row_is_lost_while_new_ones_arrive_in_front(client, server, seed):
    # Too few rows arrive between two pages to push a whole page along, which raises.
    listing, chance = Listing(server, 800, 20, total=seed % 2), random.Random(seed)
    new_ids, lock = itertools.count(-1, -1), threading.Lock()

    def add_rows_at_random(start):
        time.sleep(chance.random() / 200)
        with lock:
            if start and chance.random() < 0.1:
                listing.ids = [next(new_ids), *listing.ids]

    listing.before = add_rows_at_random
    with warnings.catch_warnings(action="ignore", category=PaginationWarning):
        pages = list(client.paginate("/rows", OFFSET).prefetch(8).pages())
    rows = [row["id"] for page in pages for row in page.items]
    assert [row for row in rows if row >= 0] == list(range(800))
    assert len(listing.asked) <= 2 * len(pages) + 8


def test_a_scroll_is_not_moved_on_ahead_of_the_caller(client, server):
    numbers = itertools.count()
    server.answer(lambda _: reply({"data": [{"id": next(numbers)}], "next": "same"}))
    pager = client.paginate("/rows", CURSOR).prefetch(8)
    assert ids_of(itertools.islice(pager, 3)) == [0, 1, 2]
    time.sleep(0.05)
    assert len(server.requests) == 3


def test_a_cursor_that_is_a_number_is_never_guessed(client, server):
    def answer(seen):
        start = int(seen.query.get("cursor", 0))
        return reply({"data": [{"id": start}], "next": start < 9 and start + 1})

    server.answer(answer)
    assert ids_of(client.paginate("/rows", CURSOR).prefetch(8)) == list(range(10))
    assert len(server.requests) == 10


def test_leaving_the_loop_ends_the_threads_and_their_retries(server):
    listing, others = Listing(server, 90, total=True), worker_threads()
    listing.before = lambda start: reply({}, 503) if start else None
    gc.disable()
    try:
        with Client(base_url=server.url, retry=Retry(delays=[60])) as client:
            for _ in client.paginate("/rows", OFFSET).prefetch(4):
                wait_until(lambda: len(listing.answered) == 5)
                assert len(worker_threads() - others) == 4
                break
            wait_until(lambda: not worker_threads() - others)
    finally:
        gc.enable()


def test_leaving_the_loop_ends_the_tasks_and_their_retries(server):
    listing = Listing(server, 90, total=True)
    listing.before = lambda start: reply({}, 503) if start else None

    async def main():
        async with AsyncClient(base_url=server.url, retry=Retry(delays=[60])) as client:
            async for _ in client.paginate("/rows", OFFSET).prefetch(4):
                await asyncio.to_thread(wait_until, lambda: len(listing.answered) == 5)
                tasks = asyncio.all_tasks() - {asyncio.current_task()}
                break
            return len(tasks), (await asyncio.wait(tasks, timeout=10))[1]

    assert asyncio.run(main()) == (4, set())


def test_an_async_pager_goes_on_after_a_cancellation(server):
    listing, release = Listing(server, 30, total=True), threading.Event()
    listing.before = lambda start: start == 9 and release.wait(10) and None

    async def main():
        async with AsyncClient(base_url=server.url) as client:
            pager = client.paginate("/rows", OFFSET).prefetch(4)
            rows = [await anext(pager) for _ in range(9)]
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(pager), 0.05)
            release.set()
            return rows + [row async for row in pager]

    assert ids_of(asyncio.run(main())) == listing.ids


@pytest.mark.parametrize("pages", [-1, 1.5, "8", True, None])
def test_the_number_of_pages_is_checked(client, pages):
    with pytest.raises(ConfigError, match="prefetch must be a whole number, 0 or more"):
        client.paginate("/rows", OFFSET).prefetch(pages)


def read_quirky(mode, scenario, quirky, pages_ahead):
    """Return the rows, the warnings and the kind of error of one run."""
    lock, ranks, failure = threading.Lock(), [], None
    transport = quirky.transport()
    answer = transport.handler

    def answer_one_at_a_time(request):
        with lock:
            return answer(request)

    transport.handler = answer_one_at_a_time
    options = {"base_url": "http://127.0.0.1", "retry": Retry(delays=[0])}
    with (
        mode.client(transport=transport, **options) as client,
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        pager = client.paginate(scenario.call(), scenario.paging_style())
        try:
            ranks += map(rank_of, pager.prefetch(pages_ahead))
        except ClientsmithError as error:
            failure = type(error)
    said = [str(each.message) for each in caught if each.category is PaginationWarning]
    return ranks, said, failure


@pytest.mark.slow
def test_quirky_servers_give_the_same_rows_and_alarms_with_it(mode):
    alarms = guesses = 0
    for seed in seeds(120):
        # These quirks go by the count of requests, which prefetching changes.
        scenario = replace(draw_scenario(seed), change=(), error=(), outages=())
        if scenario.cap == "varying" or "last page" in scenario.ending:
            continue
        plain, ahead = QuirkyServer(scenario), QuirkyServer(scenario)
        expected = read_quirky(mode, scenario, plain, 0)
        assert read_quirky(mode, scenario, ahead, 4) == expected, scenario
        alarms += any(expected[1:])
        guesses += len(ahead.log) > len(plain.log)
    assert alarms > 5
    assert guesses > 2
