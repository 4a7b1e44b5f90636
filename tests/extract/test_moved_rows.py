"""Resuming after `--limit` has cut a page, when the rows have changed meanwhile."""

import itertools

import pytest

from tests.extract.support import column, lines, write_lines
from tests.support.server import reply

pytestmark = pytest.mark.slow

IDS = list(range(12))
OFFSET = ["--pagination", "{style: offset, param: offset}"]
MOVED = (
    "warning: GET /x: rows have moved since the checkpoint; the pager found its place"
)
CHANGES = {
    "none": IDS,
    "one added ahead": [100, *IDS],
    "three added ahead": [100, 101, 102, *IDS],
    "the first removed": IDS[1:],
    "the second removed": [0, *IDS[2:]],
}


@pytest.fixture
def resume(run, server, tmp_path):
    """Stop at a limit, change the ids, and return the ids written and the warnings."""

    def resume(limit, later, flags=OFFSET, size=4, key="id", first=IDS):
        def serve(ids):
            def answer(seen):
                start = int(seen.query.get("offset", 0))
                page = ids[start : start + size]
                views = {"views": next(counter)} if key != "text" else {}
                return reply([{key: number, **views} for number in page])

            server.answer(answer)

        counter = itertools.count()
        command = ["extract", "GET", "/x", "--to", "x.jsonl", "--resume", *flags]
        serve(first)
        run(*command, "--limit", limit)
        serve(later)
        told = run(*command).stderr.splitlines()[:-1]
        return column(lines(tmp_path / "x.jsonl"), key), "\n".join(told)

    return resume


@pytest.mark.parametrize("key", ["id", "uuid", "text"])
@pytest.mark.parametrize("limit", [2, 3, 6])
@pytest.mark.parametrize("change", CHANGES)
def test_rows_that_shift_are_written_once(resume, change, limit, key):
    ids, told = resume(limit, CHANGES[change], key=key)
    assert ids == IDS
    # Beyond the first page, the pager sees the shift too, and says so.
    assert told == ("" if limit < 4 or change == "none" else MOVED)


@pytest.mark.parametrize("change", CHANGES)
def test_an_unpaged_reply_that_shifts(resume, change):
    assert resume(5, CHANGES[change], flags=[], size=99) == (IDS, "")


def test_rows_that_change_places_in_the_page(resume):
    assert resume(2, [3, 1, 2, 0, *IDS[4:]]) == ([0, 1, 3, 2, *IDS[4:]], "")


def test_the_cut_is_found_for_one_record_of_many(resume, tmp_path):
    records = write_lines(tmp_path / "in.jsonl", [{"k": 1}, {"k": 2}])
    flags = [*OFFSET, "--each", records, "--field", "k=k"]
    bindings = f"2 records of {records}: k (query) from k"
    assert resume(14, IDS[1:], flags=flags) == (IDS + IDS, bindings)


@pytest.mark.parametrize("later", [IDS[6:], list(range(100, 112)), []])
def test_a_cut_that_is_gone_gets_a_warning(resume, later):
    assert "missing or repeated" in resume(2, later)[1]


def test_rows_without_a_key_that_have_changed_go_by_count_with_a_warning(resume):
    ids, told = resume(2, IDS, key="name")
    assert ids == IDS
    assert "missing or repeated" in told


def test_rows_that_are_alike(resume):
    alike = [7, 7, 7, 8]
    assert resume(2, alike, flags=[], key="text", first=alike) == (alike, "")


def test_rows_that_are_alike_and_shift_get_a_warning(resume):
    told = resume(2, [6, 7, 7, 7], flags=[], key="text", first=[7, 7, 7, 8])[1]
    assert "missing or repeated" in told
