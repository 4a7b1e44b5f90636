"""Stopping and resuming on Kinto and Django REST Framework, while their rows change."""

import warnings
from itertools import islice

import pytest

from clientsmith_runtime import PaginationWarning
from tests.live.listings import numbers_of
from tests.live.servers import PAGE_SIZE

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

# Each takes the listing and the numbers that have been read.
SMALL_CHANGES = {
    "insert": lambda listing, _: listing.prepend([1, 2, 3]),
    "delete the first read": lambda listing, read: listing.delete(read[0]),
    "delete the last read": lambda listing, read: listing.delete(read[-1]),
}
LARGE_CHANGES = {
    "insert over a page": lambda listing, _: listing.prepend(range(PAGE_SIZE + 5)),
    "delete all read": lambda listing, read: list(map(listing.delete, read)),
}


def stop_after(listing, client, count):
    """Return the numbers of the first rows, and the checkpoint after them."""
    pager = listing.paginate(client).limit(items=count)
    return numbers_of(pager), pager.checkpoint


def read_with_warnings(pager):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PaginationWarning)
        numbers = numbers_of(pager)
    return numbers, [str(w.message) for w in caught if w.category is PaginationWarning]


@pytest.mark.parametrize("step", [7, PAGE_SIZE])
def test_a_new_client_goes_on_from_each_checkpoint(listing, mode, step):
    numbers, read, checkpoint = listing.fill(3 * PAGE_SIZE), [], None
    for _ in range(0, len(numbers), step):
        pager = listing.paginate(listing.connect(mode)).resume(checkpoint)
        read += numbers_of(islice(pager, step))
        checkpoint = pager.checkpoint
    assert read == numbers
    assert list(listing.paginate(listing.connect(mode)).resume(checkpoint)) == []


@pytest.mark.parametrize(
    "stop", [PAGE_SIZE + 4, 2 * PAGE_SIZE], ids=["inside", "between"]
)
@pytest.mark.parametrize("change", SMALL_CHANGES)
def test_a_resume_finds_its_place_after_a_few_rows_changed(listing, mode, stop, change):
    numbers, client = listing.fill(35), listing.connect(mode)
    read, checkpoint = stop_after(listing, client, stop)
    SMALL_CHANGES[change](listing, read)
    rest, said = read_with_warnings(listing.paginate(client).resume(checkpoint))
    assert read + rest == numbers
    # Under a cursor, nothing has moved.
    assert len(said) == listing.is_by_position
    assert all("rows have moved since the checkpoint" in each for each in said)


@pytest.mark.parametrize("change", LARGE_CHANGES)
def test_a_resume_after_many_rows_changed_is_right_or_warns(listing, mode, change):
    numbers, client = listing.fill(35), listing.connect(mode)
    read, checkpoint = stop_after(listing, client, PAGE_SIZE)
    LARGE_CHANGES[change](listing, read)
    rest, said = read_with_warnings(listing.paginate(client).resume(checkpoint))
    if listing.is_by_position:
        assert any("rows may be missed" in each for each in said)
    else:
        assert (read + rest, said) == (numbers, [])


def test_an_insert_between_two_pages_repeats_no_row(listing, mode):
    numbers, pager = listing.fill(35), listing.paginate(listing.connect(mode))
    read = numbers_of(islice(pager, PAGE_SIZE))
    listing.prepend([1, 2, 3])
    rest, said = read_with_warnings(pager)
    assert read + rest == numbers
    assert len(said) == listing.is_by_position


def test_a_delete_between_two_pages_loses_no_row_in_silence(listing, mode):
    numbers, pager = listing.fill(35), listing.paginate(listing.connect(mode))
    read = numbers_of(islice(pager, PAGE_SIZE))
    listing.delete(read[0])
    rest, said = read_with_warnings(pager)
    if listing.is_by_position:
        assert any("the total fell from 35 to 34" in each for each in said)
    else:
        assert (read + rest, said) == (numbers, [])
