from typing import Any

from ..._runtime import RETRY, Call, Operation, Path, RateLimit, Retry, endpoint
from ...models import Parcel

OPERATION = Operation(
    "GET",
    "/parcels/{number}",
    parameters={"number": Path("number")},
    responses={200: Parcel},
    routes={409: RETRY},
    retry=Retry(2, backoff=1),
    rate_limit=RateLimit("5/s"),
)


@endpoint
def track(number: str) -> Call[Parcel, Any]:
    """Find a parcel."""
    return OPERATION.call(number=number)
