from typing import Annotated, Literal

from pydantic import Field

from ..._runtime import Operation, PagedCall, Query, paged_endpoint, paging
from ...models import Problem, Product, ProductPage

OPERATION = Operation(
    "GET",
    "/products",
    parameters={
        "kind": Query("kind"),
        "cursor": Query("cursor"),
        "limit": Query("limit"),
    },
    responses={200: ProductPage, "4XX": {"application/problem+json": Problem}},
    pagination=paging.Cursor(param="cursor", cursor="nextCursor", items="items"),
)


@paged_endpoint
def list(
    *,
    kind: Literal["book", "audiobook"] | None = None,
    cursor: str | None = None,
    limit: Annotated[int | None, Field(ge=1, le=100)] = None,
) -> PagedCall[ProductPage, Problem, Product]:
    """List the products, oldest first.

    Args:
        kind: Only products of this kind.
        cursor: The `nextCursor` of the page before.
        limit: The most products on one page. Default: 2.
    """
    return OPERATION.paged_call(kind=kind, cursor=cursor, limit=limit)
