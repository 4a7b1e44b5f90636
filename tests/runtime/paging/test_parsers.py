"""The Link header and checkpoints, in any form that they may arrive in."""

import base64
import json
from contextlib import suppress

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clientsmith_runtime import Client, PaginationError, paging
from clientsmith_runtime.paging.links import links_of
from tests.support.fuzzing import SEEDED

TOKENS = st.text("abc-*.", min_size=1, max_size=4)
LINKS = st.tuples(
    st.text("/?a=,;\"'%", max_size=8),
    st.dictionaries(TOKENS, TOKENS | st.text('<>;,="\\ a', max_size=8), max_size=3),
)


@SEEDED
@given(st.lists(LINKS, max_size=3), st.sampled_from(["", " ", "\t "]), st.booleans())
def test_written_links_come_back(links, space, quotes_all):
    def parameter(name, value):
        if quotes_all or not value.isalpha():
            value = json.dumps(value)
        return f"{space};{space}{name.upper()}{space}={space}{value}"

    header = f"{space},{space}".join(
        f"<{url}>" + "".join(parameter(*pair) for pair in parameters.items())
        for url, parameters in links
    )
    assert list(links_of({"Link": header})) == links


@SEEDED
@given(st.text('<>;,="\\ a', max_size=20))
def test_whatever_follows_a_link_leaves_it_as_it_is(rest):
    links = list(links_of({"Link": f"</a>; rel=next, {rest}"}))
    assert links[0] == ("/a", {"rel": "next"})


def three_of_nine(request):
    start = int(request.url.params.get("at", 0))
    rows = [{"id": number} for number in range(9)][start : start + 3]
    return httpx.Response(200, json={"data": rows, "total": 9})


@pytest.fixture(scope="module")
def rows():
    """Makes a new pager over nine rows."""
    transport = httpx.MockTransport(three_of_nine)
    with Client(base_url="http://127.0.0.1", transport=transport) as client:
        yield lambda: client.paginate("/rows", paging.Offset(param="at", items="data"))


@pytest.fixture(scope="module")
def checkpoint(rows):
    """The checkpoint after four rows."""
    pager = rows()
    reading = iter(pager)
    assert [next(reading)["id"] for _ in range(4)] == [0, 1, 2, 3]
    return pager.checkpoint


def encoded(text):
    return "cs2." + base64.urlsafe_b64encode(text.encode()).decode()


def decoded(checkpoint):
    return json.loads(base64.urlsafe_b64decode(checkpoint[4:] + "=="))


def test_a_checkpoint_that_is_cut_anywhere_is_refused(rows, checkpoint):
    for end in range(len(checkpoint)):
        with pytest.raises(PaginationError, match="not a checkpoint"):
            rows().resume(checkpoint[:end])


@SEEDED
@given(st.data())
def test_a_field_of_another_type_is_refused_or_does_no_harm(rows, checkpoint, data):
    fields = decoded(checkpoint)
    name = data.draw(st.sampled_from(sorted(fields)))
    values = [True, -1.5, "x", 7, [[]], {"x": 1}]
    others = [value for value in values if type(value) is not type(fields[name])]
    fields[name] = data.draw(st.sampled_from(others))
    with suppress(PaginationError):
        rest = rows().resume(encoded(json.dumps(fields)))
        assert [row["id"] for row in rest] == [4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    "change",
    [
        {"request": 0},
        {"request": {}, "skip": -1},
        {"request": {"values": False}},
        {"request": {"url": {}}},
        {"request": {"method": 1}},
        {"pages": None},
        {"marks": [1]},
        {"last_rows": "ab"},
    ],
)
def test_a_position_that_no_pager_writes_is_refused(rows, checkpoint, change):
    with pytest.raises(PaginationError, match="not a checkpoint"):
        rows().resume(encoded(json.dumps(decoded(checkpoint) | change)))


def test_deep_nesting_is_no_checkpoint(rows):
    with pytest.raises(PaginationError, match="not a checkpoint"):
        rows().resume(encoded("[" * 200_000))
