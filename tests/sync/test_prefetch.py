"""A stream's `prefetch`, and the command's `--prefetch`."""

import pytest

from tests.support.numbered_rows import Listing
from tests.support.waiting import wait_until
from tests.sync.shop import WHOLE, changes

COUNTED = WHOLE | {"operation": "GET /orders/by-change"}


@pytest.mark.parametrize(
    ("own", "flag", "at_once"), [(3, 0, 3), (None, 4, 4), (2, 8, 2), (0, 8, 1)]
)
def test_a_streams_own_number_comes_before_the_commands(
    project, shop, place, own, flag, at_once
):
    listing = Listing(shop.server, 60, total=True)
    listing.hold(*range(8, 8 + at_once))
    project.write(orders=COUNTED | ({} if own is None else {"prefetch": own}))
    report = project.sync("--prefetch", flag)["orders"]
    assert listing.most_at_once == at_once
    assert sorted(place.run("SELECT id FROM orders")) == [(n,) for n in listing.ids]
    assert report["requests"] == len(listing.asked)


def test_turning_it_on_does_not_read_a_stream_in_full_again(project, shop):
    shop.fill(10)
    orders = WHOLE | {"incremental": {"field": "updated", "param": "since"}}
    project.write(orders=orders)
    project.sync()
    shop.put(3, name="changed")
    project.write(orders=orders | {"prefetch": 8})
    assert changes(project.sync()["orders"]) == (0, 1, 0)
    assert all("since=" in target for target in project.targets)


def test_a_row_that_prefetching_skips_is_not_deleted(project, shop, place):
    listing = Listing(shop.server, 42)
    project.write(orders=COUNTED | {"prefetch": 8, "reread": False})
    project.sync()

    def add_a_row_inside_this_page(start):
        if start == 30 and -1 not in listing.ids:
            wait_until(lambda: {33, 36} <= set(listing.answered))
            listing.ids = [*range(31), -1, *range(31, 42)]

    listing.answered.clear()
    listing.before = add_a_row_inside_this_page
    report = project.sync()["orders"]
    assert any("one may have been skipped" in each for each in report["warnings"])
    assert report["fetched"] < 43
    assert sorted(place.run("SELECT id FROM orders")) == [(n,) for n in range(-1, 42)]
