from ..._runtime import Call, Operation, Path, endpoint
from ...models import Problem

OPERATION = Operation(
    "DELETE",
    "/products/{productId}",
    parameters={"product_id": Path("productId")},
    responses={204: None, "4XX": {"application/problem+json": Problem}},
)


@endpoint
def delete(product_id: int) -> Call[None, Problem]:
    """Take a product out of the catalogue.

    Args:
        product_id: The product's ID.
    """
    return OPERATION.call(product_id=product_id)
