from typing import TYPE_CHECKING

from ..._runtime import Body, Call, JsonObject, Operation, Path, RawBody, endpoint
from ...models import Problem, Product, ProductPatch

if TYPE_CHECKING:
    from ...dicts import ProductPatchDict
else:
    ProductPatchDict = JsonObject

OPERATION = Operation(
    "PATCH",
    "/products/{productId}",
    parameters={"product_id": Path("productId")},
    body=Body("application/json"),
    responses={200: Product, "4XX": {"application/problem+json": Problem}},
)


@endpoint
def update(
    product_id: int,
    *,
    body: ProductPatch | ProductPatchDict | RawBody,
) -> Call[Product, Problem]:
    """Change some fields of a product.

    Args:
        product_id: The product's ID.
    """
    return OPERATION.call(product_id=product_id, body=body)
