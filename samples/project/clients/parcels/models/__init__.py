"""The API's models. Each is imported on first use."""

from typing import TYPE_CHECKING

from .._runtime import import_on_first_use

if TYPE_CHECKING:
    from .parcel import Parcel as Parcel

import_on_first_use(
    __name__,
    {
        "Parcel": "parcel",
    },
)
