from typing import Any

from ..._runtime import Operation, PagedCall, Query, paged_endpoint, paging
from ...models import Order, OrderPage

OPERATION = Operation(
    "GET",
    "/orders",
    parameters={"from_": Query("from")},
    responses={200: OrderPage},
    pagination=paging.Cursor(param="from", cursor="resume", items="orders"),
)


@paged_endpoint
def search(*, from_: str | None = None) -> PagedCall[OrderPage, Any, Order]:
    """Search the orders."""
    return OPERATION.paged_call(from_=from_)
