from ..._runtime import Body, Call, JsonObject, Operation, RawBody, endpoint
from ...models import Problem, Product

OPERATION = Operation(
    "POST",
    "/products",
    body=Body("application/json"),
    responses={201: Product, "4XX": {"application/problem+json": Problem}},
)


@endpoint
def create_product(*, body: Product | JsonObject | RawBody) -> Call[Product, Problem]:
    """Add a product to the catalogue."""
    return OPERATION.call(body=body)
