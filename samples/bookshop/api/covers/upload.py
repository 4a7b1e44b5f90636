from ..._runtime import Body, Call, Operation, Path, Upload, endpoint
from ...models import Cover, Problem

OPERATION = Operation(
    "PUT",
    "/products/{productId}/cover",
    parameters={"product_id": Path("productId")},
    body=Body("image/png"),
    responses={200: Cover, "4XX": {"application/problem+json": Problem}},
)


@endpoint
def upload(product_id: int, *, body: Upload) -> Call[Cover, Problem]:
    """Set a product's cover picture.

    Args:
        product_id: The product's ID.
    """
    return OPERATION.call(product_id=product_id, body=body)
