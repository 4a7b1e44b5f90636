"""Small pieces from which a test builds a server that pages."""

from tests.support.server import reply


def rows(*numbers):
    return [{"id": number} for number in numbers]


def ids(items):
    return [item["id"] for item in items]


def page(*numbers, **more):
    return reply({"data": rows(*numbers), **more})


def first_checkpoint(pager):
    return next(iter(pager.pages())).checkpoint


def window(numbers, request, size=2):
    """Return the numbers that a request's `offset` or `page` selects."""
    query = request.query
    start = int(query.get("offset", (int(query.get("page", 1)) - 1) * size))
    return list(numbers)[start : start + size]
