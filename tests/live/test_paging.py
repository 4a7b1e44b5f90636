"""Paging Kinto and Django REST Framework, with nothing but the specs that they serve."""

from datetime import datetime
from itertools import islice

import pytest

from clientsmith_runtime import paging
from tests.live.listings import note, numbers_of
from tests.live.servers import PAGE_SIZE
from tests.support.waiting import wait_until

# This covers warnings of drift too.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("count", [0, 1, PAGE_SIZE, 3 * PAGE_SIZE, 37])
def test_every_row_comes_once_and_in_order(listing, mode, count):
    numbers = listing.fill(count)
    pager = listing.paginate(listing.connect(mode))
    assert numbers_of(pager) == numbers
    assert not pager.has_more


@pytest.mark.parametrize(("size", "count"), [(1, 3), (7, 23), (9, 27), (1000, 27)])
def test_a_page_size_costs_one_request_for_each_page(listing, mode, size, count):
    numbers, client = listing.fill(count), listing.connect(mode)
    pages = list(listing.paginate(client, size).pages())
    size = min(size, listing.max_page_size)
    assert [numbers_of(page.items) for page in pages] == [
        numbers[start : start + size] for start in range(0, count, size)
    ]
    assert [page.is_last for page in pages] == [False] * (len(pages) - 1) + [True]
    assert client.call_counts.requests == len(pages)


def test_prefetching_gives_the_same_rows_in_as_many_requests(listing, mode):
    numbers, client = listing.fill(37), listing.connect(mode)
    pager = listing.paginate(client, 3).prefetch(4)
    rows = list(islice(pager, 9))
    pages_ahead = 4 if listing.is_by_position else 1
    wait_until(lambda: client.call_counts.requests == 3 + pages_ahead)
    assert numbers_of([*rows, *pager]) == numbers
    assert client.call_counts.requests == 13


def test_rows_that_just_fill_the_size_asked_for_are_one_page(listing, mode):
    numbers = listing.fill(6)
    assert numbers_of(listing.paginate(listing.connect(mode), 6)) == numbers


def test_auto_pages_a_url_without_its_spec(listing, mode):
    numbers = listing.fill(23)
    pager = listing.connect(mode).paginate(listing.url, paging.Auto())
    assert numbers_of(pager) == numbers
    assert isinstance(pager.style, paging.NextUrl)


def test_a_filter_holds_on_every_page(django_listing, mode):
    numbers = django_listing.fill(40)
    pager = django_listing.paginate(django_listing.connect(mode), 4, colour="blue")
    assert numbers_of(pager) == [n for n in numbers if note(n)["colour"] == "blue"]


def test_a_time_bound_holds_on_every_page(django, django_listing, mode):
    changed = django_listing.fill(30)[::3]
    times = [django.update(number, colour="green")["updated_at"] for number in changed]
    client = django_listing.connect(mode)
    notes = list(django_listing.paginate(client, 4, updated_at_gte=times[0]))
    assert numbers_of(notes) == changed
    assert [each.updated_at for each in notes] == list(
        map(datetime.fromisoformat, times)
    )


def test_the_total_is_the_servers_count(django_listing, mode):
    django_listing.fill(23)
    pages = django_listing.paginate(django_listing.connect(mode)).pages()
    total = 23 if django_listing.is_by_position else None
    assert [page.total for page in pages] == [total] * 3


@pytest.mark.parametrize(
    ("style", "start", "skipped"),
    [("page", {"page": 3}, 2 * PAGE_SIZE), ("offset", {"offset": 4}, 4)],
)
def test_pages_start_where_the_caller_says(
    create_django_listing, mode, style, start, skipped
):
    listing = create_django_listing(style)
    numbers = listing.fill(37)
    pager = listing.paginate(listing.connect(mode), **start)
    assert numbers_of(pager) == numbers[skipped:]


def test_kinto_keeps_the_order_and_the_fields_asked_for(kinto_listing, mode):
    numbers, client = kinto_listing.fill(23), kinto_listing.connect(mode)
    rows = list(kinto_listing.paginate(client, sort=["-title"], fields=["title"]))
    assert numbers_of(rows) == numbers[::-1]
    assert not any("colour" in dict(row) for row in rows)


def test_kintos_upper_time_bound_is_only_a_filter(kinto_listing, mode):
    numbers, client = kinto_listing.fill(25), kinto_listing.connect(mode)
    newest = kinto_listing.collection.update(numbers[0], colour="green")
    pager = kinto_listing.paginate(client, before=newest["last_modified"])
    assert numbers_of(pager) == numbers[1:]


def test_kinto_pages_its_changes_with_their_tombstones(kinto_listing, mode):
    numbers, collection = kinto_listing.fill(20), kinto_listing.collection
    since = collection.update(numbers[0], colour="green")["last_modified"]
    changes = [
        (
            collection.update(number, colour="green")
            if number % 2
            else collection.delete(number)
        )
        for number in numbers[5:16]
    ]
    pager = kinto_listing.paginate(kinto_listing.connect(mode), 4, since=since)
    assert list(map(dict, pager)) == changes[::-1]


def test_one_full_page_is_whole_by_the_headers_that_kinto_exposes(kinto_listing, mode):
    numbers, client = kinto_listing.fill(PAGE_SIZE), kinto_listing.connect(mode)
    assert numbers_of(client.paginate(kinto_listing.url, paging.Auto())) == numbers
