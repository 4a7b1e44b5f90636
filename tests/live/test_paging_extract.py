"""`clientsmith extract` on Kinto and Django REST Framework, with no style given."""

import pytest

from tests.extract.support import lines, tables
from tests.live.listings import note, numbers_of
from tests.live.servers import PAGE_SIZE
from tests.support.clients import cli

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(params=["client", "url"])
def extract(request, listing, monkeypatch):
    """Extracts the listing through its client or by its URL, and returns stderr."""
    if request.param == "client":
        prefix = listing.package.__name__.upper()
        target = [listing.package.__path__[0], listing.operation]
        target += [f"--param={n}={v}" for n, v in listing.path_arguments.items()]
    else:
        prefix, target = "CLIENTSMITH", ["GET", listing.url, "--pagination", "auto"]
    for name, value in listing.environment.items():
        monkeypatch.setenv(f"{prefix}_{name}", value)

    def extract(path, *flags):
        result = cli("extract", *target, "--to", path, *flags)
        assert result.exit_code == 0, result.output
        return result.stderr.lower()

    return extract


@pytest.mark.parametrize("count", [0, PAGE_SIZE - 1, 3 * PAGE_SIZE, 37])
def test_every_row_is_written_once_and_in_order(listing, extract, tmp_path, count):
    numbers, path = listing.fill(count), tmp_path / "notes.jsonl"
    assert "warning" not in extract(path)
    assert numbers_of(lines(path)) == numbers


def test_rows_that_just_fill_the_size_asked_for_are_one_page(
    listing, extract, tmp_path
):
    numbers, path = listing.fill(PAGE_SIZE), tmp_path / "notes.jsonl"
    assert "warning" not in extract(path, f"--param={listing.size_param}={PAGE_SIZE}")
    assert numbers_of(lines(path)) == numbers


def test_a_table_has_the_columns_of_the_rows(listing, extract, tmp_path):
    numbers, path = listing.fill(23), tmp_path / "notes.sqlite"
    size = f"--param={listing.size_param}=4"
    assert "warning" not in extract(path, size, "--table", "notes")
    rows = tables(path)["notes"]
    assert [{"title": row["title"], "colour": row["colour"]} for row in rows] == [
        note(number) for number in numbers
    ]


def test_a_run_in_parts_equals_an_unbroken_one(listing, extract, tmp_path):
    numbers, path = listing.fill(35), tmp_path / "notes.jsonl"
    for limit in (4, PAGE_SIZE + 4, 2 * PAGE_SIZE):
        assert "warning" not in extract(path, "--resume", "--limit", limit)
        assert numbers_of(lines(path)) == numbers[:limit]
    assert "warning" not in extract(path, "--resume")
    assert numbers_of(lines(path)) == numbers


@pytest.mark.parametrize(
    ("limit", "change"), [(PAGE_SIZE + 4, "insert"), (2 * PAGE_SIZE, "delete")]
)
def test_a_resume_finds_its_place_after_a_few_rows_changed(
    listing, extract, tmp_path, limit, change
):
    numbers, path = listing.fill(35), tmp_path / "notes.jsonl"
    extract(path, "--limit", limit)
    if change == "insert":
        listing.prepend([1, 2, 3])
    else:
        listing.delete(numbers[0])
    said = extract(path, "--resume")
    assert numbers_of(lines(path)) == numbers
    assert listing.is_by_position or "warning" not in said
