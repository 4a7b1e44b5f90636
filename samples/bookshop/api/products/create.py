from typing import TYPE_CHECKING

from ..._runtime import Body, Call, JsonObject, Operation, RawBody, endpoint
from ...models import Problem, Product

if TYPE_CHECKING:
    from ...dicts import ProductDict
else:
    ProductDict = JsonObject

OPERATION = Operation(
    "POST",
    "/products",
    body=Body("application/json"),
    responses={201: Product, "4XX": {"application/problem+json": Problem}},
)


@endpoint
def create(*, body: Product | ProductDict | RawBody) -> Call[Product, Problem]:
    """Add a product to the catalogue."""
    return OPERATION.call(body=body)
