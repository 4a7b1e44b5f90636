from ..._runtime import Call, Operation, Path, endpoint
from ...models import Problem, Product

OPERATION = Operation(
    "GET",
    "/products/{productId}",
    parameters={"product_id": Path("productId")},
    responses={200: Product, "4XX": {"application/problem+json": Problem}},
)


@endpoint
def get(product_id: int) -> Call[Product, Problem]:
    """Find a product by its ID.

    Args:
        product_id: The product's ID.
    """
    return OPERATION.call(product_id=product_id)
