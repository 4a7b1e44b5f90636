import base64
import subprocess
import sys

import pytest

from clientsmith_runtime import (
    Call,
    ConfigError,
    PaginationError,
    PaginationWarning,
    RateLimit,
    auth,
    paging,
)
from tests.support.listing import ids, page
from tests.support.paged import STYLES, paged
from tests.support.server import Reply, reply

CURSOR = paging.Cursor(param="cursor", cursor="next", items="data")
NEXT_URL = paging.NextUrl(url="next", items="data")


def test_nothing_is_fetched_before_it_is_needed(client, server):
    server.answer(paged(9, lambda: 3))
    pager = client.paginate("/rows", STYLES["offset"])
    assert server.requests == []
    assert ids(next(pager) for _ in range(3)) == [1, 2, 3]
    assert len(server.requests) == 1


def test_a_short_page_and_an_empty_page_with_a_cursor_are_not_the_end(client, server):
    server.answer(
        page(1, next="a"), page(next="b"), reply({"next": "c"}), page(2, 3, next="")
    )
    assert ids(client.paginate("/rows", CURSOR)) == [1, 2, 3]


def test_the_last_page_says_so_and_resumes_to_nothing(client, server):
    server.answer(paged(5, lambda: 3))
    pages = list(client.paginate("/rows", STYLES["offset with total"]).pages())
    assert [(ids(p.items), p.is_last, p.total) for p in pages] == [
        ([1, 2, 3], False, 5),
        ([4, 5], True, 5),
    ]
    assert (
        list(client.paginate("/rows", STYLES["offset"]).resume(pages[-1].checkpoint))
        == []
    )
    assert len(server.requests) == 2


def test_a_total_that_counts_one_page_or_too_few_loses_nothing(client, server):
    style = paging.Offset(param="offset", items="data", total="total")
    server.answer(
        page(1, 2, total=2), page(3, 4, total=2), page(5, total=1), page(total=0)
    )
    assert ids(client.paginate("/rows", style)) == [1, 2, 3, 4, 5]


def test_ending_short_of_the_total_warns(client, server):
    server.answer(page(1, 2, total=6), page(total=6))
    with pytest.warns(PaginationWarning, match="2 of 6"):
        list(
            client.paginate(
                "/rows", paging.Offset(param="offset", items="data", total="total")
            )
        )


def test_the_caller_may_start_further_on_and_set_a_last_page(client, server):
    server.answer(paged(20, lambda: 2))
    style = paging.PageNumber(
        param="page", items="data", first=1, last=4, total="meta.total"
    )
    assert ids(client.paginate("/rows?page=3", style)) == [5, 6, 7, 8]


@pytest.mark.parametrize("name", ["offset", "page", "page, first unknown", "last id"])
def test_a_server_that_ignores_the_parameter_raises_before_repeating_a_row(
    client, server, name
):
    server.answer(page(1, 2, more=True))
    got = []
    with pytest.raises(PaginationError, match="ignoring"):
        got.extend(client.paginate("/rows", STYLES[name]))
    assert ids(got) == [1, 2]


def test_a_cursor_that_comes_round_again_raises_after_its_rows(client, server):
    server.answer(page(1, next="a"), page(2, next="b"), page(3, next="a"))
    pager, got = client.paginate("/rows", CURSOR), []
    with pytest.raises(PaginationError, match="used before"):
        got.extend(pager)
    assert ids(got) == [1, 2, 3]
    assert pager.has_more


def test_more_without_a_pointer_raises_or_falls_back_to_counting(client, server):
    server.answer(page(1, more=True))
    with pytest.raises(PaginationError, match="there is more"):
        list(
            client.paginate(
                "/rows", paging.NextUrl(url="next", items="data", has_more="more")
            )
        )
    server.answer(paged(5, lambda: 2))
    style = paging.NextUrl(
        url="absent",
        items="data",
        has_more="more",
        otherwise=paging.Offset(param="offset"),
    )
    assert ids(client.paginate("/rows", style)) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "answer",
    [
        Reply(
            200, b"<html><title>Log in</title></html>", {"Content-Type": "text/html"}
        ),
        Reply(200, b"", {"Content-Type": "application/json"}),
        reply({"error": "quota"}),
        reply({"next": None}, 202),
        reply({"message": "try later"}),
        reply({"ok": False, "data": []}),
        reply({"results": [{"id": 2}], "next": None}),
        reply({"data": {"state": "pending"}}),
        reply({"data": {"id": 2, "rows": [{"id": 3}]}}),
    ],
)
def test_what_is_not_a_page_raises(client, server, answer):
    server.answer(page(1, next="a"), answer)
    with pytest.raises(PaginationError, match="not a page"):
        list(client.paginate("/rows", CURSOR))


def test_a_failed_page_can_be_asked_for_again(client, server):
    server.answer(page(1, next="a"), reply({"error": "busy"}), page(2))
    pager = client.paginate("/rows", CURSOR)
    assert next(pager) == {"id": 1}
    with pytest.raises(PaginationError):
        next(pager)
    assert ids(pager) == [2]


def test_reading_again_asks_for_a_page_that_lacked_its_pointer(client, server):
    server.answer(page(1, more=True), page(1, more=True, next="a"), page(2))
    style = paging.Cursor(param="cursor", cursor="next", items="data", has_more="more")
    pager = client.paginate("/rows", style)
    assert next(pager) == {"id": 1}
    with pytest.raises(PaginationError, match="not where"):
        next(pager)
    assert ids(pager) == [2]


def test_a_limit_says_whether_more_remain(client, server):
    server.answer(paged(6, lambda: 3))
    for limit, wanted, has_more in [
        ({"items": 4}, 4, True),
        ({"requests": 1}, 3, True),
        ({"items": 6}, 6, False),
    ]:
        pager = client.paginate("/rows", STYLES["cursor"]).limit(**limit)
        assert (len(list(pager)), pager.has_more) == (wanted, has_more)


def test_a_next_url_is_sent_as_given(client, server):
    server.answer(page(1, next=f"{server.url}/other?b=%2F&a=1+2,3"), page(2))
    list(
        client.paginate(
            Call.to("GET", "/rows", query={"a": 0}, headers={"X-Tenant": "t"}), NEXT_URL
        )
    )
    assert (server.last.target, server.last.headers["X-Tenant"]) == (
        "/other?b=%2F&a=1+2,3",
        "t",
    )


@pytest.mark.parametrize("given", ["/v2/rows?p=2", "/rows?p=2", "rows?p=2", "?p=2"])
def test_partial_urls_under_a_base_path(server, mode, given):
    server.answer(page(1, next=given), page(2))
    list(mode.client(base_url=f"{server.url}/v2").paginate("/rows", NEXT_URL))
    assert server.last.target == "/v2/rows?p=2"


def test_another_origin_needs_the_users_word(server, other_server, mode):
    def run(**options):
        server.answer(page(1, next=f"{other_server.url}/rows?p=2"), page(2))
        client = mode.client(base_url=server.url, auth=auth.Bearer("t0ken"), **options)
        return ids(client.paginate("/rows", NEXT_URL))

    other_server.answer(page(3))
    with pytest.raises(PaginationError, match="trusted_origins"):
        run()
    assert run(alias_origins=[other_server.url]) == [1, 2]
    assert other_server.requests == []
    assert run(trusted_origins=[other_server.url]) == [1, 3]
    assert other_server.last.headers["Authorization"] == "Bearer t0ken"


def test_backwards(client, server):
    server.answer(page(5, 6, before="b", next="n"), page(3, 4, next="n"))
    style = paging.Cursor(
        param="after",
        cursor="next",
        items="data",
        previous="before",
        previous_param="before",
    )
    assert ids(client.paginate("/rows?after=x", style).backwards()) == [5, 6, 3, 4]
    assert server.last.query == {"before": "b"}
    server.answer(page(5, 6, more=True), page(3, 4, more=False))
    style = paging.LastId(
        param="after", previous_param="before", items="data", has_more="more"
    )
    assert ids(client.paginate("/rows?before=7", style).backwards()) == [5, 6, 3, 4]
    assert server.last.query == {"before": "5"}
    with pytest.raises(ConfigError, match="previous"):
        client.paginate("/rows", CURSOR).backwards()


def test_xml_with_a_list_of_one(client, server):
    def xml(text):
        return Reply(200, f"<list>{text}</list>".encode(), {"Content-Type": "text/xml"})

    server.answer(
        xml("<row><id>1</id></row><row><id>2</id></row><next>a</next>"),
        xml("<row><id>3</id></row><next/>"),
    )
    assert ids(
        client.paginate("/rows", paging.Cursor(param="c", cursor="next", items="row"))
    ) == ["1", "2", "3"]


def test_a_style_of_the_users_own(client, server):
    class Doubling:
        items = "data"

        def next(self, page):
            return paging.Next({"n": 2 * int(page.sent("n"))}) if page.items else None

    server.answer(page(1), page(2), page())
    assert ids(client.paginate("/rows?n=1", Doubling())) == [1, 2]
    assert [request.query["n"] for request in server.requests] == ["1", "2", "4"]


def test_each_page_goes_through_the_limiter(server, mode, clock):
    server.answer(paged(6, lambda: 2))
    client = mode.client(base_url=server.url, rate_limit=RateLimit("1/m"))
    assert len(list(client.paginate("/rows", STYLES["cursor"]))) == 6
    assert sum(clock.sleeps) == pytest.approx(120)


@pytest.mark.parametrize(
    "options",
    [
        {"auth": auth.ApiKey("s3cr3t/key", query="k")},
        {"query": {"api_key": "s3cr3t/key"}},
    ],
)
def test_a_checkpoint_holds_no_secret_that_the_server_echoed(server, mode, options):
    server.answer(paged(4, lambda: 2))
    client = mode.client(base_url=server.url, **options)
    checkpoint = next(
        iter(client.paginate("/rows", STYLES["next url"]).pages())
    ).checkpoint
    assert b"s3cr3t" not in base64.urlsafe_b64decode(checkpoint[4:] + "==")
    assert ids(client.paginate("/rows", STYLES["next url"]).resume(checkpoint)) == [
        3,
        4,
    ]
    assert [value for _, value in server.last.pairs].count("s3cr3t/key") == 1


def test_a_checkpoint_is_refused_for_another_call(client, server):
    server.answer(page(1, next="a"))
    checkpoint = next(
        iter(client.paginate("/rows?colour=red", CURSOR).pages())
    ).checkpoint
    for url in ("/rows?colour=blue", "/rows", "/others?colour=red"):
        with pytest.raises(
            PaginationError, match="another operation or other arguments"
        ):
            client.paginate(url, CURSOR).resume(checkpoint)
    for text, problem in [
        (checkpoint[:-9], "cut short"),
        ("", "not a checkpoint"),
        ("cs3.e30", "newer"),
    ]:
        with pytest.raises(PaginationError, match=problem):
            client.paginate("/rows?colour=red", CURSOR).resume(text)


# Released checkpoints must open for ever. Add to these; never change one.
FORMAT_1 = "cs1.eyJzdWJqZWN0IjoiN2VlMGVmMTA0NTZmMGI1MSIsInJlcXVlc3QiOnsidmFsdWVzIjp7fSwidXJsIjoiL3Jvd3M_Y29sb3VyPXJlZCZjdXJzb3I9YyUyQiUyRiUzRDMiLCJtZXRob2QiOm51bGwsIm1heV9yZXBlYXQiOmZhbHNlfSwic2tpcCI6MSwic2VlbiI6MywicGFnZXMiOjEsInBhZ2VfYmVmb3JlIjoiYTM2YjFmMmMzZjg0NTIyZCIsInJvd19iZWZvcmUiOiI2Yjg2YjI3M2ZmMzRmY2UxIn0"


def test_a_stored_checkpoint_works_in_a_new_process(server):
    server.answer(paged(7, lambda: 3))
    program = f"""
from clientsmith_runtime import Client, paging
style = paging.NextUrl(url="links.full", items="data")
pager = Client(base_url={server.url!r}).paginate("/rows?colour=red", style)
print([row["id"] for row in pager.resume({FORMAT_1!r})])
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True
    )
    assert done.stdout == "[5, 6, 7]\n", done.stderr


def test_a_bad_style_is_refused_when_it_is_made():
    with pytest.raises(ConfigError, match="first"):
        paging.PageNumber(param="page", first="one")
