from typing import Any

from ..._runtime import Call, Operation, Path, endpoint
from ...models import Parcel

OPERATION = Operation(
    "GET",
    "/parcels/{number}",
    parameters={"number": Path("number")},
    responses={200: Parcel},
)


@endpoint
def track(number: str) -> Call[Parcel, Any]:
    """Find a parcel."""
    return OPERATION.call(number=number)
