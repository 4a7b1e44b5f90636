"""Operations that look paged, but whose spec does not settle how."""

import pytest

from tests.analyze.paged_specs import ROWS, B, N, S, inspected, obj, said, spec
from tests.support.server import reply

PAGE = {"style": "page", "param": "page"}
RECORD = obj(["id"], id=N, name=S, tags={"type": "array", "items": S})

AUTO = {
    "no reply schema": (
        spec({"page": N, "per_page": N}, {}),
        {"size_param": "per_page", "otherwise": PAGE | {"size_param": "per_page"}},
    ),
    "one record for a listing": (spec({"page": N}, RECORD), {"otherwise": PAGE}),
    "an envelope without its list": (
        spec({"cursor": S}, obj(ok=B)),
        {"params": ["cursor"]},
    ),
    "several lists": (
        spec({"page": N}, obj(cats=ROWS, dogs=ROWS, total=N)),
        {"total": "total", "otherwise": PAGE},
    ),
    "members, and another list": (
        spec({"page": N}, obj(hats=ROWS, members=ROWS)),
        {"otherwise": PAGE},
    ),
    "an undeclared cursor": (
        spec({"cursor": S, "limit": N}, obj(data=ROWS, has_more=B)),
        {
            "items": "data",
            "has_more": "has_more",
            "params": ["cursor"],
            "size_param": "limit",
        },
    ),
    "a bare token beside a size": (
        spec({"_token": S, "_limit": N}, obj(data=ROWS)),
        {"items": "data", "params": ["_token"], "size_param": "_limit"},
    ),
    "an undeclared parameter": (
        spec({}, obj(rows=ROWS, pagination=obj(next_page=N))),
        {"items": "rows"},
    ),
    "a pointer without a parameter or a list": (
        spec({}, obj(meta=obj(next_cursor=S))),
        {},
    ),
    "a pointer in the body and another in a header": (
        spec({}, obj(rows=ROWS, next_page=N), headers=["X-Next-Url"]),
        {"items": "rows"},
    ),
    "pages that only the reply counts": (
        spec({}, obj(rows=ROWS, current_page=N, has_next_page=B)),
        {"items": "rows", "has_more": "has_next_page"},
    ),
    "an opaque offset": (
        spec({"offset": said(N, "An opaque position.")}, ROWS),
        {"items": "$", "params": ["offset"]},
    ),
    "a deprecated page beside a token": (
        spec({"page": N | {"deprecated": True}, "page_token": S}, ROWS),
        {"items": "$", "params": ["page_token"]},
    ),
    "the last id of undeclared items": (
        spec({"starting_after": said(S, "An object's ID.")}, {}),
        {"otherwise": {"style": "last_id", "param": "starting_after"}},
    ),
}


@pytest.mark.parametrize("name", AUTO)
def test_auto_has_all_that_the_spec_shows_and_is_no_warning(tmp_path, name):
    document, settings = AUTO[name]
    operation, warnings = inspected(tmp_path, document)
    style = operation["pagination"]
    assert (style, warnings) == ({"style": "auto"} | settings, "")
    assert ("where the items are" in operation["unsettled"]) == ("items" not in style)


WINDOW = {"page": N, "per_page": N}
NO_PAGES = {
    "one object": [
        spec(WINDOW, obj(id=N, name=S), name="getRow", path="/rows/{id}"),
        spec(WINDOW, obj(row=obj(id=N)), name="getRow", path="/rows/{rowId}"),
        spec({"offset": N}, {}, name="getRow", path="/rows/{id}"),
        spec(WINDOW, obj(id=N, name=S), name="getProfile", path="/profile"),
    ],
    "a map in place of a list": [
        spec(WINDOW, obj(tags={"type": "object", "additionalProperties": S})),
    ],
    "a file or a count": [
        spec(WINDOW, obj(count=N), path="/rows/count"),
        spec(WINDOW, {}, name="getFile", path="/files/{id}/download"),
    ],
    "a file or a single value": [
        spec(WINDOW, N),
        spec(WINDOW, {"type": "string", "format": "binary"}),
    ],
}


@pytest.mark.parametrize(
    ("reason", "document"),
    [(reason, each) for reason, documents in NO_PAGES.items() for each in documents],
)
def test_a_reply_that_is_plainly_no_list_is_not_paged(tmp_path, reason, document):
    operation, warnings = inspected(tmp_path, document)
    assert (operation["pagination"], warnings) == (None, "")
    assert operation["reason"].endswith(reason)


def test_a_declared_record_types_the_rows_of_a_list(generate, server, mode):
    package = generate(spec({"page": N}, RECORD, name="listAll"))
    link = {"Link": '</rows?page=2>; rel="next"'}
    server.answer(reply([{"id": 1, "tags": ["a"]}], headers=link), reply([{"id": 2}]))
    pager = mode.client(package, base_url=server.url).rows.list_all.paginate()
    assert [row.id for row in pager] == [1, 2]
    assert pager.style.name == "link"


def test_the_list_that_comes_has_its_own_type(generate, server, mode):
    cats, dogs = ({"type": "array", "items": obj(**{k: S})} for k in ("purr", "bark"))
    package = generate(spec({"page": N}, obj(cats=cats, dogs=dogs), name="listAll"))
    server.answer(reply({"dogs": [{"bark": "loud"}]}), reply({"dogs": []}))
    pager = mode.client(package, base_url=server.url).rows.list_all.paginate(page=1)
    assert [row.bark for row in pager] == ["loud"]


def test_an_offset_that_is_a_token_is_sent_back(generate, server, mode):
    query = {"offset": said(S, "The token from the previous request."), "limit": N}
    package = generate(spec(query, obj(data=ROWS), name="listAll"))
    server.answer(
        reply({"data": [{"id": 1}], "offset": "t1"}), reply({"data": [{"id": 2}]})
    )
    pager = mode.client(package, base_url=server.url).rows.list_all.paginate()
    assert [row.id for row in pager] == [1, 2]
    assert server.last.query == {"offset": "t1"}
