"""`--prefetch` requests pages early, and the output stays the same."""

import pytest

from clientsmith.extract import Job, connect, extract
from tests.extract.support import lines, tables
from tests.support.numbered_rows import Listing
from tests.support.server import reply
from tests.support.waiting import wait_until

OFFSET = (
    "pets.list_pets",
    "--pagination",
    "{style: offset, param: offset, items: data}",
)


def ids_in(path):
    return [row["id"] for row in tables(path)["pets"]]


def test_several_pages_are_requested_at_once(run, server, tmp_path):
    listing = Listing(server, 50, total=True)
    run("extract", *OFFSET, "--to", "plain.jsonl")
    assert listing.most_at_once == 1
    listing.asked.clear(), listing.answered.clear()
    listing.hold(8, 9, 10, 11)
    run("extract", *OFFSET, "--to", "ahead.jsonl", "--prefetch", 4)
    assert listing.most_at_once == 4
    assert lines(tmp_path / "ahead.jsonl") == lines(tmp_path / "plain.jsonl")


def test_the_next_cursor_is_requested_while_a_page_is_written(pets, server, tmp_path):
    listing = Listing(server, 10, points="cursor")
    style = {"style": "cursor", "param": "cursor", "cursor": "next", "items": "data"}

    def wait_for_the_next_page(summary):
        wait_until(lambda: listing.answered[-1] == min(summary.rows, 9))

    job, path = (
        Job("pets.list_pets", pagination=style, prefetch=1),
        tmp_path / "p.jsonl",
    )
    with connect(pets).with_options(base_url=server.url) as client:
        extract(client, job, path, on_progress=wait_for_the_next_page)
    assert [row["id"] for row in lines(path)] == listing.ids


@pytest.mark.parametrize("resumed_with", [0, 8])
def test_a_stopped_run_resumes_with_any_number(run, server, tmp_path, resumed_with):
    listing, job = Listing(server, 50), (*OFFSET, "--to", "pets.sqlite")
    run("extract", *job, "--prefetch", 4, "--limit", 10)
    listing.before = lambda start: reply({}, 403) if start == 30 else None
    run("extract", *job, "--prefetch", 4, "--resume", code=1)
    assert ids_in(tmp_path / "pets.sqlite") == listing.ids[:30]
    listing.before = lambda start: None
    run("extract", *job, "--prefetch", resumed_with, "--resume")
    assert ids_in(tmp_path / "pets.sqlite") == listing.ids


@pytest.mark.parametrize("pages", [-1, 257])
def test_the_number_of_pages_is_checked(run, server, pages):
    result = run("extract", *OFFSET, "--to", "x.jsonl", "--prefetch", pages, code=2)
    assert "--prefetch must be a number from 0 to 256" in result.stderr
    assert server.requests == []
