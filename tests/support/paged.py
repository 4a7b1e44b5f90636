"""A server's side of each pagination style, over the same rows."""

from urllib.parse import urlencode

from clientsmith_runtime import paging
from tests.support.server import reply

STYLES = {
    "offset": paging.Offset(param="offset", items="data"),
    "offset with total": paging.Offset(
        param="offset", items="data", total="meta.total"
    ),
    "offset from one": paging.Offset(param="index", items="data", first=1),
    "page": paging.PageNumber(param="page", items="data", first=1),
    "page from zero": paging.PageNumber(param="page0", items="data", first=0),
    "page, first unknown": paging.PageNumber(param="page", items="data"),
    "page from zero, first unknown": paging.PageNumber(param="page0", items="data"),
    "page with count": paging.PageNumber(
        param="page", items="data", total_pages="meta.pages"
    ),
    "cursor": paging.Cursor(param="cursor", cursor="meta.next", items="data"),
    "cursor in headers": paging.Cursor(
        param="header:X-Cursor", cursor="header:X-Next", items="data"
    ),
    "cursor in the body": paging.Cursor(
        param="body:paging.cursor", cursor="meta.next", items="data"
    ),
    "last id": paging.LastId(param="after", items="data", has_more="more"),
    "next url": paging.NextUrl(url="links.full", items="data"),
    "partial url": paging.NextUrl(url="links.partial", items="data"),
    "link header": paging.LinkHeader(items="data"),
}


def start_of(request, size):
    query = request.query
    in_body = request.json.get("paging", {}).get("cursor") if request.body else None
    if cursor := query.get("cursor") or request.headers.get("X-Cursor") or in_body:
        return int(cursor.removeprefix("c+/="))
    by_name = {
        "offset": lambda n: n,
        "index": lambda n: n - 1,
        "page": lambda n: (n - 1) * size,
        "page0": lambda n: n * size,
        "after": lambda n: n,
    }
    return next(
        (f(int(query[name])) for name, f in by_name.items() if name in query), 0
    )


def paged(total, cap):
    """Rows with ids from 1, at most `cap()` to a page whatever the caller asks for."""

    def answer(request):
        size = cap()
        start = start_of(request, size)
        end = min(start + size, total)
        more = end < total
        kept = {k: v for k, v in request.query.items() if k != "cursor"}
        cursor = f"c+/={end}" if more else None
        query = urlencode(kept | {"cursor": cursor})
        full = f"http://{request.headers['Host']}{request.path}?{query}"
        data = {
            "data": [{"id": number + 1} for number in range(start, end)],
            "more": more,
            "meta": {"total": total, "pages": -(-total // size), "next": cursor},
            "links": {"full": full, "partial": f"?{query}"} if more else {},
        }
        link = f'<{request.path}>; rel="first", <{full}>; title="a, b"; rel="next"'
        return reply(data, headers={"X-Next": cursor, "Link": link} if more else {})

    return answer
